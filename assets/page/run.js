// The recorded program: its lesson, source and output, and the moments of its replay.

const PHASES = ["python", "trace time", "run time"];
const TONES = ["", "trace-time", "run-time", "error"];
let shownSource = -1;

// `at` is a source's index and a line, which is 0 if none is meant.
function showSource([source, line] = [0, 0], skipped = [0, 0]) {
  if (!data.sources) return;
  const wanted = line ? source : Math.max(shownSource, 0);
  if (shownSource !== wanted) {
    shownSource = wanted;
    const { name, text, numbers } = data.sources[wanted];
    add(emptied("source"), "h2", {}, name);
    const listing = add(byId("source"), "div", { class: "code listing", tabindex: 0 });
    text.trimEnd().split("\n").forEach((row, index) => add(listing, "div", { "data-line": numbers?.[index] ?? index + 1 }, row));
  }
  for (const row of byId("source").lastChild.children) {
    const number = Number(row.dataset.line);
    row.className = number === line ? "lit" : number >= skipped[0] && number < skipped[1] ? "skipped" : "";
    // On a phone that would scroll the whole page away from the picture.
    if (number === line && byId("program").scrollHeight > byId("program").clientHeight) row.scrollIntoView({ block: "nearest" });
  }
}

function showOutput() {
  if (!data.output) return;
  const panel = emptied("output");
  add(panel, "h2", {}, "Output");
  for (const [text, phase, index] of data.output) {
    if (state.step && index >= shownMoment().printed) break;
    add(panel, "div", { class: `code printed ${TONES[phase]}`, "data-phase": PHASES[phase] }, text);
  }
  if (data.error && !state.step) add(panel, "div", { class: "code printed error", "data-phase": "error" }, data.error);
  if (panel.children.length === 1) add(panel, "div", { class: "muted" }, state.step ? "Nothing yet." : "Nothing was printed.");
}

function showMoment() {
  const moment = shownMoment();
  byId("moment").value = state.step;
  byId("position").textContent = `${state.step} of ${moments.length}`;
  byId("previous").disabled = state.step === 0;
  byId("next").disabled = state.step === moments.length;
  const [caption, panel] = [emptied("caption"), emptied("state")];
  if (!moment) return caption.append("Press Next to follow the program: what Python does once, and what the graph does on every call.");
  add(caption, "b", { class: TONES[moment.tone] }, `${moment.heading} `);
  caption.append(moment.text);
  if (moment.key) add(panel, "h2", {}, "The key");
  if (moment.key) add(panel, "div", { class: "code" }, moment.key);
  if (moment.function) add(panel, "h2", {}, `In the cache of ${moment.function}`);
  if (moment.function && !moment.cache.length) add(panel, "div", { class: "muted" }, "Nothing yet");
  for (const [key, fits] of moment.cache) add(panel, "div", { class: fits ? "code good" : "code muted" }, (moment.key && (fits ? "✓ " : "✗ ")) + key);
  for (const cause of moment.causes) add(panel, "div", { class: "trace-time" }, cause);
  if (moment.variables.length) add(panel, "h2", {}, "Python's variables");
  for (const [name, value, earlier] of moment.variables) {
    add(panel, "div", { class: earlier ? "code trace-time" : "code" }, `${name} = ${value}${earlier && `\n  was ${earlier}`}`);
  }
  if (moment.note) add(panel, "p", { class: "muted" }, moment.note);
}

// Which boxes exist or have run at this moment, how the others look, and what to write on them.
function marksOfMoment() {
  const moment = shownMoment();
  if (!moment || (moment.graph >= 0 && (moment.graph !== state.graph || (moment.made < 0 && !moment.values)))) return {};
  const { ops, births } = shownGraph();
  const isPresent = (op) => (moment.values ? op in moment.values : moment.graph >= 0 && births[op] < moment.made);
  const { boxes } = indexOfGraph();
  const own = Object.keys(ops).filter((op) => isPresent(op) && boxes.get(opAt(op).item)?.op === Number(op));
  const present = new Set(own.flatMap((op) => lineage(opAt(op).item)));
  return { present, otherwise: moment.values ? "not-run" : "absent", values: moment.values, current: opAt(moment.op)?.item };
}

function addQuestion(panel, { question, choices }) {
  const form = add(panel, "form");
  add(form, "h2", {}, "Predict, then run");
  add(form, "p", {}, question);
  for (const choice of choices) {
    const label = add(form, "label");
    add(label, "input", { type: "radio", name: "prediction", value: choice });
    label.append(` ${choice}`);
  }
  if (!choices.length) add(form, "input", { name: "prediction", "aria-label": "Your prediction", placeholder: "Your prediction" });
  return form;
}

function addAnswer(panel, { right, answer, exercise, hints }, prediction) {
  // Typed words cannot be marked, so the learner compares them.
  const [mark, tone] = !right ? ["", ""] : prediction === right ? ["✓ ", "good"] : ["✗ ", "trace-time"];
  if (prediction) add(panel, "p", { id: "verdict", class: tone }, `${mark}You predicted: ${prediction}`);
  const addFolded = (summary, text) => {
    const folded = add(panel, "details");
    add(folded, "summary", {}, summary);
    add(folded, "p", {}, text);
  };
  if (answer) prediction ? add(panel, "p", { class: "run-time" }, answer) : addFolded("The answer", answer);
  if (exercise) add(panel, "h2", {}, "Exercise");
  if (exercise) add(panel, "p", {}, exercise);
  hints.forEach((hint, index) => addFolded(`Hint ${index + 1}`, hint));
}

// Returns a function that shows the run, which a lesson's page keeps back until it is asked for.
function showLesson(onRun) {
  const panel = byId("after-source");
  const addExtras = () => (data.extras ?? []).forEach(([text, file]) => add(panel, "a", { class: "extra", href: file }, text));
  if (!data.lesson) return addExtras();
  data.lesson.steps.forEach((step, index) => add(byId("lesson"), "p", {}, `${index + 1}. ${step}`));
  const form = data.lesson.question ? addQuestion(panel, data.lesson) : add(panel, "form");
  const button = add(add(form, "p"), "button", { id: "run" }, "Show the run");
  document.body.classList.add("waits");
  const reveal = () => {
    if (!button.isConnected) return;
    const prediction = new FormData(form).get("prediction");
    for (const part of form.querySelectorAll("label, input, button")) part.remove();
    document.body.classList.remove("waits");
    // The output belongs right below the code that printed it.
    panel.before(byId("output"));
    addAnswer(panel, data.lesson, prediction);
    addExtras();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    reveal();
    onRun();
  };
  return reveal;
}
