// The replay of a search for a hidden target. Points are in pixels of its top view; see search.py.

const run = await unpack("data");
const posterior = run.posterior && new Frames(run.posterior);
const COLOURS = { path: "#1c64d6", view: "#15aabf66", start: "#2b8a3e", target: "#d61f69" };
const viewport = new Viewport(run.bounds, 30, { draw });
const floor = run.floor && element("img", { src: run.floor, onload: viewport.redraw });
const player = new Player(run.poses.length, 0, "Step", (step) => {
  $("story").textContent = `It has travelled ${number(run.distance[step], 2)}${run.unit}. `
    + `The chance that its best guess is right: ${number(100 - 100 * run.risk[step], 2)}%.`;
  follow();
  viewport.redraw();
  for (const chart of charts) chart.draw();
});
const charts = [
  new Chart("entropy", player, [{ name: "nats", values: run.entropy, digits: 2 }]),
  new Chart("risk", player, [{ name: "%", values: run.risk.map((risk) => 100 * risk), digits: 1 }]),
  new Chart("distance", player, [{ name: run.unit, values: run.distance, digits: 2 }]),
];

function follow() {
  if ($("follow").checked) viewport.show(around(run.poses[player.step], widthOf(run.bounds) / 3));
}

function trace(pen, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...viewport.point(point));
}

function line(pen, points, strokeStyle, lineWidth, dashes = []) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round", lineCap: "round" });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

function dot(pen, point, radius, fillStyle, strokeStyle = "#fff") {
  pen.beginPath();
  pen.arc(...viewport.point(point), radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle, strokeStyle, lineWidth: 2 });
  pen.fill();
  pen.stroke();
}

function drawWorld(pen) {
  const grid = viewport.rectangle(run.grid);
  pen.imageSmoothingEnabled = false;
  const frame = posterior ? run.frames.indexOf(player.step) : -1;
  if (frame >= 0 && $("show-posterior").checked) {
    pen.drawImage(posterior.picture(frame, (level) => [255, 146, 43, (170 * level) / run.levels]), ...grid);
  }
  pen.imageSmoothingEnabled = floor?.width > grid[2];
  if (floor?.complete) pen.drawImage(floor, ...grid);
  if (!floor) Object.assign(pen, { strokeStyle: "#dee2e6" }).strokeRect(...grid);
  for (const [from, to, ...greys] of run.segments) {
    const shades = pen.createLinearGradient(...viewport.point(from), ...viewport.point(to));
    greys.forEach((grey, end) => shades.addColorStop(end, `rgb(${grey} ${grey} ${grey})`));
    line(pen, [from, to], shades, 2.5);
  }
}

/** The cells that the camera saw, as runs along rows that count from the bottom. */
function drawView(pen, rows, columns, lengths) {
  const [left, top, width, height] = viewport.rectangle(run.grid), cell = width / run.cells[1];
  pen.beginPath();
  rows.forEach((row, i) => {
    pen.rect(left + columns[i] * cell, top + height - (row + 1) * cell, lengths[i] * cell, cell);
  });
  Object.assign(pen, { fillStyle: COLOURS.view }).fill();
}

function draw(pen) {
  const { step } = player, pose = run.poses[step];
  if (run.views && $("show-view").checked) drawView(pen, ...run.views[step]);
  drawWorld(pen);
  if ($("show-path").checked) {
    line(pen, run.path.slice(0, run.ends[step]), COLOURS.path, 2);
    line(pen, [pose, run.goals[step]], COLOURS.path, 1, [4, 4]);
    dot(pen, run.poses[0], 6, COLOURS.start);
  }
  if ($("show-target").checked && run.target) {
    if (run.target.length > 1) line(pen, run.target, COLOURS.target, 6);
    else dot(pen, run.target[0], 8, "#fff0", COLOURS.target);
  }
  dot(pen, pose, 6, COLOURS.path);
}

for (const toggle of document.querySelectorAll("[id^=show-]")) toggle.onchange = viewport.redraw;
$("follow").onchange = follow;
player.seek(player.last);
