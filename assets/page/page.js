// What the reader can do. Each action changes the state, and then shows it.

// A graph of up to so many ops has all its scopes opened for the replay, so that nothing moves as the ops appear.
const MOST_OPS_OPENED = 24;
let drawnGraph = null;

function render() {
  const moment = shownMoment();
  if (moments.length) showMoment();
  showOutput();
  showSource(moment?.at ?? (shownGraph() && opAt(state.op)?.at), moment?.skipped);
  if (!shownGraph()) return;
  const isOther = drawnGraph !== state.graph;
  drawnGraph = state.graph;
  drawPicture(marksOfMoment());
  showDetails();
  if (!isOther) return;
  byId("graphs").value = state.graph;
  for (const card of byId("history").querySelectorAll(".card")) card.classList.toggle("shown", card.dataset.graph === String(state.graph));
  showLegend();
  showHits();
  fit();
}

function commit(replacesAddress = false) {
  writeAddress(replacesAddress);
  render();
}

function showGraph(graph, at) {
  chooseGraph(graph);
  state.step = 0;
  drawnGraph = null;
  commit();
  showSource(at);
}

function goTo(item, op) {
  Object.assign(state, { item, op, step: 0 });
  for (const group of lineage(item).slice(1, -1)) state.open.add(group);
  commit();
  bringIntoView(item);
  canvas.scrollIntoView({ block: "nearest" });
}

function activate(box) {
  Object.assign(state, { item: box.item, op: box.op ?? -1 });
  const isGroup = box.item in shownGraph().groups;
  if (isGroup && !state.open.delete(box.item)) state.open.add(box.item);
  commit();
  // The middle of a wide scope's header, where its closed box goes, may be off the screen.
  if (isGroup) bringIntoView(box.item);
}

function setAllOpen(isOpen) {
  state.open = new Set(isOpen ? Object.keys(shownGraph().groups).map(Number) : []);
  state.open.delete(shownGraph().root);
}

function goToStep(wanted) {
  const wasReplaying = state.step > 0;
  state.step = Math.min(Math.max(wanted, 0), moments.length);
  const moment = shownMoment();
  if (moment && moment.graph in data.graphs && (moment.graph !== state.graph || !wasReplaying)) {
    chooseGraph(moment.graph);
    if (Object.keys(shownGraph().ops).length <= MOST_OPS_OPENED) setAllOpen(true);
    drawnGraph = null;
  }
  commit(wasReplaying);
  if (moment && moment.graph === state.graph) bringIntoView(opAt(moment.op)?.item);
}

function showAll() {
  drawnGraph = null;
  render();
  bringIntoView(state.item);
}

function listen() {
  listenOnCanvas(activate);
  byId("graphs").onchange = () => showGraph(Number(byId("graphs").value));
  byId("search").oninput = showHits;
  byId("search").onkeydown = (event) => {
    const [best] = event.key === "Enter" ? showHits() : [];
    if (best) goTo(best.item, best.op);
  };
  byId("fit").onclick = () => fit(0);
  byId("zoom-in").onclick = () => zoom(1.25);
  byId("zoom-out").onclick = () => zoom(0.8);
  for (const [id, isOpen] of [["open-all", true], ["close-all", false]]) {
    byId(id).onclick = () => {
      setAllOpen(isOpen);
      commit();
      fit();
    };
  }
  byId("previous").onclick = () => goToStep(state.step - 1);
  byId("next").onclick = () => goToStep(state.step + 1);
  byId("moment").oninput = () => goToStep(Number(byId("moment").value));
  document.onkeydown = (event) => {
    const direction = { PageDown: 1, PageUp: -1 }[event.key];
    if (!direction || !moments.length || document.body.classList.contains("waits")) return;
    event.preventDefault();
    goToStep(state.step + direction);
  };
}

function start() {
  document.title = byId("title").textContent = data.title;
  document.body.classList.toggle("dark", Boolean(data.dark));
  for (const [text, file] of data.neighbours ?? []) add(byId("neighbours"), "a", { href: file }, text);
  for (const [index, { name }] of Object.entries(data.graphs)) add(byId("graphs"), "option", { value: index }, name);
  const graphCount = byId("graphs").length;
  byId("graphs").hidden = graphCount < 2;
  byId("picture").hidden = document.querySelector("aside").hidden = graphCount === 0;
  byId("program").hidden = !data.sources && !data.extras && !data.output?.length;
  byId("program").classList.toggle("alone", graphCount === 0);
  byId("replay").hidden = !moments.length;
  byId("moment").max = moments.length;
  showHistory();
  listen();
  const reveal = showLesson(showAll);
  window.onpopstate = () => {
    if (location.hash) reveal?.();
    readAddress();
    showAll();
  };
  window.onpopstate();
}

start();
