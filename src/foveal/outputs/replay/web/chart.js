function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Round numbers from 0 that reach `limit` in at most `count` intervals of `least` or more. */
function ticks(limit, count, least) {
  const rough = Math.max((limit || 1) / count, least), unit = 10 ** Math.floor(Math.log10(rough));
  const interval = unit * [1, 2, 5, 10].find((k) => k * unit >= rough);
  return Array.from({ length: Math.ceil((limit || 1) / interval) + 1 }, (_, i) => i * interval);
}

/** Lines against steps, bold as far as the player's. Pressing on it moves the player. */
class Chart {
  /**
   * Each series has a `name`, a value for each step in `values`, and the `digits` to show, of
   * which `leastDigits` show even as zeros. It may have 90% `intervals` by step.
   */
  constructor(id, player, series) {
    const [svg, legend] = ["svg", ".legend"].map((part) => $(id).querySelector(part));
    Object.assign(this, { svg, legend, player, series });
    new ResizeObserver(() => this.draw()).observe(svg);
    onScrub(svg, ({ clientX }) => {
      const x = clientX - svg.getBoundingClientRect().left;
      player.seek(Math.round((x - this.left) / this.pace));
    });
  }

  draw() {
    const { svg, series } = this, { step, first, last } = this.player;
    const highest = Math.max(...series.map(({ values }) => values.reduce((a, b) => Math.max(a, b))));
    const whole = series.some(({ digits }) => !digits);
    const levels = ticks(highest, svg.clientHeight > 130 ? 5 : 3, whole ? 1 : 0);
    const labels = levels.map((level) => number(level, 4));
    const left = (this.left = 12 + 7 * Math.max(...labels.map((label) => label.length)));
    const right = svg.clientWidth - 10, top = 6, bottom = svg.clientHeight - 18;
    this.pace = (right - left) / Math.max(last, 1);
    const x = (i) => left + i * this.pace;
    const y = (value) => bottom + ((top - bottom) * value) / levels.at(-1);
    const text = (content, x, y, anchor) => shape("text", { x, y, "text-anchor": anchor }, content);
    const marks = ticks(last + first, clamp(Math.floor((right - left) / 55), 2, 20), 1);

    svg.replaceChildren(
      ...levels.flatMap((level, i) => [
        shape("line", { class: "rule", x1: left, x2: right, y1: y(level), y2: y(level) }),
        text(labels[i], left - 8, y(level) + 4, "end"),
      ]),
      ...[...new Set(marks.map((mark) => Math.max(mark - first, 0)))]
        .filter((i) => i <= last)
        .map((i) => text(number(i + first), x(i), bottom + 16, "middle")),
      shape("line", { class: "cursor", x1: x(step), x2: x(step), y1: top, y2: bottom }),
      ...series.map(({ values }, k) => {
        const points = values.map((value, i) => `${x(i).toFixed(1)},${y(value).toFixed(1)}`);
        const past = points.slice(0, step + 1).join(" ");
        return shape("g", { class: `series-${k}` },
          shape("polygon", { points: `${left},${bottom} ${past} ${x(step)},${bottom}` }),
          shape("polyline", { class: "ahead", points: points.slice(step).join(" ") }),
          shape("polyline", { points: past }),
          shape("circle", { cx: x(step), cy: y(values[step]), r: 4.5 }));
      }),
    );
    this.legend.replaceChildren(...series.map(({ name, values, digits, leastDigits, intervals }, k) => {
      const value = element("b", { className: `series-${k}` }, number(values[step], digits, leastDigits));
      const ends = intervals?.[step]?.map((end) => number(end));
      return element("span", {}, value, ends ? ` (90%: ${ends.join("–")}) ` : " ", name);
    }));
  }
}
