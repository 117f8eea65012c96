// Joins the parts of an image's replay.

const replay = new Replay(await unpack("data"));
const drawSoon = oncePerFrame(draw);
const images = new ImageStore(JSON.parse($("images").textContent), replay.wraps, drawSoon);
const stage = new Stage(replay, images);
const reach = matchMedia("(pointer: coarse)").matches ? 14 : 6;
const objectAt = (point) => ($("clear").checked ? null : replay.pick(point, reach / viewport.scale));
const viewport = new Viewport(replay.bounds, 8, {
  draw: (pen) => stage.draw(pen, viewport),
  onClick: (point) => {
    select(objectAt(point)?.track ?? null);
    if (replay.selected) reveal("stage", "crop");
  },
  onHover: (point) => {
    const object = objectAt(point);
    $("stage").classList.toggle("pointing", Boolean(object));
    $("stage").title = object ? replay.describe(object) : "";
  },
});
const player = new Player(replay.calls.length, 1, "Call", (step) => {
  replay.step = step;
  follow();
  refresh();
});
const found = { digits: 0 };
const missed = {
  name: "expected missed, of what this detector could find",
  values: replay.missed.map((figure) => figure && figure[0]), digits: 1, leastDigits: 1,
  intervals: replay.missed.map((figure) => figure?.[1]),
};
const chart = new Chart("progress", player, missed.values.includes(null) ? [found] : [found, missed]);
const gallery = new Gallery(replay, images, { onFilter: filter, onSelect: select });
const detail = new Detail(replay, images, (step) => player.seek(step));

function draw() {
  viewport.redraw();
  if (replay.selected) detail.draw();
  if (!$("gallery").offsetParent) return; // an object's details have taken its place
  drawView(replay, images);
  gallery.draw();
}

function refresh() {
  replay.refresh();
  $("story").textContent = caption(replay);
  chart.draw();
  draw();
}

function filter() {
  Object.assign(found, { name: `found, at ${percent(replay.least)} or more`, values: replay.totals() });
  refresh();
}

/** Scrolls no further than it takes to show each element in turn. */
function reveal(...ids) {
  for (const id of ids) $(id).scrollIntoView({ block: "nearest" });
}

function follow() {
  if (!$("follow").checked) return;
  const { looks } = replay.call;
  const side = (i) => (i < 2 ? Math.min : Math.max)(...looks.map(({ extent }) => extent[i]));
  viewport.show([0, 1, 2, 3].map(side), looks.length > 1 ? 1.2 : 2.5);
}

function select(track) {
  const former = replay.selected;
  replay.selected = track;
  $("detail").hidden = !track;
  draw();
  if (!track) return gallery.focus(former);
  $("detail-title").focus({ preventScroll: true });
  reveal("crop", "detail-title");
}

for (const toggle of document.querySelectorAll("[id^=show-], #clear")) toggle.onchange = viewport.redraw;
$("follow").onchange = follow;
$("close").onclick = () => select(null);
$("locate").onclick = () => {
  viewport.show(replay.selected.frame, 4);
  reveal("stage");
};
$("zoom-actual").onclick = () => viewport.showActualSize();
// An index that opens this page tells it how it is sorted and filtered.
if (location.hash.includes("=")) Object.assign($("index"), { hash: location.hash, hidden: false });
onKeys({ Escape: () => select(null), 1: () => viewport.showActualSize(), c: () => $("clear").click() });
addEventListener("resize", drawSoon);
filter();
player.seek(player.last);
