/** A sentence for a picture that the page holds at a share of the size that the detector had. */
const reduced = (share) => (share > 0 && share < 0.85 ? ` The page holds it at ${percent(share)} of that.` : "");

/** As in packs.py. */
const PADDING = "rgb(114 114 114)";

/** Paints the input that the detector got in this call, with its own boxes. */
function drawView(replay, images) {
  const { call, step, colours, hiddenClasses } = replay, [width, height] = call.inputSize;
  const canvas = $("view"), pen = surface(canvas), whole = [0, 0, width, height];
  const camera = new Camera(canvas.clientWidth, canvas.clientHeight, whole);
  const stored = images.views.length > 0;
  const image = stored ? images.image(images.views[step]) : null;
  if (image) pen.drawImage(image, ...camera.rectangle(whole));
  if (!stored) drawWindows(pen, camera, call, images);

  const boxes = call.boxes
    .map(([x0, y0, x1, y1, label, score]) => (
      { label, confidence: score / 100, place: camera.rectangle([x0, y0, x1, y1], 3) }))
    .filter(({ label }) => !hiddenClasses.has(label));
  for (const { label, confidence, place } of boxes.toReversed()) {
    pen.globalAlpha = Math.min(0.35 + confidence, 1);
    outline(pen, pathOf(place), colours[label], 1 + confidence / 2);
  }
  pen.globalAlpha = 1;
  const tags = new Tags(pen, camera);
  for (const box of boxes.slice(0, call.looks.length > 4 ? 3 : 5)) {
    tags.add(`${replay.names[box.label]} ${percent(box.confidence)}`, box.place, colours[box.label]);
  }

  const kept = stored ? (image?.width ?? width) / width
    : Math.min(...call.looks.map(({ window, zoom }) => images.resolutionOf(window) / Math.min(zoom, 1)));
  $("view-note").textContent = `${width} × ${height} px${contentsOf(call)}.${reduced(kept)}`;
}

/** Cuts each window from the scene into its slot. */
function drawWindows(pen, camera, { looks, inputSize }, images) {
  const cuts = looks.map(({ window, slot }) => images.cut(window, widthOf(slot), heightOf(slot)));
  if (!cuts.every(({ ready }) => ready)) return;
  pen.fillStyle = PADDING;
  pen.fillRect(...camera.rectangle([0, 0, ...inputSize]));
  looks.forEach(({ slot }, i) => pen.drawImage(cuts[i], ...camera.rectangle(slot)));
}

function contentsOf({ looks }) {
  if (looks[0].fixation) return "";
  const zooms = looks.map(({ zoom }) => zoom);
  const scales = new Set([Math.min(...zooms), Math.max(...zooms)].map((zoom) => (
    zoom < 0.95 ? `shrunk ${number(1 / zoom, 1)}×` : zoom > 1.05 ? `enlarged ${number(zoom, 1)}×` : "at full size")));
  const [least, most] = scales, scale = most ? `from ${least} to ${most}`.replaceAll("at full", "full") : least;
  return looks.length > 1 ? `: ${looks.length} windows, ${scale}` : `, ${scale}`;
}
