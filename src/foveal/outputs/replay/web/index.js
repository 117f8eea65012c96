// Sorts and filters a folder's index. Figures sort from the largest at the first press.

const headings = [...document.querySelectorAll("th")];
const body = document.querySelector("tbody"), rows = [...body.rows];

headings.forEach((heading, column) => {
  heading.onclick = () => {
    const rising = heading.ariaSort ? heading.ariaSort === "descending" : column === 0;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = rising ? "ascending" : "descending";
    const value = (row) => (rising ? 1 : -1) * row.cells[column].dataset.value;
    body.replaceChildren();
    for (const row of rows.toSorted((a, b) => value(a) - value(b))) body.append(row);
  };
});

$("filter").oninput = () => {
  const wanted = $("filter").value.trim().toLowerCase();
  for (const row of rows) row.hidden = !row.dataset.words.toLowerCase().includes(wanted);
};
