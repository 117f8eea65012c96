const FONT = "600 11.5px system-ui, sans-serif";
/** As in shapes.py. */
const SHAPE_STEPS = 200;
/** As in maps.py. */
const SHARE_LEVELS = 50;

/** A line with a dark edge, which shows on any picture. */
function outline(pen, path, colour, width, dashes = [], edge = 1.5) {
  pen.setLineDash(dashes);
  for (const [strokeStyle, extra] of [["#000a", edge], [colour, 0]]) {
    Object.assign(pen, { strokeStyle, lineWidth: width + extra }).stroke(path);
  }
  pen.setLineDash([]);
}

function pathOf(rectangle) {
  const path = new Path2D();
  path.rect(...rectangle);
  return path;
}

/** Outlines an object in a rectangle: by its mask or oriented box, lightly filled, if it has one. */
function drawObject(pen, { shape }, rectangle, colour, width, dashes) {
  if (!shape) return outline(pen, pathOf(rectangle), colour, width, dashes);
  const [left, top, wide, high] = rectangle, path = new Path2D();
  for (const ring of shape) {
    const points = ring.map(([x, y]) => [left + (x * wide) / SHAPE_STEPS, top + (y * high) / SHAPE_STEPS]);
    path.moveTo(...points[0]);
    for (const point of points) path.lineTo(...point);
    path.closePath();
  }
  pen.save();
  Object.assign(pen, { fillStyle: colour, globalAlpha: 0.18 }).fill(path, "evenodd");
  Object.assign(pen, { globalAlpha: 1, lineJoin: "round" });
  outline(pen, path, colour, width, dashes);
  pen.restore();
}

/** Writes labels above or below rectangles, where they hide neither each other nor small boxes. */
class Tags {
  constructor(pen, camera, keptClear = []) {
    Object.assign(this, { pen, camera });
    this.taken = keptClear.map(([x, y, width, height]) => [x, y, x + width, y + height]);
  }

  add(text, [left, top, , height], paper, ink = "#000") {
    const { pen, camera } = this;
    if (text.length > 40) text = `${text.slice(0, 30)}…${text.slice(-8)}`;
    pen.font = FONT;
    const width = pen.measureText(text).width + 8, x = clamp(left - 1, 0, camera.width - width);
    const spot = [top - 17, top + height + 1]
      .map((y) => clamp(y, 0, camera.height - 16))
      .map((y) => [x, y, x + width, y + 16])
      .find((box) => !this.taken.some((other) => overlap(box, other)));
    if (!spot) return;
    this.taken.push(spot);
    pen.fillStyle = paper;
    pen.fillRect(x, spot[1], width, 16);
    pen.fillStyle = ink;
    pen.fillText(text, x + 4, spot[1] + 12);
  }
}

/** Paints the image and its layers. */
class Stage {
  #shade = element("canvas");

  constructor(replay, images) {
    Object.assign(this, { replay, images });
  }

  draw(pen, camera) {
    const on = (layer) => $(`show-${layer}`)?.checked;
    this.images.draw(pen, camera);
    this.#describeScale(camera);
    if ($("clear").checked) return;
    const { visible } = camera, { drawn, selected, step, colours, calls, bounds, threshold } = this.replay;
    const [left, top, wide, high] = camera.rectangle(bounds);
    pen.save();
    pen.clip(pathOf([left - 2, top - 2, wide + 4, high + 4]));
    if (on("shade")) this.#drawShade(pen, camera);
    if (on("gain")) this.#drawGain(pen, camera);
    if (on("map")) this.#drawMap(pen, camera);
    if (on("looks")) this.#drawEarlier(pen, camera);
    const objects = on("objects") ? drawn.filter(({ box }) => overlap(box, visible)) : [];
    const places = objects.map(({ box }) => camera.rectangle(box, 4));
    const crowded = objects.length > 150;
    objects.forEach(({ label, confidence, track }, i) => {
      drawObject(pen, track, places[i], colours[label], crowded ? 1 : 1.75, confidence < threshold ? [3, 3] : []);
    });
    const chosen = selected?.at(step);
    if (chosen) {
      const [x, y, width, height] = camera.rectangle(chosen.box, 4);
      outline(pen, pathOf([x - 4, y - 4, width + 8, height + 8]), "#fff", 2.5);
    }
    const shown = [[calls[step + 1], "Next", 1.5, [6, 4], 1.5], [calls[step], `Call ${step + 1}`, 2.5, [], 3]]
      .filter(([call]) => call);
    for (const [{ looks }, , width, dashes, edge] of shown) {
      const path = new Path2D();
      for (const look of looks) path.addPath(this.#frame(look, camera, 12));
      outline(pen, path, "#fff", width, dashes, edge);
    }
    pen.restore();

    const tags = new Tags(pen, camera, places.slice(0, 300).filter(([, , w, h]) => w * h < 2500));
    for (const [{ looks }, name] of shown.toReversed()) {
      const look = looks.find(({ extent }) => overlap(extent, visible));
      if (look) tags.add(name, camera.rectangle(look.extent, 12), "#14161c", "#fff");
    }
    const roomy = (i) => Math.max(places[i][2], places[i][3]) > (objects.length > 30 ? 36 : 9);
    for (const i of [...objects.keys()].filter(roomy).slice(0, 60)) {
      tags.add(this.replay.describe(objects[i]), places[i], colours[objects[i].label]);
    }
  }

  /** Shows the scale, and says so if the page holds less detail than that could show. */
  #describeScale({ scale, visible }) {
    $("scale").textContent = `${number(100 * scale, scale < 0.1 ? 1 : 0)}%`;
    const [worst, best] = this.images.resolutionsIn(intersection(visible, this.replay.bounds));
    const enough = 0.99 * Math.min(scale, 1), what = best < enough ? "this view" : "parts of this view";
    $("reduced").hidden = worst >= enough;
    $("reduced").textContent = `The page holds ${what} at ${percent(worst)} of full size.`;
  }

