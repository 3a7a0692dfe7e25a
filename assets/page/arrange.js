// Each group comes laid out with its children closed. Opening one stretches the rows and columns that it stands in,
// and its wires are joined to those around it.

// The axis along which the data flows, and an offset of that length along it.
const flow = data.rightwards ? 0 : 1;
const ahead = (point, length) => point.map((value, axis) => value + (axis === flow ? length : 0));
const plus = (point, offset) => [point[0] + offset[0], point[1] + offset[1]];
// A wire stops this far before its box, which leaves room for the arrow's tip.
const ARROW_GAP = 1;
// As in the window, a crowd of lines stops at a scope's frame.
const MOST_PORTS = 8;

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

// Where in an arranged group a line from or to the item ends, on the innermost box that can be seen. Null if the item
// is not inside.
function endOnBox(picture, item, isTarget) {
  const around = lineage(item);
  let origin = [0, 0];
  let box = null;
  for (let inner = picture; inner; inner = box.inner) {
    const next = inner.boxes.find((each) => around.includes(each.item));
    if (!next) break;
    box = next;
    origin = plus(origin, box.place);
  }
  return box && origin.map((value, axis) => value + (axis !== flow ? box.shown[axis] / 2 : isTarget ? -ARROW_GAP : box.shown[axis]));
}

// For each of the wire's links, where its end moves to if that is at an opened box: the port of the wire that goes on
// inside, or else the box that it is meant for.
function innerEnds(wire, box, isTarget) {
  if (!box?.inner) return wire.links.map(() => null);
  const ports = isTarget ? box.inner.entries : box.inner.exits;
  const ends = wire.links.map((link) => {
    const port = ports.get(`${link} ${wire.control}`);
    const point = port ?? endOnBox(box.inner, link[Number(isTarget)], isTarget);
    return point && { point: plus(point, box.place), isPort: Boolean(port) };
  });
  const direct = new Set(ends.filter((end) => end && !end.isPort).map((end) => String(end.point)));
  return direct.size > MOST_PORTS ? ends.map((end) => (end?.isPort ? end : null)) : ends;
}

// One copy of the wire for each pair of ends that its links have.
function joined(wire, source, target) {
  const [starts, ends] = [innerEnds(wire, source, false), innerEnds(wire, target, true)];
  const copies = new Map();
  wire.links.forEach((link, index) => {
    const [start, end] = [starts[index], ends[index]];
    const key = `${start?.point} ${end?.point}`;
    if (!copies.has(key)) {
      const path = [...wire.path];
      if (start) path.splice(0, 2, start.point, ahead(start.point, 14));
      if (end) path.splice(-2, 2, ahead(end.point, -14), end.point);
      copies.set(key, { ...wire, path, links: [], arrow: wire.arrow && !end?.isPort, label: copies.size ? "" : wire.label });
    }
    copies.get(key).links.push(link);
  });
  return [...copies.values()];
}

function arrange(item) {
  const { groups } = shownGraph();
  const group = groups[item];
  const boxes = group.boxes.map((box) => ({ ...box, inner: state.open.has(box.item) && box.item in groups ? arrange(box.item) : null }));
  const maps = [stretch(boxes, 0), stretch(boxes, 1)];
  const moved = (point) => [maps[0](point[0]), maps[1](point[1])];
  for (const box of boxes) {
    box.shown = box.inner ? box.inner.size : box.size;
    box.place = [0, 1].map((axis) => maps[axis](box.at[axis] + box.size[axis] / 2) - box.shown[axis] / 2);
  }
  const byItem = new Map(boxes.map((box) => [box.item, box]));
  // A wire's end stays on its box, which has kept its size in a row that may have grown.
  const attached = (point, box) =>
    box ? [0, 1].map((axis) => box.place[axis] + (point[axis] - box.at[axis]) * box.shown[axis] / box.size[axis]) : moved(point);
  const picture = { size: moved(group.size), boxes, wires: [], entries: new Map(), exits: new Map() };
  for (const wire of group.wires) {
    const [source, target] = [byItem.get(wire.from), byItem.get(wire.to)];
    const path = [attached(wire.path[0], source), ...wire.path.slice(1, -1).map(moved), attached(wire.path.at(-1), target)];
    for (const link of wire.links) {
      if (wire.from < 0) picture.entries.set(`${link} ${wire.control}`, path[0]);
      if (wire.to < 0) picture.exits.set(`${link} ${wire.control}`, path.at(-1));
    }
    for (const copy of joined({ ...wire, path }, source, target)) {
      if (copy.label) {
        // A label keeps its distance from the nearest point of its wire.
        const distances = wire.path.map((point) => Math.hypot(point[0] - wire.labelAt[0], point[1] - wire.labelAt[1]));
        const nearest = distances.indexOf(Math.min(...distances));
        copy.labelAt = wire.labelAt.map((value, axis) => value + copy.path[nearest][axis] - wire.path[nearest][axis]);
      }
      picture.wires.push(copy);
    }
  }
  return picture;
}
