/** A grid of bytes at any step of a run; see frames.py. */
class Frames {
  constructor({ columns, rows, changes }) {
    Object.assign(this, { columns, rows, changes, applied: 0 });
    this.cells = new Uint8Array(columns * rows);
    this.canvas = element("canvas", { width: columns, height: rows });
  }

  at(step) {
    while (this.applied <= step) this.#flip(this.applied++);
    while (this.applied > step + 1) this.#flip(--this.applied);
    return this.cells;
  }

  /** The grid as a canvas, given a function from a level to red, green, blue and alpha. */
  picture(step, colour) {
    const palette = new Uint8ClampedArray(1024);
    for (let level = 0; level < 256; level++) palette.set(colour(level), 4 * level);
    const colours = new Uint32Array(palette.buffer);
    const pixels = Uint32Array.from(this.at(step), (level) => colours[level]);
    const image = new ImageData(new Uint8ClampedArray(pixels.buffer), this.columns);
    this.canvas.getContext("2d").putImageData(image, 0, 0);
    return this.canvas;
  }

  #flip(step) {
    const [gaps, flips] = this.changes[step];
    for (let i = 0, cell = 0; i < gaps.length; i++) this.cells[(cell += gaps[i])] ^= flips[i];
  }
}
