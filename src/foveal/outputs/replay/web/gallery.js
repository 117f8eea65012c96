const TILES_AT_ONCE = 48, TILE_PIXELS = 160;

const swatch = (colour) => element("i", { className: "key", style: { background: colour } });

/** The filters, and a tile for each object that passes them. */
class Gallery {
  #tiles = new Map();
  #limit = TILES_AT_ONCE;

  constructor(replay, images, { onFilter, onSelect }) {
    Object.assign(this, { replay, images, onFilter, onSelect });
    const peaks = new Map();
    for (const { label, confidence } of replay.tracks.flatMap((track) => track.states)) {
      peaks.set(label, Math.max(confidence, peaks.get(label) ?? 0));
    }
    const totals = replay.names.map(() => 0);
    for (const { label, confidence } of replay.tracks.map((track) => track.states.at(-1))) {
      totals[label] += confidence;
    }
    this.chips = [...peaks].sort(([a], [b]) => totals[b] - totals[a]).map((entry) => this.#chip(...entry));
    this.every = Object.assign($("every"), { onclick: () => this.#toggleAll() });
    $("classes").append(...this.chips.map(({ node }) => node));
    $("confidence").value = replay.least;
    onSlide($("confidence"), () => {
      replay.least = $("confidence").valueAsNumber;
      onFilter();
    });
  }

  draw() {
    const { sure, shown, least, hiddenClasses } = this.replay, counts = countByClass(sure);
    for (const { label, peak, node, box, count } of this.chips) {
      node.hidden = peak < least;
      box.checked = !hiddenClasses.has(label);
      count.textContent = number(counts.get(label) ?? 0);
    }
    this.every.hidden = this.chips.filter(({ node }) => !node.hidden).length < 3 && !hiddenClasses.size;
    this.every.textContent = hiddenClasses.size ? "Show all" : "Hide all";
    $("least").textContent = `≥ ${percent(least)}`;
    $("shown").textContent = number(shown.length);
    const tiles = shown.slice(0, this.#limit).map((now) => this.#tile(now));
    if (!tiles.length) tiles.push(element("p", { className: "note" }, "None at this call, with these filters."));
    if (shown.length > this.#limit) {
      const onclick = () => {
        this.#limit += 2 * TILES_AT_ONCE;
        this.draw();
      };
      tiles.push(element("button", { className: "text", onclick }, "Show more"));
    }
    const focused = document.activeElement;
    $("tiles").replaceChildren(...tiles);
    if (tiles.includes(focused)) focused.focus({ preventScroll: true });
  }

  focus(track) {
    this.#tiles.get(track)?.focus({ preventScroll: true });
  }

  #chip(label, peak) {
    const { names, colours, hiddenClasses } = this.replay, count = element("b");
    const box = element("input", { type: "checkbox" });
    box.onchange = () => {
      hiddenClasses[box.checked ? "delete" : "add"](label);
      this.onFilter();
    };
    const name = element("bdi", {}, names[label]);
    const node = element("label", { className: "chip" }, box, swatch(colours[label]), name, " ", count);
    return { label, peak, node, box, count };
  }

  #toggleAll() {
    const { hiddenClasses, names } = this.replay;
    if (hiddenClasses.size) hiddenClasses.clear();
    else names.forEach((_, label) => hiddenClasses.add(label));
    this.onFilter();
  }

  #tile(now) {
    const { track } = now;
    if (!this.#tiles.has(track)) {
      const properties = { className: "tile", onclick: () => this.onSelect(track) };
      this.#tiles.set(track, element("button", properties, element("canvas"), element("span")));
    }
    const tile = this.#tiles.get(track), [picture, tag] = tile.children;
    if (!picture.ready) picture.replaceWith(this.images.cut(track.frame, TILE_PIXELS, TILE_PIXELS));
    tile.title = tile.ariaLabel = this.replay.describe(now);
    tag.textContent = this.replay.confidenceOf(now);
    tag.style.background = this.replay.colours[now.label];
    return tile;
  }
}
