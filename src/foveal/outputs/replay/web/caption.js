/** Where a call looked, and how it changed the objects that pass the filters. */
function caption(replay) {
  const { call, names, least, hiddenClasses } = replay, { gained, lost, renamed } = changesAt(replay);
  const list = (states) => {
    const counts = countByClass(states.filter(({ label }) => !hiddenClasses.has(label)));
    return [...counts].map(([label, count]) => `${number(count)} ${names[label]}`).join(", ");
  };
  const sentence = (what, states) => list(states) && `${what}: ${list(states)}.`;
  const inView = (state) => state.seen || sharpestLook(call, state.box);
  const returns = ({ track }) => replay.counts(track.states.at(-1));
  const below = least > 0 ? `below ${percent(least)}` : "to 0%";
  const fell = replay.maps.share ? `Merged, or fell ${below}` : `Fell ${below}`;
  return [
    `${placeOf(call, replay.bounds)} found ${list(gained.filter(inView)) || "nothing new"}.`,
    sentence("Found out of view", gained.filter((state) => !inView(state))),
    sentence(fell, lost.filter((state) => !returns(state))),
    sentence(`${fell} for now`, lost.filter(returns)),
    sentence("Changed class", renamed),
  ].filter(Boolean).join(" ");
}

function placeOf({ looks }, bounds) {
  if (looks.length > 1) return `${looks.length} windows in one call`;
  const [{ pose, fixation, window }] = looks;
  const [x, y] = (fixation ?? centreOf(window)).map((value) => Math.round(value));
  if (pose) return `A view ${pose[2]}° wide at yaw ${pose[0]}°, pitch ${pose[1]}°`;
  if (fixation) return `A fixation at (${x}, ${y})`;
  if (window.every((side, i) => side === bounds[i])) return "An overview of the whole image";
  return `A window of ${number(widthOf(window))} × ${number(heightOf(window))} px at (${x}, ${y})`;
}

/** The states that count since this call, and the last ones of those that stopped or changed class. */
function changesAt(replay) {
  const gained = [], fallen = [], renamed = [];
  for (const track of replay.tracks) {
    const [before, now] = [replay.step - 1, replay.step].map((step) => track.at(step));
    const [was, is] = [before, now].map((state) => replay.counts(state));
    if (is && !was) gained.push(now);
    if (was && !is) fallen.push(before);
    if (was && is && before.label !== now.label) renamed.push(before);
  }
  // Where one track takes another's place, the object is neither lost nor new.
  // The regions of a semantic map are cut anew at each call, so any of its class may do that.
  const samePlace = (a, b) => replay.maps.share || iou(a, b) > 0.5, lost = [];
  for (const former of fallen) {
    const heir = gained.findIndex(({ label, box }) => label === former.label && samePlace(box, former.box));
    if (heir < 0) lost.push(former);
    else gained.splice(heir, 1);
  }
  return { gained, lost, renamed };
}

function iou(a, b) {
  const shared = overlap(a, b) ? areaOf(intersection(a, b)) : 0;
  return shared / (areaOf(a) + areaOf(b) - shared);
}