  /** The outline of what a look saw sharply, enlarged to `least` pixels if it is smaller. */
  #frame({ outline: polygons, extent }, camera, least = 0) {
    const path = new Path2D(), middle = camera.point(centreOf(extent));
    const growth = Math.max(least / camera.scale / Math.max(widthOf(extent), heightOf(extent), 1), 1);
    const place = (point) => camera.point(point).map((at, i) => middle[i] + (at - middle[i]) * growth);
    for (const points of polygons) {
      path.moveTo(...place(points[0]));
      for (const point of points) path.lineTo(...place(point));
      path.closePath();
    }
    return path;
  }

  #drawEarlier(pen, camera) {
    const looks = this.replay.looksSoFar, path = new Path2D();
    for (const look of looks) {
      if (look.fixation) path.lineTo(...camera.point(look.fixation));
      else path.addPath(this.#frame(look, camera));
    }
    pen.globalAlpha = looks.length > 60 ? 0.3 : 0.4;
    outline(pen, path, "#fff", 1);
    pen.globalAlpha = 1;
    for (const { fixation } of looks.filter((look) => look.fixation)) {
      outline(pen, pathOf(camera.rectangle(around(fixation, 0), 3)), "#fff", 3);
    }
  }

  /** Darker for each halving of the best resolution below the one that counts as sharp. */
  #drawShade(pen, camera) {
    const { looksSoFar: looks, sharpFrom, bounds } = this.replay;
    const lack = (look) => (look.fixation ? 0 : Math.log2(sharpFrom / look.zoom));
    const ink = surface(this.#shade, camera.width, camera.height);
    const fill = (path, octaves) => {
      Object.assign(ink, { globalCompositeOperation: "destination-out", fillStyle: "#000" });
      ink.fill(path);
      if (octaves <= 0) return;
      const fillStyle = `rgb(6 8 16 / ${Math.min(0.3 + 0.14 * octaves, 0.68)})`;
      Object.assign(ink, { globalCompositeOperation: "source-over", fillStyle });
      ink.fill(path);
    };
    fill(pathOf(camera.rectangle(bounds)), Infinity);
    for (const look of looks.sort((a, b) => lack(b) - lack(a))) {
      fill(this.#frame(look, camera), lack(look));
    }
    pen.drawImage(this.#shade, 0, 0, camera.width, camera.height);
  }

  #drawGain(pen, camera) {
    const { maps, step, bounds, heatmap: { ramp, ranges } } = this.replay, [low, high] = ranges[step];
    const picture = maps.gain.picture(step, (level) =>
      ramp[Math.round(clamp((level - low) / (high - low), 0, 1) * (ramp.length - 1))]);
    pen.drawImage(picture, ...camera.rectangle(bounds));
  }

  /** Each cell has its top class's colour, the stronger the larger its share. Like cells share a label. */
  #drawMap(pen, camera) {
    const { maps, step, size, names, colours, hiddenClasses, least } = this.replay;
    const [low, high, shares] = ["labelLow", "labelHigh", "share"].map((name) => maps[name].at(step));
    const { columns, rows } = maps.share, [width, height] = [size[0] / columns, size[1] / rows];
    Object.assign(pen, { font: FONT, strokeStyle: "#fff4", lineWidth: 1 });
    shares.forEach((level, cell) => {
      const label = low[cell] + 256 * high[cell] - 1, share = level / SHARE_LEVELS;
      const centre = [((cell % columns) + 0.5) * width, (Math.floor(cell / columns) + 0.5) * height];
      const [x, y, w, h] = camera.rectangle(around(centre, width, height));
      if (w > 12) pen.strokeRect(x, y, w, h);
      if (label < 0 || hiddenClasses.has(label) || share < least) return;
      Object.assign(pen, { fillStyle: colours[label], globalAlpha: 0.15 + 0.45 * share });
      pen.fillRect(x, y, w, h);
      Object.assign(pen, { fillStyle: "#000", globalAlpha: 1 });
      const alike = (other) => shares[other] === level && low[other] === low[cell];
      if (w < 40 || h < 30 || alike(cell - columns) || (cell % columns && alike(cell - 1))) return;
      pen.fillText(names[label], x + 4, y + 14, w - 8);
      pen.fillText(percent(share), x + 4, y + 27);
    });
  }
}
