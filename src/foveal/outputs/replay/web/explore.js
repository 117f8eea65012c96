// Joins the parts of an image's replay.

const replay = new Replay(await unpack("data"));
const drawSoon = oncePerFrame(draw);
const images = new ImageStore(JSON.parse($("images").textContent), replay.wraps, drawSoon);
const stage = new Stage(replay, images);
const objectAt = (point) => replay.pick(point, 6 / viewport.scale);
const viewport = new Viewport(replay.bounds, 8, {
  draw: (pen) => stage.draw(pen, viewport),
  onClick: (point) => select(objectAt(point)?.track ?? null),
  onHover: (point) => {
    const object = objectAt(point);
    $("stage").classList.toggle("pointing", Boolean(object));
    $("stage").title = object ? replay.describe(object) : "";
  },
});
const player = new Player(replay.looks.length, 1, "Look", (step) => {
  replay.step = step;
  $("story").textContent = $("story").title = replay.story();
  follow();
  filter();
  chart.draw();
});
const column = (key) => replay.looks.map((look) => look[key]);
const chart = new Chart("progress", player, [
  { name: "found, at 50% or more", values: column("found"), digits: 0 },
  { name: "expected to remain", values: column("missed"), digits: 1 },
].filter(({ values }) => values[0] !== null));
const gallery = new Gallery(replay, images, { onFilter: filter, onSelect: select });
const detail = new Detail(replay, images, (step) => player.seek(step));

function draw() {
  viewport.redraw();
  if (replay.selected) return detail.draw();
  drawView(replay, images);
  gallery.draw();
}

function filter() {
  replay.refresh();
  draw();
}

function follow() {
  if ($("follow").checked) viewport.show(replay.look.extent, 2.5);
}

function select(track) {
  const former = replay.selected;
  replay.selected = track;
  $("detail").hidden = !track;
  draw();
  if (!track) return gallery.focus(former);
  $("detail-title").focus({ preventScroll: true });
  $("detail-title").scrollIntoView({ block: "nearest" });
}

for (const toggle of document.querySelectorAll("[id^=show-]")) toggle.onchange = viewport.redraw;
$("follow").onchange = follow;
$("close").onclick = () => select(null);
$("locate").onclick = () => {
  viewport.show(replay.selected.frame, 4);
  $("stage").scrollIntoView({ block: "nearest" });
};
onKeys({ Escape: () => select(null) });
addEventListener("resize", drawSoon);
player.seek(player.last);
