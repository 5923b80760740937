// One of an item's lists, with each score split into its signals.
import { get, site } from "./api.js";
import { legend, scoreBar, SIGNALS, swatch } from "./charts.js";
import { badge, count, h, itemLink, note, table } from "./dom.js";
import { LISTS } from "./lists.js";
import { blockButton, hasList, pinButton } from "./picks.js";

// By the `by` of a request.
export const NAMES = { content: LISTS.similar, tags: LISTS.tags, readers: LISTS.readers, blend: LISTS.blend };
const TAKE_PINS = ["content", "blend"];
const EMPTY = {
  content: "No other item in this context and language has anything in common with it.",
  tags: "No other item has its first tag.",
  readers: "Its readers have not read anything else yet.",
  blend: "No other item has anything in common with it, or three of its readers.",
};

const fixed = (value) => value.toFixed(3);
const signalsOf = (why) => Object.keys(SIGNALS).filter((signal) => why.signals[signal].contribution > 0);

// The numbers are those of `seealso explain`, and the last line leads from them to the score.
function reasons(why, blend, longest) {
  const signals = signalsOf(why);
  const parts = Object.fromEntries(signals.map((signal) => [signal, why.signals[signal].contribution]));
  const columns = [
    ["Signal", (signal) => [swatch(signal), SIGNALS[signal]]],
    ["#Adds", (signal) => fixed(parts[signal])],
    ["In common", (signal) => why.signals[signal].shared.join(", ")],
  ];
  const bar = scoreBar(parts, longest / why.boost);
  const sum = [
    `Similarity ${fixed(why.similarity)} × ${+why.boost.toFixed(3)} for its type and the context's boosts`,
    ` = ${fixed(why.score)}.`,
  ];
  if (blend?.readers_part) {
    const width = `${(100 * blend.readers_part) / longest}%`;
    bar.append(h("i", { class: "readers", style: { width } }));
    bar.ariaLabel += `, Readers ${fixed(blend.readers_part)}`;
    sum.push(` ${count(blend.readers)} readers of both add ${fixed(blend.readers_part)}`);
    sum.push(`, which makes ${fixed(blend.score)}.`);
  }
  const words = why.signals.keywords.shared.slice(0, 5).join(", ");
  const summary = h("summary", { "data-key": "why" }, bar, h("small", { dir: "auto" }, words || "Why?"));
  return h("details", {}, summary, table(columns, signals, "They have nothing in common."), note(sum));
}

function introduction(item, by) {
  if (TAKE_PINS.includes(by)) return null;
  const tags =
    by === "tags" && item.leading_tags.length > 0 && `Led by ${item.leading_tags.join(", then ")}. `;
  const readers = by === "readers" && "The scores come from readers, and the bars from content. ";
  return note(tags, readers, `Pins change only ${NAMES.content} and ${NAMES.blend}.`);
}

export async function listCard(item, by) {
  const { items } = await get("similar", { id: item.id, by, context: site.context, limit: 10 });
  const explain = (entry) => get("explain", { id: item.id, other: entry.id, context: site.context });
  const whys = await Promise.all(items.map(explain));
  const blendOf = (why) => (by === "blend" ? why.blend : null);
  const longest = Math.max(...whys.map((why) => (blendOf(why) ?? why).score)) || 1;
  const takesPins = TAKE_PINS.includes(by) && hasList(item);
  const row = (entry, place) => {
    const why = whys[place];
    const title = h("p", {}, itemLink(entry), takesPins && why.pick === "pinned" && badge("Pinned", "good"));
    return h(
      "li",
      { "data-key": entry.id },
      h("div", {}, title, reasons(why, blendOf(why), longest)),
      h("span", { class: "score" }, fixed(entry.score)),
      h("div", { class: "controls" }, takesPins && pinButton(item, entry), blockButton(item, entry)),
    );
  };
  const used = new Set(whys.flatMap(signalsOf));
  const colours = legend(Object.keys(SIGNALS).filter((signal) => used.has(signal)));
  if (whys.some((why) => blendOf(why)?.readers_part))
    colours.append(h("span", {}, swatch("readers"), "Readers"));
  const list = items.length
    ? [introduction(item, by), colours, h("ol", { class: "rows" }, items.map(row))]
    : note(EMPTY[by]);
  return h("section", { class: "card", "aria-label": NAMES[by] }, list);
}
