import { h } from "./dom.js";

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
