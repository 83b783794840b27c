"use strict";
// The page is whole without this. It adds the search, the choice of a variable, and sorting.
// Names are read from the page as text, and never written back as markup.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const variables = all("#neighbours tbody tr");
const nameOf = (row) => row.cells[0].textContent;

// Shows only what touches these rows' variables, or everything for null.
function show(rows) {
  const chosen = new Set((rows ?? variables).map((row) => row.dataset.variable));
  const near = new Set(chosen);
  for (const row of variables) row.hidden = !chosen.has(row.dataset.variable);
  for (const part of all("[data-from]")) {
    const touches = chosen.has(part.dataset.from) || chosen.has(part.dataset.to);
    if (touches) near.add(part.dataset.from).add(part.dataset.to);
    if (part instanceof SVGElement) part.classList.toggle("faded", !touches);
    else part.hidden = !touches;
  }
  for (const node of all(".node")) {
    node.classList.toggle("faded", !near.has(node.dataset.variable));
    node.classList.toggle("chosen", rows !== null && chosen.has(node.dataset.variable));
  }
  document.getElementById("matches").textContent = rows ? `${rows.length} of ${variables.length} variables` : "";
}

function find() {
  const wanted = search.value.trim().toLowerCase();
  const exact = variables.filter((row) => nameOf(row).trim().toLowerCase() === wanted);
  const partial = variables.filter((row) => nameOf(row).toLowerCase().includes(wanted));
  show(wanted === "" ? null : exact.length > 0 ? exact : partial);
}

function choose(row) {
  search.value = nameOf(row);
  show([row]);
  document.getElementById("variables").scrollIntoView();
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
document.querySelector(".search").hidden = false;
search.addEventListener("input", find);
document.getElementById("show-all").addEventListener("click", () => {
  search.value = "";
  show(null);
});
for (const node of all(".node")) {
  node.addEventListener("click", () => choose(variables[node.dataset.variable]));
}
for (const link of all("#variables tbody a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    choose(document.querySelector(link.getAttribute("href")));
  });
}
for (const heading of all(".sortable thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
