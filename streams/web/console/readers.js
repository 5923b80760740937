import { get, site } from "./api.js";
import { bars } from "./charts.js";
import { card, form, h, itemLink, moment, note, percent, route } from "./dom.js";

const REASONS = {
  interest: "A chosen interest",
  read_together: "Often read with ",
  similar: "Like ",
  trending: "Trending",
  taste: "Fits their taste",
  popular: "Popular",
  new: "New",
};

const named = (id) => get("item", { id }).catch(() => ({ id }));

async function feedCard(reader) {
  const { items } = await get("feed", { reader, context: site.context });
  const row = async ({ why, ...entry }) => {
    const because = why.item && itemLink(await named(why.item));
    return h("li", {}, h("div", {}, itemLink(entry), h("small", {}, REASONS[why.kind], because)));
  };
  const rows = await Promise.all(items.map(row));
  return card(
    "Their feed",
    rows.length ? h("ol", { class: "rows" }, rows) : note("There is nothing left to offer."),
  );
}

async function pastCards(id) {
  const { actions, interests } = await get("reader", { id });
  const lately = actions
    .filter(({ action }) => action !== "seen")
    .slice(-10)
    .reverse();
  const row = async ({ item, action, at }) =>
    h("li", {}, h("div", {}, itemLink(await named(item)), h("small", {}, `${action} · ${moment(at)}`)));
  const rows = await Promise.all(lately.map(row));
  const shares = Object.entries(interests.categories).slice(0, 6);
  return [
    shares.length > 0 &&
      card("What they read", bars(shares.map(([name, share]) => [name, share, percent(share)]))),
    card("Lately", rows.length ? h("ul", { class: "rows" }, rows) : note("Nothing is held on this reader.")),
  ];
}

async function overview() {
  const [{ items }, { readers }] = await Promise.all([
    get("trending", { context: site.context }),
    get("readers"),
  ]);
  const row = ({ id, at }) =>
    h("li", {}, h("div", {}, h("a", { href: route("readers", { id }) }, id), h("small", {}, moment(at))));
  return h(
    "div",
    { class: "halves" },
    card("Latest readers", readers.length ? h("ul", { class: "rows" }, readers.map(row)) : note("None yet.")),
    card(
      "Trending",
      items.length
        ? bars(items.map((item) => [itemLink(item), item.score, item.score.toFixed(1)]))
        : note("Nothing yet."),
    ),
  );
}

export async function readersPage({ id }) {
  const open = (reader) => (location.hash = route("readers", { id: reader.trim() }));
  const found = id && (await Promise.all([feedCard(id), pastCards(id)]));
  return [
    h("h1", {}, "Readers"),
    form("A reader's id", "Show", open, { value: id, class: "large" }),
    found
      ? h("div", { class: "beside" }, h("div", {}, found[0]), h("aside", {}, found[1]))
      : await overview(),
  ];
}
