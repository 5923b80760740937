// Pins and blocks: their buttons, and the card that lists them.
import { get, site } from "./api.js";
import { curate } from "./curate.js";
import { button, card, fill, h, itemLink, latest, moment, note, without } from "./dom.js";

const DOUBLE_CLICK_MS = 800;
const MOST_TITLES = 100;
let lastClick = null;

// A pick moves the rows, so the second half of a double click would land on another item's button.
function isSecondClick({ detail, clientX, clientY }) {
  if (!detail || !lastClick || Date.now() > lastClick.until) return false;
  return Math.hypot(clientX - lastClick.x, clientY - lastClick.y) < 6;
}

export function pickButton(item, text, change, done, attributes) {
  const made = button(text, () => curate(item.id, change, done), undefined, attributes);
  const guard = (event) => {
    if (isSecondClick(event) || made.ariaDisabled === "true") return event.stopImmediatePropagation();
    if (!event.detail || made.ariaBusy) return;
    const click = (lastClick = { x: event.clientX, y: event.clientY, until: Infinity });
    made.addEventListener("done", () => (click.until = Date.now() + DOUBLE_CLICK_MS), { once: true });
  };
  made.addEventListener("click", guard, { capture: true });
  return made;
}

const about = (other, verb, key) => ({ "aria-label": `${verb} ${other.title || other.id}`, "data-key": key });

// Puts `other` into one of the two lists and out of the opposite one, or takes it out again.
function toggle(item, other, list, opposite, [verb, done]) {
  const adds = !item[list].includes(other.id);
  const change = (now) =>
    adds
      ? { [list]: [...without(now[list], other.id), other.id], [opposite]: without(now[opposite], other.id) }
      : { [list]: without(now[list], other.id) };
  return pickButton(item, verb, change, done, about(other, verb, list));
}

export function pinButton(item, other) {
  const words = item.pinned.includes(other.id) ? ["Unpin", "Unpinned"] : ["Pin", "Pinned"];
  return toggle(item, other, "pinned", "blocked", words);
}

export function blockButton(item, other) {
  const words = item.blocked.includes(other.id) ? ["Unblock", "Unblocked"] : ["Block", "Blocked"];
  return toggle(item, other, "blocked", "pinned", words);
}

function moveButton(item, other, step) {
  const [sign, way] = step < 0 ? ["↑", "up"] : ["↓", "down"];
  const move = ({ pinned }) => {
    const place = pinned.indexOf(other.id);
    const moved = without(pinned, other.id).toSpliced(Math.max(place + step, 0), 0, other.id);
    return { pinned: place < 0 ? pinned : moved };
  };
  const atTheEnd = item.pinned[item.pinned.indexOf(other.id) + step] === undefined;
  // Unlike `disabled`, this lets the button keep the focus.
  const attributes = { ...about(other, `Move ${way}`, way), "aria-disabled": atTheEnd && "true" };
  return pickButton(item, sign, move, `Moved ${way}`, { ...attributes, class: "arrow" });
}

export const hasList = (item) => item.contexts_with_a_list.includes(site.context);

// Why a pin of `other` below these pins changes no list of this context, if so.
function obstacle(item, other, above) {
  const inContext = (one) => one.contexts?.includes(site.context);
  const isCopy = (one) => other.group && one.group === other.group;
  if (other.gone) return "it is not published";
  if (!hasList(item)) return `this item has no list in “${site.context}”`;
  if (!inContext(other)) return `it is not in “${site.context}”`;
  if (other.id === item.id || isCopy(item)) return "it is this story, or a copy of it";
  if (above.some((one) => inContext(one) && !item.blocked.includes(one.id) && isCopy(one)))
    return "a copy of it is pinned above";
  return null;
}

const detailsOf = (id) =>
  get("item", { id }).catch((error) => (error.status === 404 ? { id, gone: true } : Promise.reject(error)));

function row(other, remark, ...controls) {
  const text = h("div", {}, itemLink(other), remark && h("small", { class: "caution" }, remark));
  return h("li", { "data-key": other.id }, text, h("div", { class: "controls" }, controls));
}

function pinRows(item, pins) {
  return pins.map((other, place) => {
    const why = item.blocked.includes(other.id)
      ? "it is blocked"
      : obstacle(item, other, pins.slice(0, place));
    const arrows = pins.length > 1 && [moveButton(item, other, -1), moveButton(item, other, 1)];
    return row(other, why && `No effect: ${why}.`, arrows, pinButton(item, other));
  });
}

const section = (title, list, rows) =>
  rows.length > 0 && [h("h3", {}, title), h(list, { class: "rows", "aria-label": title }, rows)];

// `load` fetches what an item's picks need, and returns a function that shows them.
export function picksCard() {
  let item, pins;
  const [found, picked] = [h("ul", { class: "rows", "aria-label": "Found" }), h("div")];
  const search = latest(found, async (q) => {
    if (!q.trim()) return [];
    const { items } = await get("items", { q, context: site.context, limit: 6 });
    const ids = items.map((other) => other.id);
    const rows = (await Promise.all(without(ids, item.id).map(detailsOf))).map((other) => {
      const why = !item.pinned.includes(other.id) && obstacle(item, other, pins);
      return why
        ? row(other, `A pin would have no effect: ${why}.`)
        : row(other, null, pinButton(item, other));
    });
    return rows.length ? rows : h("li", {}, note("No other item matches."));
  });
  const label = "Find an item to pin";
  const oninput = () => search(field.value);
  const field = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });

  async function load(fresh) {
    const titled = (id, place) => (place < MOST_TITLES ? detailsOf(id) : { id });
    const [pinned, blocked] = await Promise.all(
      [fresh.pinned, fresh.blocked.toReversed()].map((ids) => Promise.all(ids.map(titled))),
    );
    return () => {
      [item, pins] = [fresh, pinned];
      const by = item.picked_by && [" by ", h("bdi", {}, item.picked_by)];
      const blockRows = blocked.map((other) => row(other, null, blockButton(item, other)));
      fill(
        picked,
        section("Pinned", "ol", pinRows(item, pins)),
        section("Blocked", "ul", blockRows),
        item.picked_at && note("Last changed", by, ` on ${moment(item.picked_at)}.`),
      );
      search(field.value, 0);
    };
  }
  return { element: card("Picks", h("div", { class: "picks" }, field, found, picked)), load };
}
