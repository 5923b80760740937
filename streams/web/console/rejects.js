// The latest rejected events. New ones are put among the old, so an entry that someone reads stays as it is.
import { remove } from "./api.js";
import { button, card, count, h, moment, note } from "./dom.js";

function entry({ reason, origin, at, event }) {
  const summary = h("summary", {}, h("span", {}, reason), h("small", {}, `${origin} · ${moment(at)}`));
  return h("li", {}, h("details", {}, summary, h("pre", {}, event.slice(0, 2000))));
}

// They have no ids, and the same event may be rejected twice in a second.
function keyed(rejects) {
  const found = new Map();
  for (const reject of rejects) {
    let key = JSON.stringify(reject);
    while (found.has(key)) key += "+";
    found.set(key, reject);
  }
  return found;
}

export function rejectsCard() {
  const forget = async () =>
    confirm("Forget all rejected events?") ? (await remove("rejected")) && "Forgotten" : "Kept";
  const list = h("ul", { class: "rows" });
  const [none, controls] = [note("None."), h("div", { class: "controls" }, button("Forget all", forget))];
  const element = card("", list, controls, none);
  const heading = element.querySelector("h2");
  heading.tabIndex = -1;
  const entries = new Map();

  // They come oldest first.
  function show(rejects, total) {
    if (!total && element.contains(document.activeElement)) heading.focus({ preventScroll: true });
    const latest = keyed(rejects);
    for (const [key, row] of entries) {
      const isBeingRead = total > 0 && (row.firstChild.open || row.contains(document.activeElement));
      if (latest.has(key) || isBeingRead) continue;
      row.remove();
      entries.delete(key);
    }
    for (const [key, reject] of latest) {
      if (entries.has(key)) continue;
      entries.set(key, entry(reject));
      list.prepend(entries.get(key));
    }
    heading.textContent = `Rejected events (${count(total)})`;
    [none.hidden, controls.hidden] = [total > 0, !total];
  }

  return { element, show };
}
