// Boxes are [x0, y0, x1, y1]. Rectangles, which canvases take, are [x, y, width, height].

const widthOf = (box) => box[2] - box[0];
const heightOf = (box) => box[3] - box[1];
const centreOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const around = ([x, y], width, height = width) =>
  [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const intersection = (a, b) => a.map((side, i) => (i < 2 ? Math.max : Math.min)(side, b[i]));
const areaOf = (box) => widthOf(box) * heightOf(box);

/** Maps a world to a canvas of a width and height, with `centre` in the middle. */
class Camera {
  constructor(width, height, box) {
    Object.assign(this, { width, height, centre: centreOf(box) });
    this.scale = this.scaleFor(box);
  }

  scaleFor(box) {
    return Math.min(this.width / widthOf(box), this.height / heightOf(box));
  }

  get visible() {
    return around(this.centre, this.width / this.scale, this.height / this.scale);
  }

  point([x, y]) {
    const { centre, scale, width, height } = this;
    return [(x - centre[0]) * scale + width / 2, (y - centre[1]) * scale + height / 2];
  }

  toWorld([x, y]) {
    const [left, top] = this.visible;
    return [left + x / this.scale, top + y / this.scale];
  }

  /** A box's rectangle, of at least a number of pixels each way. */
  rectangle(box, least = 0) {
    const [width, height] = [widthOf(box), heightOf(box)].map((s) => Math.max(s * this.scale, least));
    const [x, y] = this.point(centreOf(box));
    return [x - width / 2, y - height / 2, width, height];
  }
}

/** The stage's camera, which pans and zooms by mouse, touch, buttons and keys. */
class Viewport extends Camera {
  #pointers = new Map();
  #travel = 0;
  #fitted = true;

  /** `draw(pen)` paints. `closest` is the largest scale. `onClick` and `onHover` get world points. */
  constructor(bounds, closest, { draw, onClick = () => {}, onHover = () => {} }) {
    super(1, 1, bounds);
    const canvas = $("stage");
    Object.assign(this, { bounds, closest, canvas });
    this.redraw = oncePerFrame(() => draw(surface(canvas)));
    canvas.parentNode.style.setProperty("--aspect", widthOf(bounds) / heightOf(bounds));
    new ResizeObserver(() => this.#resize()).observe(canvas);
    this.#listen(onClick, onHover);
    const closer = () => this.zoom(1.6), further = () => this.zoom(1 / 1.6), fit = () => this.fit();
    [$("zoom-in").onclick, $("zoom-out").onclick, $("zoom-fit").onclick] = [closer, further, fit];
    onKeys({
      "+": closer, "=": closer, "-": further, 0: fit,
      ShiftArrowLeft: () => this.pan(60, 0), ShiftArrowRight: () => this.pan(-60, 0),
      ShiftArrowUp: () => this.pan(0, 60), ShiftArrowDown: () => this.pan(0, -60),
    });
  }

  fit() {
    this.show(this.bounds);
  }

  /** Centres a box, in a view that is `context` times its size. */
  show(box, context = 1) {
    this.#move(centreOf(box), this.#allowed(this.scaleFor(box) / context));
  }

  /** A pixel of the world for each of the page, even if that doesn't fill the stage. */
  showActualSize() {
    this.#move(this.centre, 1);
  }

  pan(x, y) {
    this.#move([this.centre[0] - x / this.scale, this.centre[1] - y / this.scale], this.scale);
  }

  /** The world stays still under a point of the canvas. */
  zoom(factor, about = [this.width / 2, this.height / 2]) {
    if (this.#fitted && factor < 1) return;
    const anchor = this.toWorld(about), scale = this.#allowed(this.scale * factor);
    this.#move(anchor.map((a, i) => a + ((this.centre[i] - a) * this.scale) / scale), scale);
  }

  #allowed(scale) {
    const least = this.scaleFor(this.bounds);
    return clamp(scale, least, Math.max(this.closest, 4 * least));
  }

  #move(centre, scale) {
    this.scale = scale;
    this.centre = centreOf(this.bounds).map((middle, i) => {
      const half = [this.width, this.height][i] / this.scale / 2;
      const slack = Math.max(middle - this.bounds[i] - half, 0);
      return clamp(centre[i], middle - slack, middle + slack);
    });
    this.#fitted = this.scale < 1.001 * this.scaleFor(this.bounds);
    this.canvas.classList.toggle("zoomed", !this.#fitted);
    this.redraw();
  }

  #resize() {
    const wasFit = Math.abs(this.scale / this.scaleFor(this.bounds) - 1) < 0.001;
    this.width = this.canvas.clientWidth || 1;
    this.height = this.canvas.clientHeight || 1;
    if (wasFit) this.fit();
    else this.#move(this.centre, this.scale);
  }

  #listen(onClick, onHover) {
    const { canvas } = this, place = (event) => [event.offsetX, event.offsetY];
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.#travel = this.#pointers.size ? Infinity : 0;
      this.#pointers.set(event.pointerId, place(event));
    };
    canvas.onpointermove = (event) => {
      if (this.#pointers.has(event.pointerId)) this.#drag(event.pointerId, place(event));
      else onHover(this.toWorld(place(event)));
    };
    canvas.onpointerup = (event) => {
      const held = this.#pointers.delete(event.pointerId);
      if (held && this.#travel < 6) onClick(this.toWorld(place(event)));
    };
    canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.ondblclick = (event) => this.zoom(2.5, place(event));
    const wheel = (event) => {
      if (this.#fitted && event.deltaY > 0 && !event.ctrlKey) return; // the page scrolls instead
      event.preventDefault();
      const pace = event.deltaMode ? 0.08 : event.ctrlKey ? 0.01 : 0.0025;
      this.zoom(Math.exp(-event.deltaY * pace), place(event));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
  }

  /** One pointer pans. With two, the world stays under both. */
  #drag(id, to) {
    const from = this.#pointers.get(id);
    const other = [...this.#pointers].find(([key]) => key !== id)?.[1];
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#pointers.set(id, to);
    this.#travel += apart(from, to);
    const share = other ? 0.5 : 1;
    this.pan(share * (to[0] - from[0]), share * (to[1] - from[1]));
    if (!other) return;
    const factor = Math.max(apart(to, other), 1) / Math.max(apart(from, other), 1);
    this.zoom(factor, centreOf([...to, ...other]));
  }
}
