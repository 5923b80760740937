// Finding an article, and saying what keeps it out of an item's list.
import { get, site } from "./api.js";
import { badge, card, h, itemLink, latest, note } from "./dom.js";
import { LISTS } from "./lists.js";

const MOST_FOUND = 4;

// In every context, since being in another one may be the answer.
async function find(q) {
  const inContext = (context) => get("items", { q, context, limit: MOST_FOUND + 1 });
  const pages = await Promise.all(Object.keys(site.settings.contexts).map(inContext));
  const entries = pages.flatMap((page) => page.items).sort((a, b) => b.score - a.score);
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
}

const row = (name, mark, sentences) =>
  h(
    "li",
    {},
    h(
      "div",
      {},
      h("p", {}, name, mark),
      sentences.map((text) => h("p", { class: "because" }, text)),
    ),
  );

async function visibleRow(id, other) {
  const { placement } = await get("explain", { id, other: other.id, context: site.context });
  const { listed, place, obstacles } = placement;
  if (listed) return row(itemLink(other), badge("Listed", "good"), [`It is in the list, at place ${place}.`]);
  const sentences = obstacles.map((obstacle) => obstacle.text);
  if (place) sentences.push(`A longer list has it at place ${place}.`);
  return row(itemLink(other), badge("Not listed", "warning"), sentences);
}

// No search finds a hidden item. For its exact id, the refusal gives the cause.
async function hiddenRow(id) {
  const refusal = await get("item", { id }).catch((error) => error);
  const cause = refusal.status === 404 && refusal.message.match(/: (it (?:is|was|expired) [\w :.+-]+)$/)?.[1];
  return cause && row(h("bdi", {}, id), badge("Hidden", "warning"), [`It is in no list, because ${cause}.`]);
}

// `refresh` asks again, for after a pick.
export function absenceCard(id) {
  const answers = h("div", { "aria-live": "polite" });
  const show = latest(answers, async (q) => {
    if (!q) return [];
    const [found, hidden] = await Promise.all([find(q), hiddenRow(q)]);
    const others = found.filter((other) => other.id !== id).slice(0, MOST_FOUND);
    const rows = [hidden, ...(await Promise.all(others.map((other) => visibleRow(id, other))))].filter(Boolean);
    return rows.length
      ? h("ul", { class: "rows" }, rows)
      : note("No other published article matches. One that is hidden is found only by its exact id.");
  });
  const refresh = () => void show(field.value.trim());
  const label = "Its title or id";
  const field = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: refresh });
  const about = note(`See what keeps it out of “${LISTS.similar}”.`);
  return { element: card("Why is an article not here?", h("div", { class: "absence" }, about, field, answers)), refresh };
}
