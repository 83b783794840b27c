"use strict";
// The page is whole without this. It adds the search, the choice of a variable, the least confidence, and sorting.
// Names are read from the page as text, and never written back as markup.
const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const [search, confidence, variables] = [byId("search"), byId("confidence"), all("#neighbours tbody tr")];
const [graph] = all(".graph");
const nameOf = (row) => row.cells[0].textContent;

// The rows of the variables that the search names, or null if it is empty.
function matches() {
  const wanted = search.value.trim().toLowerCase();
  const exact = variables.filter((row) => nameOf(row) === search.value);
  const whole = variables.filter((row) => nameOf(row).trim().toLowerCase() === wanted);
  const partial = variables.filter((row) => nameOf(row).toLowerCase().includes(wanted));
  return wanted === "" ? null : ([exact, whole].find((rows) => rows.length > 0) ?? partial);
}

// Shows only what touches these rows' variables and is sure enough, and says so.
function show(rows) {
  const chosen = new Set((rows ?? variables).map((row) => row.dataset.variable));
  const [near, least] = [new Set(chosen), Number(confidence.value)];
  for (const row of variables) row.hidden = !chosen.has(row.dataset.variable);
  for (const part of all("[data-from]")) {
    const touches = chosen.has(part.dataset.from) || chosen.has(part.dataset.to);
    if (touches) near.add(part.dataset.from).add(part.dataset.to);
    if (part instanceof SVGElement) part.classList.toggle("faded", !touches);
    else part.hidden = !touches;
    part.classList.toggle("unsure", Number(part.dataset.confidence) < least);
  }
  for (const node of all(".node")) {
    node.classList.toggle("faded", !near.has(node.dataset.variable));
    node.classList.toggle("chosen", rows !== null && chosen.has(node.dataset.variable));
  }
  byId("matches").textContent = rows ? `${rows.length} of ${variables.length} variables` : "";
  byId("least").textContent = least.toFixed(2);
  const filters = [rows && `what touches "${search.value}"`, least > 0.5 && `edges with a confidence of at least ${least}`];
  byId("filtered").hidden = !filters.some(Boolean);
  byId("filtered").textContent =
    `This page is filtered. It shows only ${filters.filter(Boolean).join(", and only ")}. ` +
    "Answers, counts, warnings and downloads still hold every edge.";
  history.replaceState({ search: search.value, least }, "");
}

// The address of what is shown, so that a copied link shows it too.
function address(rows) {
  return rows?.length === 1 ? `#${rows[0].id}` : rows ? `#find=${encodeURIComponent(search.value)}` : "#variables";
}

// Shows a search as a new step of the history, or in place of the present one.
function go(text, record) {
  search.value = text;
  history[record](null, "", address(matches()));
  show(matches());
}

// Shows what the history or the address holds. A link to a section keeps what is shown.
function restore() {
  const row = variables.find((row) => `#${row.id}` === location.hash);
  const found = new URLSearchParams(location.hash.slice(1)).get("find");
  search.value = history.state?.search ?? (row ? nameOf(row) : (found ?? search.value));
  show(row ? [row] : matches());
}

function choose(row) {
  go(nameOf(row), "pushState");
  byId("variables").scrollIntoView();
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const compare = (a, b) => Number(a) - Number(b) || a.localeCompare(b, undefined, { numeric: true });
  body.append(...[...body.rows].sort((a, b) => sign * compare(text(a), text(b))));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

document.body.classList.add("scripted");
for (const controls of all(".search, .controls")) controls.hidden = false;
search.addEventListener("input", () => go(search.value, history.state?.search ? "replaceState" : "pushState"));
confidence.addEventListener("input", () => show(matches()));
byId("show-all").addEventListener("click", () => {
  confidence.value = confidence.min;
  go("", "pushState");
});
byId("shrink").addEventListener("change", ({ target }) => graph.classList.toggle("shrunk", target.checked));
new ResizeObserver(() => {
  byId("too-wide").hidden = !byId("shrink").checked && graph.scrollWidth <= graph.clientWidth;
}).observe(graph);
addEventListener("popstate", restore);
addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));
for (const node of all(".node")) {
  node.addEventListener("click", () => choose(variables[node.dataset.variable]));
}
for (const link of all("#variables tbody a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    choose(document.querySelector(link.getAttribute("href")));
  });
}
// A real button in a heading would keep it from repeating in print.
for (const heading of all(".sortable thead th")) {
  const button = Object.assign(document.createElement("span"), { role: "button", tabIndex: 0 });
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
  button.addEventListener("keydown", (event) => {
    if (![" ", "Enter"].includes(event.key)) return;
    event.preventDefault();
    sortBy(heading);
  });
}
// The least confidence stays as it is while the reader moves through the history, and comes back with the page.
confidence.value = history.state?.least ?? confidence.min;
restore();
