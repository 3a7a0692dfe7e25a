// Each group comes laid out with its children closed. Opening one stretches the rows and columns that it stands in.
// Everything from the graph reaches the page as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("canvas");
const openItems = new Set(data.open);
const camera = { x: 0, y: 0, scale: 1 };
// The axis along which the data flows, and an offset of that length along it.
const flow = data.rightwards ? 0 : 1;
const ahead = (point, length) => point.map((value, axis) => value + (axis === flow ? length : 0));
let places = new Map();
let selectedItem = -1;

function add(parent, tag, attributes = {}, text = "") {
  const isSvg = parent instanceof SVGElement;
  const element = isSvg ? document.createElementNS(canvas.namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// A map of one axis that never shrinks a distance, and gives each opened box the room that it needs.
function stretch(boxes, axis) {
  const spans = boxes.filter((box) => box.inner).map((box) => ({
    start: box.at[axis], length: box.size[axis], extra: Math.max(box.inner.size[axis] - box.size[axis], 0),
  })).sort((a, b) => a.start + a.length - b.start - b.length);
  const used = [];
  const map = (value) =>
    used.reduce((sum, span) => sum + span.extra * Math.min(Math.max((value - span.start) / span.length, 0), 1), value);
  for (const span of spans) {
    const lacking = span.length + span.extra - (map(span.start + span.length) - map(span.start));
    if (lacking > 0.5) used.push({ ...span, extra: lacking });
  }
  return map;
}

// Moves the ends of the wires that touch an opened box to the ports of its own wires.
function joinPorts(box, wires) {
  for (const port of box.inner.wires) {
    for (const isEntry of [true, false]) {
      const end = port.path.at(isEntry ? 0 : -1);
      if (Math.abs(end[flow] - (isEntry ? 0 : box.inner.size[flow])) > 2) continue;
      const side = box.at[flow] + (isEntry ? 0 : box.size[flow]);
      const touches = (wire) => Math.abs(wire.original.at(isEntry ? -1 : 0)[flow] - side) < 5;
      const wire = wires.find((each) => touches(each) && each.edges.some((edge) => port.edges.includes(edge)));
      if (!wire) continue;
      const joined = wire.isJoined?.[isEntry] ? { ...wire, path: [...wire.path], label: "" } : wire;
      if (joined !== wire) wires.push(joined);
      wire.isJoined = { ...wire.isJoined, [isEntry]: true };
      const at = [box.place[0] + end[0], box.place[1] + end[1]];
      const [last, control] = isEntry ? [joined.path.length - 1, joined.path.length - 2] : [0, 1];
      joined.path[control] = ahead(at, isEntry ? -14 : 14);
      joined.path[last] = at;
      joined.arrow &&= !isEntry;
    }
  }
}

function arrange(item) {
  const group = data.groups[item];
  const boxes = group.boxes.map((box) => ({ ...box, inner: openItems.has(box.item) && data.groups[box.item] && arrange(box.item) }));
  const maps = [stretch(boxes, 0), stretch(boxes, 1)];
  const moved = (point) => [maps[0](point[0]), maps[1](point[1])];
  for (const box of boxes) {
    box.shown = box.inner ? box.inner.size : box.size;
    box.place = [0, 1].map((axis) => maps[axis](box.at[axis] + box.size[axis] / 2) - box.shown[axis] / 2);
  }
  // A wire's end stays on its box, which has kept its size in a row that may have grown.
  const attached = (point) => {
    const near = (box, axis) => point[axis] > box.at[axis] - 4 && point[axis] < box.at[axis] + box.size[axis] + 4;
    const box = boxes.find((each) => near(each, 0) && near(each, 1));
    return box ? [0, 1].map((axis) => box.place[axis] + (point[axis] - box.at[axis]) * box.shown[axis] / box.size[axis]) : moved(point);
  };
  const wires = group.wires.map((wire) => ({
    ...wire,
    original: wire.path,
    path: wire.path.map((point, index) => (index % (wire.path.length - 1) ? moved : attached)(point)),
  }));
  for (const box of boxes) if (box.inner) joinPorts(box, wires);
  // A label keeps its distance from the nearest point of its wire.
  for (const wire of wires.filter((each) => each.label)) {
    const distances = wire.original.map((point) => Math.hypot(point[0] - wire.labelAt[0], point[1] - wire.labelAt[1]));
    const nearest = distances.indexOf(Math.min(...distances));
    wire.labelAt = wire.labelAt.map((value, axis) => value + wire.path[nearest][axis] - wire.original[nearest][axis]);
  }
  return { size: moved(group.size), boxes, wires };
}

function drawBox(parent, box, origin) {
  const [width, height] = box.shown;
  const corner = [origin[0] + box.place[0], origin[1] + box.place[1]];
  places.set(box.item, [corner[0] + width / 2, corner[1] + 20]);
  const element = add(parent, "g", { transform: `translate(${box.place})`, "data-item": box.item, "data-title": box.title });
  element.box = box;
  element.classList.toggle("selected", box.item === selectedItem);
  const isGroup = box.item in data.groups;
  if (box.inner) {
    add(element, "rect", { class: "frame", width, height, rx: 9 });
    drawGroup(element, box.inner, corner);
    add(element, "text", { class: "left", x: 10, y: 19 }, box.title);
  } else if (box.terminal) {
    add(element, "rect", { width, height, rx: height / 2, stroke: box.hue, fill: box.hue, "fill-opacity": 0.18 });
    add(add(element, "text", { x: width / 2, y: height / 2 + 4 }, box.title), "tspan", { class: "small", dx: 7 }, box.subtitle);
  } else {
    add(element, "rect", { width, height, rx: isGroup ? 9 : 6, stroke: box.hue, fill: box.hue, "fill-opacity": isGroup ? 0.1 : 0.18 });
    const x = width / 2 - (isGroup ? 8 : 0);
    add(element, "text", { x, y: isGroup ? 21 : 18 }, box.title);
    add(element, "text", { class: "small", x, y: isGroup ? 36 : 33 }, box.subtitle);
    if (box.detail) add(element, "text", { class: "small", x, y: 51 }, box.detail);
  }
  if (box.plumbing) add(element, "text", { class: "small left", x: width - 20, y: height + 11 }, `○${box.plumbing}`);
  if (isGroup) add(element, "text", { x: width - 13, y: box.inner ? 19 : height / 2 + 4 }, box.inner ? "−" : "+");
  for (const [text, x, chipWidth, isVariable] of box.chips ?? []) {
    add(element, "rect", { class: "chip", x, y: height - 22, width: chipWidth, height: 16, rx: isVariable ? 8 : 3 });
    add(element, "text", { class: "small", x: x + chipWidth / 2, y: height - 10 }, text);
  }
  (box.hidden ?? []).forEach((count, isBelow) => {
    if (count) add(element, "text", { class: "small left", x: 4, y: isBelow ? height + 11 : -3 }, `▾${count}`);
  });
}

function drawGroup(parent, group, origin) {
  for (const wire of group.wires) {
    add(parent, "path", { class: wire.control ? "control" : "", d: `M${wire.path[0]}C${wire.path.slice(1).join(" ")}` });
    if (wire.arrow) add(parent, "path", { class: "arrow", d: `M${wire.path.at(-1)}${data.rightwards ? "l-6,-3v6z" : "l-3,-6h6z"}` });
    if (wire.label) add(parent, "text", { class: "small left", x: wire.labelAt[0], y: wire.labelAt[1] + 3 }, wire.label);
  }
  for (const box of group.boxes) drawBox(parent, box, origin);
}

function aim() {
  byId("camera").setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
}

// The anchor stays where it is on screen.
function draw(anchor) {
  const before = places.get(anchor);
  const picture = arrange(data.root);
  places = new Map();
  byId("camera").replaceChildren();
  drawGroup(byId("camera"), picture, [0, 0]);
  if (before && places.has(anchor)) {
    camera.x += (before[0] - places.get(anchor)[0]) * camera.scale;
    camera.y += (before[1] - places.get(anchor)[1]) * camera.scale;
  }
  aim();
  return picture.size;
}

function fit(smallestScale) {
  const [width, height] = draw();
  const view = canvas.getBoundingClientRect();
  camera.scale = Math.max(Math.min(view.width / width, view.height / height, 1.15), smallestScale);
  camera.x = (view.width - width * camera.scale) / 2;
  camera.y = Math.max((view.height - height * camera.scale) / 2, 0);
  aim();
}

function linkTo(parent, op) {
  add(parent, "a", {}, data.ops[op][0]).onclick = () => goTo(op);
}

function describe(op) {
  const [path, type, , inputs, lines] = data.ops[op];
  const details = byId("details");
  details.replaceChildren();
  add(details, "h3", {}, path);
  for (const line of [type, ...lines]) add(details, "div", {}, line);
  if (inputs.length) add(details, "h3", {}, "Inputs");
  for (const input of inputs) linkTo(details, input);
}

function goTo(op) {
  selectedItem = data.ops[op][2];
  for (let item = data.parents[selectedItem]; item >= 0; item = data.parents[item]) openItems.add(item);
  draw();
  describe(op);
  if (!places.has(selectedItem)) return;
  const view = canvas.getBoundingClientRect();
  camera.scale = Math.max(camera.scale, 0.8);
  camera.x = view.width / 2 - places.get(selectedItem)[0] * camera.scale;
  camera.y = view.height / 2 - places.get(selectedItem)[1] * camera.scale;
  aim();
}

function search() {
  const query = byId("search").value.toLowerCase();
  const hits = [...data.ops.keys()].filter((op) => query && `${data.ops[op][0]} ${data.ops[op][1]}`.toLowerCase().includes(query));
  byId("hits").replaceChildren();
  if (query) add(byId("hits"), "h3", {}, `${hits.length} found`);
  for (const op of hits.slice(0, 15)) linkTo(byId("hits"), op);
  return hits;
}

let dragged = 0;
canvas.onpointerdown = () => { dragged = 0; };
canvas.onpointermove = (event) => {
  if (!event.buttons) return;
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  camera.x += event.movementX;
  camera.y += event.movementY;
  aim();
};
canvas.onclick = (event) => {
  const box = event.target.closest("[data-item]")?.box;
  if (!box || dragged > 5 || event.detail > 1) return;
  selectedItem = box.item;
  if (box.item in data.groups && !openItems.delete(box.item)) openItems.add(box.item);
  if ("op" in box) describe(box.op);
  draw(box.item);
};
canvas.onwheel = (event) => {
  event.preventDefault();
  const view = canvas.getBoundingClientRect();
  const factor = Math.min(Math.max(camera.scale * (event.deltaY < 0 ? 1.15 : 1 / 1.15), 0.005), 4) / camera.scale;
  camera.x += (event.clientX - view.left - camera.x) * (1 - factor);
  camera.y += (event.clientY - view.top - camera.y) * (1 - factor);
  camera.scale *= factor;
  aim();
};
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter" && search().length) goTo(search()[0]);
};
byId("fit").onclick = () => fit(0);
byId("open-all").onclick = () => {
  for (const item in data.groups) openItems.add(Number(item));
  fit(0.7);
};
byId("close-all").onclick = () => {
  openItems.clear();
  fit(0.7);
};

document.title = byId("title").textContent = data.title;
document.body.classList.toggle("dark", data.dark);
add(byId("details"), "p", {}, "Click a scope to open or close it, and an op for its details. Drag to pan, and scroll to zoom.");
for (const { name, rows } of data.history) {
  add(byId("history"), "h3", {}, name);
  for (const row of rows) {
    const card = add(byId("history"), "div", { class: "card" });
    for (const line of row) if (line) add(card, "div", {}, line);
  }
}
fit(0.7);
