// Wires the page's controls to the view and the panel. PAGE is what explorer.py made.

document.body.classList.add("live");

const find = (selector) => document.querySelector(selector);
const trees = PAGE.trees.map(linked);
const view = new TreeView(find("#canvas"), PAGE.sizes, selectNode);
const form = find("#row-form");
let treeNumber = 0;

function openTab(name) {
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.setAttribute("aria-selected", tab.dataset.tab === name);
    find(`#${tab.dataset.tab}-tab`).hidden = tab.dataset.tab !== name;
  }
}

function selectNode(node) {
  openTab("node");
  find("#node-tab").replaceChildren(...nodeDetails(node));
  view.mark(node, false);
}

function followRow() {
  openTab("row");
  const { features } = PAGE.model;
  const unreadable = features.find(({ column }) => {
    const { badInput, patternMismatch } = form.elements[`column-${column}`].validity;
    return badInput || patternMismatch;
  });
  if (unreadable) {
    find("#verdict").replaceChildren(element("h3", {}, `${unreadable.name} is not complete.`));
    return;
  }
  const row = readRow(form, features);
  const answer = predict(PAGE.model, row);
  const { turns, asked } = answer.walks[treeNumber];
  const end = turns.reduce((node, turn) => node.children[turn] ?? node, trees[treeNumber][0]);
  for (const { column } of features) {
    const label = form.elements[`column-${column}`].parentElement;
    label.classList.toggle("asked", asked.includes(column));
  }
  find("#verdict").replaceChildren(...verdict(PAGE.model, answer));
  const note = (at) => {
    if (row.get(asked[at]) !== null) return "";
    return form.elements[`column-${asked[at]}`].value ? " (unseen, taken as missing)" : " (left blank)";
  };
  find("#row-steps").replaceChildren(...steps(end, note));
  view.mark(end, true);
}

function showTree(number) {
  treeNumber = number;
  const depth = view.show(trees[number]);
  Object.assign(find("#depth"), { max: view.deepest, value: depth });
  find("#depth-shown").value = `${depth} of ${view.deepest}`;
  find("#node-tab").replaceChildren(...nodeDetails(view.selected));
  if (form && !find("#row-tab").hidden) followRow();
}

function listRules(most) {
  const wanted = find("#rule-filter").value.toLowerCase();
  let matches = 0;
  for (const line of find("#rule-lines").rows) {
    const words = line.cells[1].textContent + line.cells[2].textContent;
    line.hidden = !words.toLowerCase().includes(wanted) || ++matches > most;
  }
  find("#more-rules").hidden = matches <= most;
  find("#more-rules").textContent = `Show all ${matches.toLocaleString("en")}`;
}

function savePicture() {
  const href = URL.createObjectURL(standalone(view, find("#legend svg")));
  element("a", { href, download: "tree.svg" }).click();
}

find("#depth").addEventListener("input", ({ target }) => {
  find("#depth-shown").value = `${target.value} of ${view.deepest}`;
  view.foldTo(Number(target.value));
  view.fit();
});
find("#zoom-in").addEventListener("click", () => view.zoomBy(1.4));
find("#zoom-out").addEventListener("click", () => view.zoomBy(1 / 1.4));
find("#fit").addEventListener("click", () => view.fit());
find("#save").addEventListener("click", savePicture);
find("#full-screen").addEventListener("click", () =>
  document.fullscreenElement ? document.exitFullscreen() : find("#explorer").requestFullscreen(),
);
find("#which-tree")?.addEventListener("input", ({ target }) => showTree(Number(target.value)));
find('[data-tab="node"]').addEventListener("click", () => selectNode(view.selected));

if (form) {
  form.append(...PAGE.model.features.map(field));
  form.addEventListener("input", followRow);
  form.addEventListener("submit", (event) => event.preventDefault());
  find('[data-tab="row"]').addEventListener("click", followRow);
}

find("#rule-lines")?.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-leaf-node]");
  if (link) selectNode(trees[0][link.dataset.leafNode]);
});
find("#rule-filter")?.addEventListener("input", () => listRules(+find("#rule-lines").dataset.atOnce));
find("#more-rules")?.addEventListener("click", () => listRules(Infinity));

showTree(0);
