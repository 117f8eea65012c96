// Small tools for every page. Names go into the page as text nodes, never as markup.

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${Math.round(100 * share)}%`;
const number = (value, digits = 0, leastDigits = 0) =>
  value.toLocaleString("en", { maximumFractionDigits: digits, minimumFractionDigits: leastDigits });

function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

/** What `pack` in document.py wrote into an element. */
async function unpack(id) {
  const text = atob($(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated).json();
}

/** A cleared context that draws in CSS pixels, as sharply as the screen can. */
function surface(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(Math.round(width * devicePixelRatio), 1);
  canvas.height = Math.max(Math.round(height * devicePixelRatio), 1);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.imageSmoothingQuality = "high";
  return pen;
}

/** A function that does `work` before the next frame, once however often it is called. */
function oncePerFrame(work) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      work();
    });
  };
}

/** Whether the focus was last moved by a click or a tap, and not by the keyboard. */
let focusedByPointer = false;
addEventListener("pointerdown", () => (focusedByPointer = true));
addEventListener("keydown", ({ key }) => (focusedByPointer &&= key !== "Tab"));

/** Whether the focused control needs a key. Space presses only one that the keyboard went to. */
function isTaken({ key, target }) {
  if (key === " ") return !focusedByPointer && target.matches("button, [type=checkbox]");
  return /^(Arrow.*|Home|End)$/.test(key) && target.matches("[type=range]:not(#step)");
}

/** Handles keys anywhere in the page, but for those that the focused control has a use for. */
function onKeys(actions) {
  const handle = (event) => {
    const { key } = event, name = event.shiftKey && key.startsWith("Arrow") ? `Shift${key}` : key;
    if (!actions[name] || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    event.preventDefault(); // on release too, which is when Space presses a control
    if (event.type === "keydown") actions[name]();
  };
  for (const type of ["keydown", "keyup"]) addEventListener(type, handle);
}
