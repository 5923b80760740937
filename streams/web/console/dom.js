// Building pages. Text only ever becomes text nodes, so no title can bring markup along.
import { DEFAULT_CONTEXT, site } from "./api.js";
import { placeIn } from "./focus.js";

export function h(name, attributes = {}, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) made.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(made.style, value);
    else if (value !== false && value != null) made.setAttribute(key, value === true ? "" : value);
  }
  return fill(made, children);
}

// On a part that is on the page, it keeps the focus and what was unfolded.
export function fill(parent, ...children) {
  const restore = parent.isConnected && placeIn(parent);
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  if (restore) restore();
  return parent;
}

export const count = (value) => value?.toLocaleString("en") ?? "–";
export const percent = (value) => (value == null ? "–" : `${(100 * value).toFixed(1)}%`);
export const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const without = (list, entry) => list.filter((other) => other !== entry);

// An article's day is the site's, wherever the editor is.
export function day(time, timeZone = site.settings?.timezone) {
  try {
    return new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone });
  } catch {
    return time.slice(0, 10); // the browser does not know the zone
  }
}

// Every link stays in the context, unless its query names another.
export function route(page, query) {
  const { context = site.context, ...rest } = query ?? {};
  const given = Object.entries({ ...rest, context: context === DEFAULT_CONTEXT ? null : context });
  const search = String(new URLSearchParams(given.filter(([, value]) => value != null)));
  return `#${page}${search && "?"}${search}`;
}

export const itemLink = ({ id, title }) => h("a", { href: route("item", { id }), dir: "auto" }, title || id);
export const note = (...text) => h("p", { class: "note" }, text);
export const problem = (text) => h("p", { class: "problem", role: "alert" }, text);
export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);

export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

export const figure = (label, value, detail) =>
  h(
    "div",
    { class: "figure" },
    h("span", {}, label),
    h("strong", {}, value),
    detail && h("small", {}, detail),
  );

export function tabs(label, choices, current, link) {
  const tab = ([value, text]) =>
    h("a", { href: link(value), "aria-current": value === current && "true" }, text);
  return h("nav", { class: "tabs", "aria-label": label }, Object.entries(choices).map(tab));
}

// Columns are [heading, cell from a row]; a heading that starts with "#" is one of numbers.
export function table(columns, rows, empty = "Nothing yet.") {
  if (!rows.length) return note(empty);
  const kind = (heading) => ({ class: heading.startsWith("#") && "number" });
  const head = columns.map(([heading]) =>
    h("th", { scope: "col", ...kind(heading) }, heading.replace("#", "")),
  );
  const line = (row) =>
    h(
      "tr",
      {},
      columns.map(([heading, cell]) => h("td", kind(heading), cell(row))),
    );
  const whole = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line)));
  return h("div", { class: "scroll" }, whole);
}

let toastTimer;
export function toast(text, failed = false) {
  const box = fill(document.getElementById("toast"), text);
  box.className = failed ? "failed" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(box), failed ? 8000 : 2500);
}

const pageName = () => location.hash.split("?")[0];

// Runs an action, tells its outcome, and returns whether it worked. No action waits for another.
export async function act(action, done) {
  const page = pageName();
  try {
    const outcome = await action();
    toast(done ?? outcome);
  } catch (error) {
    // A key that has ended gets the sign-in page, which says why.
    toast(error.status === 401 ? "That was not saved." : error.message, true);
    return false;
  }
  const drawings = [];
  if (page === pageName()) dispatchEvent(new CustomEvent("redraw", { detail: drawings }));
  await Promise.all(drawings);
  return true;
}

// It takes no further click until its action is over, and then fires "done".
export function button(text, action, done, attributes = {}) {
  const onclick = async ({ currentTarget: pressed }) => {
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    await act(action, done);
    pressed.ariaBusy = null;
    pressed.dispatchEvent(new Event("done"));
  };
  return h("button", { type: "button", onclick, ...attributes }, text);
}

export function form(label, buttonText, submit, attributes = {}) {
  const input = h("input", { "aria-label": label, placeholder: label, required: true, ...attributes });
  const onsubmit = (event) => {
    event.preventDefault();
    submit(input.value);
  };
  return h("form", { class: "inline", onsubmit }, input, h("button", {}, buttonText));
}

// Shows what `load` makes of the latest value, however the answers overtake each other.
export function latest(target, load) {
  let turn = 0;
  return async (value, wait = 150) => {
    const own = ++turn;
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (own !== turn) return;
    const content = await load(value).catch((error) => note(error.message));
    if (own === turn) fill(target, content);
  };
}
