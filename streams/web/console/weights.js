// Trying other weights on one item. Nothing changes until they are put into the settings.
import { get, post, site } from "./api.js";
import { scoreBar, SIGNALS, swatch } from "./charts.js";
import { copy } from "./clipboard.js";
import { badge, fill, h, itemLink, latest, note, percent, problem } from "./dom.js";

// By context, so that the same weights can be tried on one item after another.
const tried = new Map();

const sumOf = (weights) => Object.values(weights).reduce((sum, weight) => sum + weight, 0);

function movement(before, place) {
  if (before < 0) return badge("New", "good");
  if (before === place) return null;
  return before > place ? badge(`Up ${before - place}`, "good") : badge(`Down ${place - before}`, "warning");
}

function previewList(item, entries, served) {
  const longest = Math.max(...entries.map((entry) => entry.score)) || 1;
  const row = (entry, place) => {
    const mark = item.pinned.includes(entry.id) ? badge("Pinned") : movement(served.indexOf(entry.id), place);
    const score = h("span", { class: "score" }, entry.score.toFixed(3));
    return h("li", {}, h("div", {}, h("p", {}, itemLink(entry), mark), scoreBar(entry.parts, longest)), score);
  };
  return entries.length ? h("ol", { class: "rows" }, entries.map(row)) : note("The list would be empty.");
}

function instructions(context, split) {
  const steps = [
    [
      "In the settings file, delete all that sets this context: the section ",
      h("code", {}, `[contexts.${context}]`),
      " and every section that starts with ",
      h("code", {}, `[contexts.${context}.`),
      " as well, wherever they stand. There may be none.",
    ],
    "Paste the text below at the end of the file. It has all that the context has now, with these weights.",
    "Restart the server.",
  ];
  return [
    h("h3", {}, "To use these weights"),
    h(
      "ol",
      { class: "steps" },
      steps.map((step) => h("li", {}, step)),
    ),
    split?.contexts.includes(context) &&
      note(
        `This context is one arm of the split “${split.name}”, and the other keeps its own weights. `,
        "Give the split a new name too, or its report will mix the old weights with the new.",
      ),
  ];
}

// A slider's whole length is the sum of the weights in force. Those that are not moved stay exactly as they are.
function sliders(weights, length, changed) {
  const signals = Object.keys(SIGNALS);
  const inputs = signals.map((signal) => {
    const oninput = ({ target }) => {
      weights[signal] = Number((target.valueAsNumber * length).toPrecision(6));
      changed();
    };
    return h("input", { type: "range", min: 0, max: 1, step: 0.005, "aria-label": SIGNALS[signal], oninput });
  });
  const shares = signals.map(() => h("span", { class: "number" }));
  const label = (signal, n) => h("label", {}, h("span", {}, swatch(signal), SIGNALS[signal]), inputs[n], shares[n]);
  const show = () =>
    signals.forEach((signal, n) => {
      const share = percent((weights[signal] ?? 0) / (sumOf(weights) || 1));
      inputs[n].value = (weights[signal] ?? 0) / length;
      inputs[n].ariaValueText = shares[n].textContent = share;
    });
  return { element: h("div", { class: "sliders" }, signals.map(label)), show };
}

export async function weightsCard(item) {
  const { context } = site;
  const { contexts, split } = await get("settings"); // the last of the steps is a restart with other weights
  const current = contexts[context].weights;
  if (!tried.has(context)) tried.set(context, { ...current });
  const weights = tried.get(context);
  const served = (await get("similar", { id: item.id, context })).items.map((entry) => entry.id);

  const outcome = h("div");
  let known = {}; // so that a copy can follow its click at once, as Safari demands
  const preview = async () => {
    if (!sumOf(weights)) throw new Error("Give at least one signal a weight above 0.");
    const asked = JSON.stringify(weights);
    if (asked !== known.asked) known = { asked, answer: await post("preview", { id: item.id, context, weights }) };
    return known.answer;
  };
  const content = () =>
    preview().then(
      ({ items, settings }) => [previewList(item, items, served), instructions(context, split), h("pre", {}, settings)],
      (error) => problem(error.message),
    );
  const show = latest(outcome, content);
  const update = () => {
    controls.show();
    copyButton.ariaDisabled = sumOf(weights) ? null : "true";
    show();
  };
  // Not the text on the page, which may be one move of a slider behind.
  const copySettings = () =>
    preview().then(
      ({ settings }) => copy(settings, `Copied. It replaces [contexts.${context}] and its sub-tables: see the steps.`),
      (error) => fill(outcome, problem(error.message)),
    );
  const reset = () => {
    for (const signal of Object.keys(weights)) delete weights[signal];
    Object.assign(weights, current);
    update();
  };
  const controls = sliders(weights, sumOf(current), update);
  const copyButton = h("button", { type: "button", onclick: copySettings }, "Copy as settings");
  update();
  return h(
    "section",
    { class: "card weights", "aria-label": "Try weights" },
    note(
      "This is the list that these weights would serve, with the picks and rules. Readers see none of it. ",
      "Each figure is a signal's share of all the weights, which stay as you go to other items.",
    ),
    controls.element,
    h("div", { class: "controls" }, copyButton, h("button", { type: "button", onclick: reset }, "Reset")),
    outcome,
  );
}
