/** The selected object: its sharpest crop, its classes, and what each call did to it. */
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
      element("span", {}, known ? this.replay.confidenceOf(now) : "not yet found"));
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
    const rows = this.#callsAt(track).map((index) => this.#change(track, index));
    $("changes").replaceChildren(...rows.map((row) => element("li", {}, row)));
    rows[focused]?.focus({ preventScroll: true });
  }

  #drawCrop(track, { box, label }) {
    const canvas = $("crop"), pen = surface(canvas);
    const camera = new Camera(canvas.clientWidth, canvas.clientHeight, track.frame);
    this.images.drawAround(pen, camera);
    drawObject(pen, track, camera.rectangle(box), this.replay.colours[label], 1.5);
    const [x, y] = box.map((side) => Math.round(side));
    const zooms = track.states.filter(({ seen }) => seen)
      .map((state) => sharpestLook(this.replay.calls[state.step], state.box)?.zoom ?? 0);
    const kept = this.images.resolutionOf(track.box) / Math.min(Math.max(...zooms), 1);
    $("crop-note").textContent =
      `${number(widthOf(box))} × ${number(heightOf(box))} px at (${x}, ${y}).${reduced(kept)}`;
  }

  /** The calls that had it in view or a box on it, or changed its confidence all the same. */
  #callsAt(track) {
    const text = (state) => state && this.replay.confidenceOf(state);
    const changes = track.states.filter((state, i) => state.seen || text(state) !== text(track.states[i - 1]));
    const changed = new Set(changes.map(({ step }) => step)), { calls } = this.replay;
    return [...calls.keys()].filter((i) => changed.has(i) || track.sightings[i] || sharpestLook(calls[i], track.box));
  }

  #change(track, index) {
    const { calls, step } = this.replay, call = calls[index];
    const [before, after] = [index - 1, index].map((i) => track.at(i));
    const [from, to] = [before, after].map((state) => state && this.replay.confidenceOf(state));
    const trend = from === to ? "" : after.confidence > (before?.confidence ?? 0) ? "up" : "down";
    const properties = { className: index > step ? "later" : "", onclick: () => this.onSeek(index) };
    return element("button", { ...properties, ariaCurrent: String(index === step) },
      call.looks[0].fixation ? "" : this.#asSeen(track, call),
      element("span", { className: "what" }, `Call ${index + 1}`, element("small", {}, this.#said(track, index))),
      element("span", { className: `change ${trend}` }, before && trend ? `${from} → ${to}` : to ?? ""));
  }

  /** What the detector said at its place in a call. */
  #said(track, index) {
    const { calls, names } = this.replay, scores = track.sightings[index], state = track.at(index);
    if (scores) return `boxed as ${scores.map(([label, score]) => `${names[label]} ${score}%`).join(", ")}`;
    if (state?.step === index && state.seen) return "a faint or ill-fitting box";
    return sharpestLook(calls[index], (state ?? track).box) ? "in view, but no box" : "from looks elsewhere";
  }

  /** The object with no more detail than the call's sharpest window on it had. */
  #asSeen({ box, frame }, call) {
    const look = sharpestLook(call, box);
    if (!look) return element("span", { className: "gap" });
    const side = Math.min(widthOf(frame) * look.zoom, 96);
    return this.images.cut(frame, side, side);
  }
}
