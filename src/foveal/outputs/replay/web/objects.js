/** Whether the middle of a box was in a look's view. */
function inViewOf(look, box) {
  const [x, y] = centreOf(box);
  if (!look.pose) return overlap(look.window, around([x, y], 1));
  const crosses = ([x0, y0], [x1, y1]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return look.outline.some((points) => points.filter((p, i) => crosses(p, points.at(i - 1))).length % 2);
}

/** One object through the run; see track_history.py. */
class TrackHistory {
  constructor(states, { size, wraps }) {
    this.states = states.map(([step, confidence, seen, label, box, shares]) => (
      { step, confidence, seen, label, box, shares, track: this }));
    const { box } = this.states.at(-1);
    const side = 1.3 * Math.max(widthOf(box), heightOf(box), 4);
    const [width, height] = size.map((length) => Math.min(side, length));
    const [x, y] = centreOf(box), inside = (at, span, length) => clamp(at, span / 2, length - span / 2);
    const centre = [wraps ? x : inside(x, width, size[0]), inside(y, height, size[1])];
    this.box = box;
    /** Its last box with some room around it, which is square where the scene allows. */
    this.frame = around(centre, width, height);
  }

  /** How it stood after a look, if it was known by then. */
  at(step) {
    return this.states.findLast((state) => state.step <= step);
  }
}

/** The run, and what the reader has chosen to see of it. */
class Replay {
  step = 0;
  selected = null;
  hiddenClasses = new Set();

  constructor(data) {
    Object.assign(this, data);
    this.bounds = [0, 0, ...data.size];
    this.least = data.minConfidence;
    this.tracks = data.objects.map((states) => new TrackHistory(states, data));
    this.maps = Object.fromEntries(Object.entries(data.maps).map(([k, frames]) => [k, new Frames(frames)]));
  }

  get look() {
    return this.looks[this.step];
  }

  /** Sets `sure`, the objects that pass the confidence filter, and `shown`, those that pass both. */
  refresh() {
    this.sure = this.tracks
      .map((track) => track.at(this.step))
      .filter((now) => now?.confidence > 0 && now.confidence >= this.least)
      .sort((a, b) => b.confidence - a.confidence);
    this.shown = this.sure.filter(({ label }) => !this.hiddenClasses.has(label));
    /** `shown`, where one across a panorama's seam is on both sides. */
    this.drawn = this.shown.flatMap((now) => this.shiftsOf(now.box).map((shift) => (
      { ...now, box: now.box.map((side, i) => (i % 2 ? side : side + shift)) })));
  }

  /** The distances to move a box to the right, so that every part of it comes into the image. */
  shiftsOf([left, , right]) {
    const width = this.size[0];
    return !this.wraps ? [0] : left < 0 ? [0, width] : right > width ? [0, -width] : [0];
  }

  /** The smallest shown object within `reach` of a point. */
  pick(point, reach) {
    const area = ({ box }) => widthOf(box) * heightOf(box), near = around(point, 2 * reach);
    return this.drawn.filter(({ box }) => overlap(box, near)).sort((a, b) => area(a) - area(b))[0];
  }

  describe({ label, confidence }) {
    return `${this.names[label]} ${percent(confidence)}`;
  }

  /** Where the look went, and which objects in view it took past even odds. */
  story() {
    const { step, look } = this, [gained, lost] = [new Map(), new Map()];
    for (const track of this.tracks) {
      const [before, now] = [step - 1, step].map((i) => track.at(i));
      const [was, is] = [before, now].map((state) => state?.confidence >= 0.5);
      const tally = is ? gained : lost, { label } = (is ? now : before) ?? {};
      if (was !== is && inViewOf(look, now.box)) tally.set(label, (tally.get(label) ?? 0) + 1);
    }
    const list = (tally) => [...tally].map(([k, count]) => `${count} ${this.names[k]}`).join(", ");
    const [x, y] = (look.fixation ?? centreOf(look.window)).map((value) => Math.round(value));
    const whole = look.window.every((side, i) => side === this.bounds[i]);
    const where = look.pose ? `A view ${look.pose[2]}° wide at yaw ${look.pose[0]}°, pitch ${look.pose[1]}°`
      : look.fixation ? `A fixation at (${x}, ${y})`
      : whole ? "An overview of the whole image"
      : `A window of ${number(widthOf(look.window))} × ${number(heightOf(look.window))} px at (${x}, ${y})`;
    const found = gained.size ? `found ${list(gained)}` : "found nothing new";
    return `${where} ${found}${lost.size ? `, and dropped ${list(lost)}` : ""}.`;
  }
}
