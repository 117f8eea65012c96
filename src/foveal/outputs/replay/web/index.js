// Sorts and filters a folder's index. Both choices are kept in its address, and passed to each
// page for its link back, so that the list is the same on every return.

const headings = [...document.querySelectorAll("th")];
const body = document.querySelector("tbody"), rows = [...body.rows];
const folded = (text) => text.normalize("NFKC").toLowerCase();
const choices = () => new URLSearchParams(location.hash.slice(1));

/** Rows with no figure come last in either order. */
function sort(heading, order) {
  for (const other of headings) other.ariaSort = other === heading ? order : null;
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const sign = order === "ascending" ? 1 : -1;
  const sorted = rows.filter(value).sort((a, b) => sign * (value(a) - value(b)));
  body.replaceChildren();
  for (const row of [...sorted, ...rows.filter((row) => !value(row))]) body.append(row);
}

/** A row must have every word, in its name or among its classes. */
function filter(text) {
  const words = folded(text).split(/[\s,]+/).filter(Boolean);
  for (const row of rows) row.hidden = !words.every((word) => folded(row.dataset.words).includes(word));
  const count = rows.filter((row) => !row.hidden).length;
  $("matches").textContent = !words.length ? ""
    : count ? `Showing ${number(count)} of ${number(rows.length)}.`
    : `No image has ${words.map((word) => `“${word}”`).join(" and ")} in its name or among its classes.`;
}

function passOn() {
  for (const link of body.querySelectorAll("a[href]")) link.hash = location.hash || "sort=name";
}

function remember(changes) {
  history.replaceState(null, "", `#${new URLSearchParams({ ...Object.fromEntries(choices()), ...changes })}`);
  passOn();
}

function restore() {
  const chosen = choices();
  const heading = headings.find(({ dataset }) => dataset.key === chosen.get("sort")) ?? headings[0];
  sort(heading, chosen.get("order") === "descending" ? "descending" : "ascending");
  $("filter").value = chosen.get("filter") ?? "";
  filter($("filter").value);
  passOn();
}

// Figures sort from the largest at the first press.
for (const heading of headings) {
  heading.onclick = () => {
    const rising = heading.ariaSort ? heading.ariaSort === "descending" : heading === headings[0];
    const order = rising ? "ascending" : "descending";
    sort(heading, order);
    remember({ sort: heading.dataset.key, order });
  };
}
$("filter").oninput = () => {
  filter($("filter").value);
  remember({ filter: $("filter").value });
};
// On Back, a browser may reset the field after this script has run.
for (const event of ["pageshow", "hashchange"]) addEventListener(event, restore);
restore();
