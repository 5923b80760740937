// One item's page. Its fields are made once, and an action fills only the parts around them again.
import { absenceCard } from "./absence.js";
import { get, site } from "./api.js";
import { card, fill, h, note, route, tabs } from "./dom.js";
import { facts } from "./items.js";
import { labelsCard } from "./labels.js";
import { listCard, NAMES } from "./neighbours.js";
import { hasList, picksCard } from "./picks.js";
import { weightsCard } from "./weights.js";

const VIEWS = { ...NAMES, weights: "Try weights" };

function heading(item, by) {
  const page =
    /^https?:\/\//i.test(item.url) && h("a", { href: item.url, rel: "noreferrer" }, "Open the page");
  const elsewhere = item.contexts_with_a_list.map((context) => [
    " ",
    h("a", { href: route("item", { id: item.id, by, context }) }, `Open it in “${context}”.`),
  ]);
  const outside = `It is not in “${site.context}”, so that context keeps no list for it to pin to.`;
  return [
    h("h1", { dir: "auto" }, item.title || item.id),
    h("p", { class: "facts" }, facts(item), page),
    !hasList(item) && h("p", { class: "problem" }, outside, elsewhere),
  ];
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

export async function itemPage({ id, by }, onRedraw) {
  const view = Object.hasOwn(VIEWS, by) ? by : "content";
  const [top, list, searches] = [h("div"), h("div"), h("div")];
  const [labels, picks, absence] = [labelsCard(id), picksCard(), absenceCard(id)];
  let turn = 0;
  async function refresh() {
    const own = ++turn;
    const item = await get("item", { id });
    const [shown, showPicks] = await Promise.all([
      view === "weights" ? weightsCard(item) : listCard(item, view),
      picks.load(item),
    ]);
    if (own !== turn) return item;
    fill(top, heading(item, view));
    fill(list, shown);
    fill(searches, searchesCard(item));
    labels.show(item);
    showPicks();
    absence.refresh();
    return item;
  }
  const item = await refresh();
  onRedraw(refresh);
  const views = tabs("Lists", VIEWS, view, (value) => route("item", { id: item.id, by: value }));
  return [
    top,
    h(
      "div",
      { class: "beside" },
      h("div", {}, views, list, view === "content" && absence.element),
      h("aside", {}, labels.element, picks.element, searches),
    ),
  ];
}
