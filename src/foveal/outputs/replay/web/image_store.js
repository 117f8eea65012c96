/** The page's pictures, from which any part of the scene is drawn; see image_store.py. */
class ImageStore {
  #images = [];

  /** `onLoad` is called when a picture that was wanted has become ready. */
  constructor({ pictures, patches, views }, wraps, onLoad) {
    Object.assign(this, { pictures, views, wraps, onLoad });
    this.patches = patches.map(([picture, x, y, width, height, ...window]) => (
      { picture, part: [x, y, width, height], window, resolution: width / widthOf(window) }));
    this.base = this.patches.shift();
    this.patches.sort((a, b) => a.resolution - b.resolution);
  }

  /** Null until it is ready. Pictures are decoded when first wanted. */
  image(index) {
    this.#images[index] ??= element("img", { onload: this.onLoad, src: this.pictures[index] });
    return this.#images[index].complete ? this.#images[index] : null;
  }

  /** Draws what a camera sees, as sharply as is of use. Returns whether all of it was ready. */
  draw(pen, camera, pixelRatio = devicePixelRatio) {
    const { visible } = camera, sharper = camera.scale * pixelRatio > 1.2 * this.base.resolution;
    const patches = sharper ? this.patches.filter(({ window }) => overlap(window, visible)) : [];
    let ready = true;
    for (const { picture, part, window, resolution } of [this.base, ...patches]) {
      const image = this.image(picture);
      ready &&= Boolean(image);
      if (!image) continue;
      const box = intersection(window, visible);
      const down = part[3] / heightOf(window);
      const x = part[0] + (box[0] - window[0]) * resolution, y = part[1] + (box[1] - window[1]) * down;
      pen.drawImage(image, x, y, widthOf(box) * resolution, heightOf(box) * down, ...camera.rectangle(box));
    }
    return ready;
  }

  /** As `draw`, and on across a panorama's seam. */
  drawAround(pen, camera, pixelRatio) {
    const { centre } = camera, width = widthOf(this.base.window);
    return (this.wraps ? [-width, width, 0] : [0]).map((shift) => {
      camera.centre = [centre[0] + shift, centre[1]];
      return !overlap(camera.visible, this.base.window) || this.draw(pen, camera, pixelRatio);
    }).every(Boolean);
  }

  /** A box of the scene as a canvas of a size in pixels. Its `ready` is as from `draw`. */
  cut(box, width, height) {
    [width, height] = [width, height].map((side) => Math.max(Math.round(side), 1));
    const canvas = element("canvas", { width, height }), pen = canvas.getContext("2d");
    pen.imageSmoothingQuality = "high";
    canvas.ready = this.drawAround(pen, new Camera(width, height, box), 1);
    return canvas;
  }

  /** The worst and the best resolution at which the page holds the parts of a box. */
  resolutionsIn([x0, y0, x1, y1]) {
    const shares = [0.1, 0.3, 0.5, 0.7, 0.9];
    const points = shares.flatMap((u) => shares.map((v) => [x0 + u * (x1 - x0), y0 + v * (y1 - y0)]));
    const resolutions = points.map((point) => this.resolutionOf(around(point, 0)));
    return [Math.min(...resolutions), Math.max(...resolutions)];
  }

  /** The best resolution at which the page holds the whole of a box. */
  resolutionOf(box) {
    const holds = ({ window }) => window.every((side, i) => (i < 2 ? box[i] - side : side - box[i]) > -1);
    return (this.patches.findLast(holds) ?? this.base).resolution;
  }
}
