// Saving an item's picks. A curate event replaces them all, so each must build on the one before it.
import { get, post, site } from "./api.js";

const PICKS = ["pinned", "blocked", "with_labels", "without_labels"];
const picksOf = (item) => Object.fromEntries(PICKS.map((name) => [name, item[name]]));
const written = (item) => JSON.stringify(picksOf(item));

// By item, the picks that the server has taken but may not show yet, and those that they replace.
const sent = new Map();
let sending = Promise.resolve();

function isBehind(item) {
  const { picks, replaced } = sent.get(item.id) ?? {};
  if (picks && written(item) !== written(picks) && replaced.includes(written(item))) return true;
  sent.delete(item.id);
  return false;
}

async function send(id, change) {
  const item = await get("item", { id });
  const before = isBehind(item) ? { ...item, ...sent.get(id).picks } : item;
  const picks = picksOf({ ...before, ...change(before) });
  await post("events", { event: "curate", id, ...picks });
  sent.set(id, { picks, replaced: [...(sent.get(id)?.replaced ?? []), written(before)] });
  return picks;
}

// The item once its lists have followed, or null if they take too long.
async function settled(id) {
  for (let tries = 0; tries < 100; tries++) {
    const item = await get("item", { id });
    if (!isBehind(item) && !item.pending) return item;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return null;
}

// Fails only if nothing was saved, and returns what to tell the editor. Only the sending takes turns.
export async function curate(id, change, done) {
  const own = sending.then(() => send(id, change));
  sending = own.catch(() => {});
  const picks = await own;
  const item = await settled(id).catch(() => null);
  if (!item) return "It is saved, but the lists have not followed yet.";
  const isOvertaken = item.picked_by !== site.keyName && written(item) !== written(picks);
  return isOvertaken ? "Someone else changed these picks at the same time. Check yours." : done;
}
