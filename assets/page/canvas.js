// Draws the arranged graph, and moves the camera over it.

const canvas = byId("canvas");
const camera = { x: 0, y: 0, scale: 1 };
const HEADER_HEIGHT = 28;
// The drawn boxes by their items, each with its element and its corner.
let drawn = new Map();
let pictureSize = [1, 1];

function drawClosedBox(element, box, isGroup) {
  const [width, height] = box.shown;
  const colours = { width, height, stroke: box.hue, fill: box.hue, "fill-opacity": isGroup ? 0.1 : 0.18 };
  if (box.terminal) {
    add(element, "rect", { ...colours, rx: height / 2 });
    add(add(element, "text", { x: width / 2, y: height / 2 + 4 }, box.title), "tspan", { class: "small", dx: 7 }, box.subtitle);
    return;
  }
  add(element, "rect", { ...colours, rx: isGroup ? 9 : 6 });
  const x = width / 2 - (isGroup ? 8 : 0);
  add(element, "text", { x, y: isGroup ? 21 : 18 }, box.title);
  add(element, "text", { class: "small", x, y: isGroup ? 36 : 33 }, box.subtitle);
  if (box.detail) add(element, "text", { class: "small", x, y: isGroup ? 51 : 47 }, box.detail);
  for (const [text, left, chipWidth, isVariable] of box.chips ?? []) {
    add(element, "rect", { class: "chip", x: left, y: height - 22, width: chipWidth, height: 16, rx: isVariable ? 8 : 3 });
    add(element, "text", { class: "small", x: left + chipWidth / 2, y: height - 10 }, text);
  }
}

function drawBox(parent, box, origin, marks) {
  const [width, height] = box.shown;
  const isGroup = box.item in shownGraph().groups;
  const element = add(parent, "g", {
    transform: `translate(${box.place})`, "data-item": box.item, "data-title": box.title,
    tabindex: 0, role: box.inner ? "group" : "button", "aria-label": `${box.title}, ${box.subtitle}`,
    ...(isGroup && { "aria-expanded": Boolean(box.inner) }),
  });
  const corner = plus(origin, box.place);
  drawn.set(box.item, { box, element, corner });
  element.classList.toggle("selected", box.item === state.item);
  element.classList.toggle("current", box.item === marks.current);
  if (marks.present && !marks.present.has(box.item)) element.classList.add(marks.otherwise);
  if (box.inner) {
    add(element, "rect", { class: "frame", width, height, rx: 9 });
    add(element, "rect", { class: "header", width, height: HEADER_HEIGHT });
    drawGroup(element, box.inner, corner, marks);
    add(element, "text", { class: "left", x: 10, y: 19 }, box.title);
  } else {
    drawClosedBox(element, box, isGroup);
    if (marks.values?.[box.op]) add(element, "text", { class: "value", x: width / 2 - 6, y: height + 15 }, marks.values[box.op]);
  }
  if (box.plumbing) add(element, "text", { class: "small left", x: width - 20, y: height + 11 }, `○${box.plumbing}`);
  if (isGroup) add(element, "text", { x: width - 13, y: box.inner ? 19 : height / 2 + 4 }, box.inner ? "−" : "+");
  (box.hidden ?? []).forEach((count, isBelow) => {
    if (count) add(element, "text", { class: "small left", x: 4, y: isBelow ? height + 11 : -3 }, `▾${count}`);
  });
}

function drawGroup(parent, group, origin, marks) {
  // Tab follows the order of the elements, so that is made the order of the flow.
  for (const box of [...group.boxes].sort((a, b) => a.place[flow] - b.place[flow])) drawBox(parent, box, origin, marks);
  for (const wire of group.wires) {
    if (marks.otherwise === "absent" && !wire.links.some((link) => link.every((item) => marks.present.has(item)))) continue;
    add(parent, "path", { class: wire.control ? "wire control" : "wire", d: `M${wire.path[0]}C${wire.path.slice(1).join(" ")}` });
    if (wire.arrow) add(parent, "path", { class: "arrow", d: `M${wire.path.at(-1)}${data.rightwards ? "l-6,-3v6z" : "l-3,-6h6z"}` });
    if (wire.label) add(parent, "text", { class: "small left", x: wire.labelAt[0], y: wire.labelAt[1] + 3 }, wire.label);
  }
}

function aim() {
  byId("camera").setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
}

const headOf = ({ box, corner }) => [corner[0] + box.shown[0] / 2, corner[1] + HEADER_HEIGHT / 2];

