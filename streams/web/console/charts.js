import { count, day, h, percent } from "./dom.js";

export const SIGNALS = {
  keywords: "Words",
  title: "Title",
  links: "Links",
  semantic: "Meaning",
  labels: "Labels",
  categories: "Categories",
  collections: "Collections",
  date: "Date",
  length: "Length",
  type: "Type",
  language: "Language",
  mime: "Format",
};

export const swatch = (signal) => h("i", { class: `swatch ${signal}` });

export const legend = (signals) =>
  h(
    "p",
    { class: "legend" },
    signals.map((signal) => h("span", {}, swatch(signal), SIGNALS[signal])),
  );

// One score, split into what each signal adds. `longest` fills the width.
export function scoreBar(parts, longest) {
  const present = Object.keys(SIGNALS).filter((signal) => parts[signal] > 0);
  const say = (signal) => `${SIGNALS[signal]} ${parts[signal].toFixed(3)}`;
  const width = (signal) => ({ width: `${(100 * parts[signal]) / longest}%` });
  const pieces = present.map((signal) => h("i", { class: signal, title: say(signal), style: width(signal) }));
  return h(
    "span",
    { class: "bar", role: "img", "aria-label": present.map(say).join(", ") || "Nothing shared" },
    pieces,
  );
}

// Rows are [label, value, the text beside the bar].
export function bars(rows) {
  const longest = Math.max(...rows.map(([, value]) => value)) || 1;
  const line = ([label, value, text]) => [
    h("dt", { dir: "auto" }, label),
    h("dd", {}, h("span", { class: "bar" }, h("i", { style: { width: `${(100 * value) / longest}%` } }))),
    h("dd", { class: "number" }, text),
  ];
  return h("dl", { class: "bars" }, rows.map(line));
}

// A column for each day's visits, with those that went on in a darker part.
export function dayColumns(days) {
  const DAY = 86400000;
  const byTime = new Map(days.map((entry) => [Date.parse(entry.day), entry]));
  const last = Date.parse(days.at(-1).day);
  const first = Math.max(Date.parse(days[0].day), last - 89 * DAY);
  const most = Math.max(...days.map((entry) => entry.visits));
  const name = (time) => day(`${new Date(time).toISOString().slice(0, 10)}T12:00`);
  const columns = [];
  for (let time = first; time <= last; time += DAY) {
    const { visits = 0, went_on = 0, rate } = byTime.get(time) ?? {};
    const inner = h("b", { style: { height: percent(rate ?? 0) } });
    const title = `${name(time)}: ${count(went_on)} of ${count(visits)} visits went on`;
    columns.push(h("i", { title, style: { height: percent(visits / most) } }, inner));
  }
  const label = `Visits on each day from ${name(first)} to ${name(last)}, ${count(most)} at most`;
  return [
    h("p", { class: "axis" }, h("span", {}, `Visits, up to ${count(most)}`)),
    h("div", { class: "columns", role: "img", "aria-label": label }, columns),
    h("p", { class: "axis" }, h("span", {}, name(first)), h("span", {}, name(last))),
  ];
}
