/** The selected object: its sharpest crop, its classes, and what each look did to it. */
class Detail {
  constructor(replay, images, onSeek) {
    Object.assign(this, { replay, images, onSeek });
  }

  draw() {
    const { selected: track, step, names, colours } = this.replay;
    const known = track.at(step), now = known ?? track.states[0];
    $("detail-title").replaceChildren(
      swatch(colours[now.label]),
      element("bdi", {}, names[now.label]),
      element("span", {}, known ? percent(now.confidence) : "not yet seen"));
    this.#drawCrop(track, now);
    const shares = now.shares.map(([label, share]) => [names[label], share, colours[label]]);
    const rest = 1 - shares.reduce((sum, [, share]) => sum + share, 0);
    if (rest > 0.025) shares.push(["all others", rest, "var(--quiet)"]);
    $("distribution").replaceChildren(...shares.map(([name, share, background]) =>
      element("div", { className: "bar" },
        element("bdi", { title: name }, name),
        element("i", { style: { width: percent(share), background } }),
        element("span", {}, percent(share)))));
    const focused = [...$("changes").querySelectorAll("button")].indexOf(document.activeElement);
    const rows = this.#looksAt(track).map((index) => this.#change(track, index));
    $("changes").replaceChildren(...rows.map((row) => element("li", {}, row)));
    rows[focused]?.focus({ preventScroll: true });
  }

  #drawCrop(track, { box, label }) {
    const canvas = $("crop"), pen = surface(canvas);
    const camera = new Camera(canvas.clientWidth, canvas.clientHeight, track.frame);
    this.images.drawAround(pen, camera);
    outline(pen, pathOf(camera.rectangle(box)), this.replay.colours[label], 1.5);
    const [x, y] = box.map((side) => Math.round(side));
    const zooms = track.states.filter(({ seen }) => seen).map(({ step }) => this.replay.looks[step].zoom);
    const kept = this.images.resolutionOf(track.box) / Math.min(Math.max(...zooms), 1);
    $("crop-note").textContent =
      `${number(widthOf(box))} × ${number(heightOf(box))} px at (${x}, ${y}).${reduced(kept)}`;
  }

  /** The looks that saw it, or had it in view, or changed it all the same. */
  #looksAt(track) {
    const changed = new Set();
    track.states.forEach(({ step, seen, confidence }, i) => {
      if (seen || Math.abs(confidence - (track.states[i - 1]?.confidence ?? 0)) >= 0.02) changed.add(step);
    });
    const { looks } = this.replay;
    return [...looks.keys()].filter((i) => changed.has(i) || inViewOf(looks[i], track.box));
  }

  #change(track, index) {
    const { looks, step, names } = this.replay, look = looks[index];
    const [before, after] = [index - 1, index].map((i) => track.at(i));
    const [from, to] = [before, after].map((state) => Math.round(100 * (state?.confidence ?? 0)));
    const what = after?.step === index && after.seen
      ? after.shares.slice(0, 2).map(([label, share]) => `${names[label]} ${percent(share)}`).join(", ")
      : inViewOf(look, track.box) ? "in view, but no box" : "from what it saw elsewhere";
    const properties = { className: index > step ? "later" : "", onclick: () => this.onSeek(index) };
    return element("button", { ...properties, ariaCurrent: String(index === step) },
      look.fixation ? "" : this.#asSeen(track, look),
      element("span", { className: "what" }, `Look ${index + 1}`, element("small", {}, what)),
      element("span", { className: `change ${to > from ? "up" : to < from ? "down" : ""}` },
        !after ? "" : before && from !== to ? `${from}% → ${to}%` : `${to}%`));
  }

  /** The object with no more detail than a window had. */
  #asSeen({ box, frame }, look) {
    const side = Math.min(widthOf(frame) * look.zoom, 96);
    return inViewOf(look, box) ? this.images.cut(frame, side, side) : element("span", { className: "gap" });
  }
}