// The selected box stays where it is on screen, and keeps the keyboard if a box had it.
function drawPicture(marks) {
  const before = drawn.get(state.item);
  const hadFocus = byId("camera").contains(document.activeElement);
  const picture = arrange(shownGraph().root);
  pictureSize = picture.size;
  drawn = new Map();
  drawGroup(emptied("camera"), picture, [0, 0], marks);
  const after = drawn.get(state.item);
  if (before && after) {
    camera.x += (headOf(before)[0] - headOf(after)[0]) * camera.scale;
    camera.y += (headOf(before)[1] - headOf(after)[1]) * camera.scale;
  }
  aim();
  if (hadFocus) after?.element.focus({ preventScroll: true });
}

// A picture that would be too small to read starts at its first box.
function fit(smallestScale = 0.7) {
  const view = canvas.getBoundingClientRect();
  const whole = Math.min(view.width / pictureSize[0], view.height / pictureSize[1], 1.15);
  camera.scale = Math.max(whole, whole > 0.5 ? 0 : smallestScale, 0.001);
  camera.x = (view.width - pictureSize[0] * camera.scale) / 2;
  camera.y = (view.height - pictureSize[1] * camera.scale) / 2;
  if (camera.scale > whole) {
    camera[flow ? "y" : "x"] = Math.max(camera[flow ? "y" : "x"], 0);
    bringIntoView([...drawn.values()].find(({ box }) => !box.inner)?.box.item);
  }
  aim();
}

function bringIntoView(item) {
  if (!drawn.has(item)) return;
  const view = canvas.getBoundingClientRect();
  const head = headOf(drawn.get(item));
  const [x, y] = [camera.x + head[0] * camera.scale, camera.y + head[1] * camera.scale];
  if (camera.scale >= 0.5 && x > 20 && x < view.width - 20 && y > 5 && y < view.height - 30) return;
  camera.scale = Math.max(camera.scale, 0.8);
  camera.x = view.width / 2 - head[0] * camera.scale;
  camera.y = view.height / 2 - head[1] * camera.scale;
  aim();
}

// Around a point of the screen, or else the canvas's middle.
function zoom(wanted, around) {
  const view = canvas.getBoundingClientRect();
  const [x, y] = around ? [around[0] - view.left, around[1] - view.top] : [view.width / 2, view.height / 2];
  const factor = Math.min(Math.max(camera.scale * wanted, 0.005), 4) / camera.scale;
  camera.x += (x - camera.x) * (1 - factor);
  camera.y += (y - camera.y) * (1 - factor);
  camera.scale *= factor;
  aim();
}

function pan(x, y) {
  camera.x += x;
  camera.y += y;
  aim();
}

// `activate` gets the box that was clicked, or entered from the keyboard.
function listenOnCanvas(activate) {
  const pointers = new Map();
  let dragged = 0;
  const boxAt = (event) => drawn.get(Number(event.target.closest("[data-item]")?.dataset.item))?.box;
  canvas.onpointerdown = (event) => {
    if (event.isPrimary) pointers.clear();
    dragged = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
  };
  window.onpointerup = window.onpointercancel = (event) => pointers.delete(event.pointerId);
  window.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), [event.clientX, event.clientY]];
    if (!before) return;
    const other = [...pointers.values()].find((point) => point !== before);
    pointers.set(event.pointerId, now);
    dragged += Math.hypot(now[0] - before[0], now[1] - before[1]);
    if (!other) return pan(now[0] - before[0], now[1] - before[1]);
    const spread = (point) => Math.max(Math.hypot(point[0] - other[0], point[1] - other[1]), 1);
    zoom(spread(now) / spread(before), other);
  };
  canvas.onclick = (event) => {
    if (boxAt(event) && dragged <= 8 && event.detail <= 1) activate(boxAt(event));
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, [event.clientX, event.clientY]);
  };
  canvas.onkeydown = (event) => {
    const enter = () => boxAt(event) && activate(boxAt(event));
    const action = {
      Enter: enter, " ": enter, "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8),
      ArrowLeft: () => pan(60, 0), ArrowRight: () => pan(-60, 0), ArrowUp: () => pan(0, 60), ArrowDown: () => pan(0, -60),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  // A listener on an SVG element would make it a stop for Tab.
  document.addEventListener("focusin", (event) => {
    if (event.target.matches("[data-item]:focus-visible")) bringIntoView(boxAt(event).item);
  });
}
