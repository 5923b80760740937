// One item: its lists with their reasons, and the editor's picks.
import { curate, get, site } from "./api.js";
import { legend, scoreBar, SIGNALS, swatch } from "./charts.js";
import { badge, button, card, h, itemLink, latest, moment, note, route, table, tabs, without } from "./dom.js";
import { facts } from "./items.js";
import { labelsCard } from "./labels.js";
import { weightsCard } from "./weights.js";

const VIEWS = {
  content: "Related",
  tags: "By tags",
  readers: "Read together",
  blend: "Blend",
  weights: "Try weights",
};
const EMPTY = {
  content: "No other item in this context and language has anything in common with it.",
  tags: "No other item has its first tag.",
  readers: "Its readers have not read anything else yet.",
  blend: "No other item has anything in common with it, or three of its readers.",
};

function pickButton(item, other, text, done, change) {
  const attributes = { "aria-label": `${text} ${other.title || other.id}`, "data-key": `pick ${other.id}` };
  return button(text, () => curate(item.id, change), done, attributes);
}

function pinButton(item, other) {
  const { id } = other;
  if (item.pinned.includes(id)) {
    return pickButton(item, other, "Unpin", "Unpinned", ({ pinned }) => ({ pinned: without(pinned, id) }));
  }
  const pin = ({ pinned, blocked }) => ({
    pinned: [...without(pinned, id), id],
    blocked: without(blocked, id),
  });
  return pickButton(item, other, "Pin", "Pinned", pin);
}

function blockButton(item, other) {
  const { id } = other;
  if (item.blocked.includes(id)) {
    return pickButton(item, other, "Unblock", "Unblocked", ({ blocked }) => ({
      blocked: without(blocked, id),
    }));
  }
  const block = ({ pinned, blocked }) => ({
    pinned: without(pinned, id),
    blocked: [...without(blocked, id), id],
  });
  return pickButton(item, other, "Block", "Blocked", block);
}

function reasons(why, longest) {
  const signals = Object.keys(SIGNALS).filter((signal) => why.signals[signal].contribution > 0);
  const parts = Object.fromEntries(
    signals.map((signal) => [signal, why.signals[signal].contribution * why.boost]),
  );
  const columns = [
    ["Signal", (signal) => [swatch(signal), SIGNALS[signal]]],
    ["#Adds", (signal) => parts[signal].toFixed(3)],
    ["In common", (signal) => why.signals[signal].shared.join(", ")],
  ];
  const words = why.signals.keywords.shared.slice(0, 5).join(", ");
  const summary = h("summary", {}, scoreBar(parts, longest), h("small", { dir: "auto" }, words || "Why?"));
  return h("details", {}, summary, table(columns, signals, "They have nothing in common."));
}

async function listCard(item, by) {
  const { items } = await get("similar", { id: item.id, by, context: site.context, limit: 10 });
  const explain = (entry) => get("explain", { id: item.id, other: entry.id, context: site.context });
  const whys = await Promise.all(items.map(explain));
  const longest = Math.max(...whys.map((why) => why.score)) || 1;
  const row = (entry, place) => {
    const pinned = ["content", "blend"].includes(by) && whys[place].pick === "pinned";
    const title = h("p", {}, itemLink(entry), pinned && badge("Pinned", "good"));
    const controls = h("div", { class: "controls" }, pinButton(item, entry), blockButton(item, entry));
    const score = h("span", { class: "score" }, entry.score.toFixed(3));
    return h("li", {}, h("div", {}, title, reasons(whys[place], longest)), score, controls);
  };
  const used = Object.keys(SIGNALS).filter((signal) =>
    whys.some((why) => why.signals[signal].contribution > 0),
  );
  const tags =
    by === "tags" && item.leading_tags.length > 0 && note(`Led by ${item.leading_tags.join(", then ")}.`);
  const list = items.length ? [legend(used), h("ol", { class: "rows" }, items.map(row))] : note(EMPTY[by]);
  return h("section", { class: "card", "aria-label": VIEWS[by] }, tags, list);
}

async function picksCard(item) {
  const named = (id) => get("item", { id }).catch(() => ({ id, gone: true }));
  const row = (other, ...rest) =>
    h("li", {}, h("div", {}, itemLink(other), other.gone && badge("Not visible")), rest);
  const section = async (title, ids, control) => {
    const others = await Promise.all(ids.slice(0, 100).map(named));
    const rows = others.map((other) => row(other, control(item, other)));
    return rows.length > 0 && [h("h3", {}, title), h("ul", { class: "rows" }, rows)];
  };
  const found = h("ul", { class: "rows" });
  const show = latest(found, async (q) => {
    const { items } = q.trim() ? await get("items", { q, context: site.context, limit: 6 }) : { items: [] };
    return items.filter((other) => other.id !== item.id).map((other) => row(other, pinButton(item, other)));
  });
  const label = "Find an item to pin";
  const oninput = ({ target }) => show(target.value);
  const by = item.picked_by && [" by ", h("bdi", {}, item.picked_by)];
  return card(
    "Picks",
    item.picked_at && note("Last changed", by, ` on ${moment(item.picked_at)}.`),
    h("input", { type: "search", placeholder: label, "aria-label": label, oninput }),
    found,
    await section("Pinned", item.pinned, pinButton),
    await section("Blocked", item.blocked, blockButton),
  );
}

function searchesCard({ searches }) {
  const list = h(
    "ul",
    { class: "plain" },
    searches.slice(0, 8).map((query) => h("li", { dir: "auto" }, query)),
  );
  return card(
    "Related searches",
    searches.length ? list : note("None. Import a Search Console export to get them."),
  );
}

export async function itemPage({ id, by }) {
  const item = await get("item", { id });
  const view = Object.hasOwn(VIEWS, by) ? by : "content";
  const [list, picks] = await Promise.all([
    view === "weights" ? weightsCard(item) : listCard(item, view),
    picksCard(item),
  ]);
  const page =
    /^https?:\/\//i.test(item.url) && h("a", { href: item.url, rel: "noreferrer" }, "Open the page");
  const outside = !item.contexts.includes(site.context) && badge(`Not in ${site.context}`, "warning");
  return [
    h("h1", { dir: "auto" }, item.title || item.id),
    h("p", { class: "facts" }, facts(item), outside, page),
    h(
      "div",
      { class: "beside" },
      h(
        "div",
        {},
        tabs("Lists", VIEWS, view, (value) => route("item", { id, by: value })),
        list,
      ),
      h("aside", {}, labelsCard(item), picks, searchesCard(item)),
    ),
  ];
}
