/** A sentence for a picture that the page holds at a share of the size that the detector had. */
const reduced = (share) => (share > 0 && share < 0.85 ? ` The page holds it at ${percent(share)} of that.` : "");

/** Paints the view that the detector got in this look, with its own boxes. */
function drawView(replay, images) {
  const { look, step, colours, hiddenClasses } = replay, [width, height] = look.viewSize;
  const canvas = $("view"), pen = surface(canvas), whole = [0, 0, width, height];
  const camera = new Camera(canvas.clientWidth, canvas.clientHeight, whole);
  const stored = images.views.length > 0;
  const image = stored ? images.image(images.views[step]) : images.cut(look.window, width, height);
  if (image) pen.drawImage(image, ...camera.rectangle(whole));

  const boxes = look.boxes
    .map(([x0, y0, x1, y1, label, score]) => (
      { label, confidence: score / 100, place: camera.rectangle([x0, y0, x1, y1], 3) }))
    .filter(({ label }) => !hiddenClasses.has(label));
  for (const { label, confidence, place } of boxes.toReversed()) {
    pen.globalAlpha = Math.min(0.35 + confidence, 1);
    outline(pen, pathOf(place), colours[label], 1 + confidence / 2);
  }
  pen.globalAlpha = 1;
  const tags = new Tags(pen, camera);
  for (const box of boxes.slice(0, 5)) {
    tags.add(`${replay.names[box.label]} ${percent(box.confidence)}`, box.place, colours[box.label]);
  }

  const zoom = look.zoom;
  const kept = stored ? (image?.width ?? width) / width : images.resolutionOf(look.window) / Math.min(zoom, 1);
  const scale = zoom < 0.95 ? `shrunk ${number(1 / zoom, 1)}×`
    : zoom > 1.05 ? `enlarged ${number(zoom, 1)}×` : "at full size";
  $("view-note").textContent = `${width} × ${height} px${look.fixation ? "" : `, ${scale}`}.${reduced(kept)}`;
}
