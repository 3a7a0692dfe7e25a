// What is on show, and the address that holds it. The files of this folder are joined into one script.
// Everything from the data reaches the page as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const moments = data.moments ?? [];
// `item` is the selected box and `op` the op that it was selected for. `step` counts the replay's moments from 1.
const state = { graph: data.start, open: new Set(), item: -1, op: -1, step: 0 };
const shownGraph = () => data.graphs[state.graph];
const shownMoment = () => moments[state.step - 1];

function add(parent, tag, attributes = {}, text = "") {
  const isSvg = parent instanceof SVGElement;
  const element = isSvg ? document.createElementNS(parent.namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function addLink(parent, text, action) {
  const link = add(parent, "button", { class: "link" }, text);
  link.onclick = action;
  return link;
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

// The item, and the groups around it from the inside out.
function lineage(item) {
  const items = [];
  for (; item >= 0; item = shownGraph().parents[item]) items.push(item);
  return items;
}

function chooseGraph(graph) {
  Object.assign(state, { graph, open: new Set(data.graphs[graph]?.open), item: -1, op: -1 });
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  chooseGraph(Number(Object.keys(data.graphs).find((key) => data.graphs[key].name === given.get("graph")) ?? data.start));
  const known = (name, table) => (given.has(name) && Object.hasOwn(table ?? {}, given.get(name)) ? Number(given.get(name)) : -1);
  if (given.has("open")) state.open = new Set(given.get("open").split(".").filter(Boolean).map(Number));
  state.item = known("box", shownGraph()?.parents);
  state.op = known("op", shownGraph()?.ops);
  state.step = Math.min(Math.max(Math.trunc(Number(given.get("step"))) || 0, 0), moments.length);
}

// With `replaces`, Back skips the state that this one follows.
function writeAddress(replaces) {
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:") return;
  const given = new URLSearchParams(shownGraph() ? { graph: shownGraph().name, open: [...state.open].join(".") } : {});
  if (state.item >= 0) given.set("box", state.item);
  if (state.op >= 0) given.set("op", state.op);
  if (state.step > 0) given.set("step", state.step);
  if (location.hash !== `#${given}`) history[replaces ? "replaceState" : "pushState"](null, "", `#${given}`);
}
