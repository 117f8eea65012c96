// A finger that lands on a slider or a chart may be about to scroll the page. So it changes
// nothing until it has lifted, or has gone sideways.

/** In pixels. */
const SWIPE = 10;

const travel = (from, to) => [to.clientX - from.clientX, to.clientY - from.clientY].map(Math.abs);

function isSwipe(from, to) {
  const [along, across] = travel(from, to);
  return along > Math.max(SWIPE, across);
}

/** Calls `action` when a slider has been moved on purpose. */
function onSlide(slider, action) {
  let start = null, before;
  const accept = () => {
    start = null;
    if (slider.value !== before) action();
  };
  slider.oninput = () => {
    if (!start) action();
  };
  slider.onpointerdown = (event) => {
    if (event.pointerType !== "mouse") [start, before] = [event, slider.value];
  };
  slider.onpointermove = (event) => {
    if (start && isSwipe(start, event)) accept();
  };
  slider.onpointerup = () => {
    if (start) accept();
  };
  slider.onpointercancel = () => {
    if (start) slider.value = before;
    start = null;
  };
}

/** Calls `action` with each event of a pointer that presses on a node, or is dragged along it. */
function onScrub(node, action) {
  let start = null, scrubbing;
  node.onpointerdown = (event) => {
    if (event.button) return;
    node.setPointerCapture(event.pointerId);
    [start, scrubbing] = [event, event.pointerType === "mouse"];
    if (scrubbing) action(event);
  };
  node.onpointermove = (event) => {
    if (!start) return;
    scrubbing ||= isSwipe(start, event);
    if (scrubbing) action(event);
  };
  node.onpointerup = (event) => {
    if (start && Math.hypot(...travel(start, event)) < SWIPE) action(event);
    start = null;
  };
  node.onpointercancel = () => (start = null);
}
