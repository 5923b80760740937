// Trying other weights on one item. Nothing changes until they are put into the settings.
import { post, site } from "./api.js";
import { scoreBar, SIGNALS, swatch } from "./charts.js";
import { badge, fill, h, itemLink, latest, note, toast } from "./dom.js";

// By context, so that the same weights can be tried on one item after another.
const tried = new Map();

function movement(before, place) {
  if (before < 0) return badge("New", "good");
  if (before === place) return null;
  return before > place ? badge(`Up ${before - place}`, "good") : badge(`Down ${place - before}`, "warning");
}

export async function weightsCard({ id }) {
  const { context } = site;
  const current = site.settings.contexts[context].weights;
  const total = Object.values(current).reduce((sum, weight) => sum + weight);
  const initial = () =>
    Object.fromEntries(Object.keys(SIGNALS).map((s) => [s, +((current[s] ?? 0) / total).toFixed(4)]));
  const weights = tried.get(context) ?? initial();
  tried.set(context, weights);
  const order = (await post("preview", { id, context, weights: current })).items.map((entry) => entry.id);

  const list = h("ol", { class: "rows" });
  const settings = h("pre", { tabindex: 0 });
  const show = latest(list, async () => {
    const { items } = await post("preview", { id, context, weights });
    return items.map((entry, place) => {
      const title = h("p", {}, itemLink(entry), movement(order.indexOf(entry.id), place));
      const score = h("span", { class: "score" }, entry.score.toFixed(3));
      return h("li", {}, h("div", {}, title, scoreBar(entry.parts, items[0].score)), score);
    });
  });
  const update = () => {
    const pairs = Object.entries(weights).filter(([, weight]) => weight > 0);
    fill(
      settings,
      `[contexts.${context}]\nweights = { ${pairs.map((pair) => pair.join(" = ")).join(", ")} }`,
    );
    show();
  };
  const slider = (signal) => {
    const shown = h("output", {}, weights[signal].toFixed(3));
    const oninput = ({ target }) => {
      weights[signal] = target.valueAsNumber;
      fill(shown, weights[signal].toFixed(3));
      update();
    };
    const range = {
      type: "range",
      min: 0,
      max: 1,
      step: 0.005,
      value: weights[signal],
      "aria-label": SIGNALS[signal],
    };
    return h(
      "label",
      {},
      h("span", {}, swatch(signal), SIGNALS[signal]),
      h("input", { ...range, oninput }),
      shown,
    );
  };
  const copy = async () => {
    getSelection().selectAllChildren(settings);
    // Without TLS a browser has no clipboard for us.
    const copied = await navigator.clipboard?.writeText(settings.textContent).then(
      () => true,
      () => false,
    );
    toast(
      copied ? "Copied. Put it in seealso.toml and restart." : "It is selected; copy it with your keyboard.",
    );
  };
  const reset = () => {
    tried.delete(context);
    dispatchEvent(new Event("redraw"));
  };
  update();
  return h(
    "section",
    { class: "card", "aria-label": "Try weights" },
    note("Readers see none of this. Pins are left out, and the weights stay as you go to other items."),
    h("div", { class: "sliders" }, Object.keys(SIGNALS).map(slider)),
    settings,
    h(
      "div",
      { class: "controls" },
      h("button", { onclick: copy }, "Copy as settings"),
      h("button", { onclick: reset }, "Reset"),
    ),
    list,
  );
}
