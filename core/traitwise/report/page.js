// Figures download from the page itself, which may have been sent on without its folder.
for (const link of document.querySelectorAll("a.download")) {
  link.href = link.closest("figure").querySelector("img").src;
}

const LONG_TABLE = 10;
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header, body) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...body.rows].sort((one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[header.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    return sign * (a.dataset.value - b.dataset.value || collator.compare(a.textContent, b.textContent));
  });
  body.append(...rows);
}

for (const table of document.querySelectorAll(".scroll table")) {
  const [body] = table.tBodies;
  if (body.rows.length <= LONG_TABLE) continue;
  for (const header of table.tHead.rows[0].cells) {
    const button = Object.assign(document.createElement("button"), { textContent: header.textContent });
    button.addEventListener("click", () => sortBy(header, body));
    header.replaceChildren(button);
  }
  const label = "Search these rows";
  const search = Object.assign(document.createElement("input"), { type: "search", placeholder: label, ariaLabel: label });
  search.addEventListener("input", () => {
    const plain = (text) => text.toLowerCase().replaceAll("_", " ");
    const words = plain(search.value).split(" ");
    for (const row of body.rows) {
      const text = plain([...row.cells].map((cell) => cell.textContent).join(" "));
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.parentNode.before(search);
}
