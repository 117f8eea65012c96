/** Whether the middle of a box was in a look's view. */
function inViewOf(look, box) {
  const [x, y] = centreOf(box);
  if (!look.pose) return overlap(look.window, around([x, y], 1));
  const crosses = ([x0, y0], [x1, y1]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return look.outline.some((points) => points.filter((p, i) => crosses(p, points.at(i - 1))).length % 2);
}

/** The sharpest of a call's looks that had a box in view, if any did. */
function sharpestLook({ looks }, box) {
  return looks.filter((look) => inViewOf(look, box)).sort((a, b) => b.zoom - a.zoom)[0];
}

function countByClass(states) {
  const counts = new Map();
  for (const { label } of states) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

/** One object through the run; see track_history.py. */
class TrackHistory {
  /** `sightings` has the detector's own scores on it, by step; see sightings.py and shapes.py. */
  constructor(states, sightings, shape, { size, wraps }) {
    Object.assign(this, { sightings, shape });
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

  /** How it stood after a call, if it was known by then. */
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
    this.least = data.threshold;
    this.tracks = data.objects.map((states, i) => new TrackHistory(states, data.sightings[i], data.shapes[i], data));
    this.maps = Object.fromEntries(Object.entries(data.maps).map(([k, frames]) => [k, new Frames(frames)]));
  }

  get call() {
    return this.calls[this.step];
  }

  /** Those of this call and all before it. */
  get looksSoFar() {
    return this.calls.slice(0, this.step + 1).flatMap(({ looks }) => looks);
  }

  /** Whether a state passes the confidence filter. Every count on the page goes by this. */
  counts(state) {
    return state?.confidence > 0 && state.confidence >= this.least;
  }

  /** For each call, the number of objects that then pass both filters. */
  totals() {
    const changes = this.calls.map(() => 0);
    for (const { states } of this.tracks) {
      let before = false;
      for (const state of states) {
        const now = this.counts(state) && !this.hiddenClasses.has(state.label);
        changes[state.step] += now - before;
        before = now;
      }
    }
    let total = 0;
    return changes.map((change) => (total += change));
  }

  /** Sets `sure`, the objects that pass the confidence filter, and `shown`, those that pass both. */
  refresh() {
    this.sure = this.tracks
      .map((track) => track.at(this.step))
      .filter((now) => this.counts(now))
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
    const near = around(point, 2 * reach);
    return this.drawn.filter(({ box }) => overlap(box, near)).sort((a, b) => areaOf(a.box) - areaOf(b.box))[0];
  }

  /** A state's confidence, which is never rounded up to a filter that it doesn't pass. */
  confidenceOf({ confidence }) {
    const text = percent(confidence);
    return confidence > 0 && confidence < this.least && text === percent(this.least) ? `<${text}` : text;
  }

  describe(state) {
    return `${this.names[state.label]} ${this.confidenceOf(state)}`;
  }
}
