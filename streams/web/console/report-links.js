// The articles that nothing links to, and the related ones that should.
import { get, site } from "./api.js";
import { card, count, h, itemLink, note } from "./dom.js";
import { serverNote, withMore } from "./tables.js";

const WHAT_COUNTS = "The newest come first. Only links in the text of other articles count, and menus do not.";

const article = (item) => [itemLink(item), h("small", {}, item.url ?? "It has no url")];

function orphan(item) {
  const source = (other) => h("li", {}, article(other));
  const sources = item.link_from.length
    ? [h("small", {}, "Link to it from"), h("ul", { class: "plain" }, item.link_from.map(source))]
    : h("small", {}, "No article is related to it.");
  return h("li", {}, h("div", {}, article(item)), h("div", {}, sources));
}

export async function links() {
  const load = (limit) => get("report/links", { limit, context: site.context });
  const { orphans, orphan_count: total, notes } = await load(20);
  const list = withMore(
    orphans,
    total,
    async (limit) => (await load(limit)).orphans,
    (rows) => h("ul", { class: "rows orphans" }, rows.map(orphan)),
  );
  return [
    notes.map(serverNote),
    card(
      `Articles that nothing links to (${count(total)})`,
      total ? [note(WHAT_COUNTS), list] : note("No article lacks a link to it."),
    ),
  ];
}
