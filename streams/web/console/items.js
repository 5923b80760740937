import { get, site } from "./api.js";
import { day, h, itemLink, latest, note, route } from "./dom.js";

export const facts = (item) =>
  h("small", {}, [day(item.date), item.type, item.language, item.id].filter(Boolean).join(" · "));

export function itemsPage({ q = "" }) {
  const results = h("section", { class: "card", "aria-live": "polite" });
  const show = latest(results, async (words) => {
    const { items } = await get("items", { q: words, context: site.context });
    const none = words ? "No item matches." : "No items yet. `seealso import` brings them in.";
    const rows = items.map((item) => h("li", {}, h("div", {}, itemLink(item), facts(item))));
    return [
      h("h2", {}, words ? "Best matches" : "Newest"),
      rows.length ? h("ul", { class: "rows" }, rows) : note(none),
    ];
  });
  const oninput = ({ target }) => {
    history.replaceState(null, "", route("items", { q: target.value }));
    show(target.value);
  };
  show(q, 0);
  const label = "Find an item by its words or id";
  const field = h("input", {
    type: "search",
    class: "large",
    value: q,
    placeholder: label,
    "aria-label": label,
    oninput,
  });
  return [h("h1", {}, "Items"), field, results];
}
