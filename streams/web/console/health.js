// How the server is doing. The page follows it by itself.
import { get, getLines } from "./api.js";
import { card, count, figure, h } from "./dom.js";
import { following } from "./following.js";
import { modelsCard } from "./models.js";
import { rejectsCard } from "./rejects.js";
import { fittedTable, serverNote } from "./tables.js";

const REFRESH_MS = 2000;
const WAITING = {
  events: "events to merge",
  items: "items to index",
  lists: "lists to make",
  vectors: "items to embed",
  readers: "readers to count",
  deliveries: "keys to deliver",
};

const duration = (seconds) => (seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`);

function overview(status) {
  const waiting = Object.keys(WAITING).filter((kind) => status.pending[kind]);
  const lag = waiting.map((kind) => `${count(status.pending[kind])} ${WAITING[kind]}`).join(", ");
  const delay = status.freshness.redis ?? status.freshness.lists;
  const until = status.freshness.redis ? "Publish to Redis" : "Publish to lists";
  return [
    status.problems.map((text) => h("p", { class: "problem" }, text)),
    h(
      "div",
      { class: "figures" },
      figure(
        "Lag",
        status.idle ? "None" : lag ? "Catching up" : "Waiting",
        lag || (status.idle ? "All is applied" : null),
      ),
      delay
        ? figure(
            until,
            duration(delay.median),
            `Median of ${count(delay.count)}; slowest ${duration(delay.slowest)}`,
          )
        : figure(until, "–", "No live change since the start"),
      figure("Items", count(status.items)),
      figure("Readers", count(status.readers)),
    ),
    status.notes.map(serverNote),
  ];
}

function dropsCard(drops) {
  const columns = [
    ["Reason", ([reason]) => reason],
    ["#Hits", ([, hits]) => count(hits)],
  ];
  return drops.length > 0 && card("Pixel hits that were dropped", fittedTable(columns, drops));
}

const load = () => Promise.all([get("status"), get("models"), getLines("rejected", { limit: 20 })]);

export async function healthPage(query, onRedraw) {
  const outage = following(
    (text) => text && h("p", { class: "problem" }, `This page is out of date. ${text}`),
    { role: "status" },
  );
  const [figures, drops] = [following(overview), following(dropsCard)];
  const [rejects, models] = [rejectsCard(), modelsCard(refresh)];
  let [turn, timer] = [0, null];

  function show([status, { versions }, rejected]) {
    const { problems, notes, idle, pending, freshness, items, readers } = status;
    figures.show({ problems, notes, idle, pending, freshness, items, readers });
    rejects.show(rejected, status.rejected);
    models.show(versions, status);
    drops.show(Object.entries(status.pixel_drops));
    outage.show(null);
  }

  function refreshLater() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (figures.element.isConnected) document.hidden ? refreshLater() : refresh();
    }, REFRESH_MS);
  }

  async function refresh() {
    const own = ++turn;
    await load().then(
      (answers) => own === turn && show(answers),
      (error) => own === turn && outage.show(error.message),
    );
    refreshLater();
  }

  show(await load());
  refreshLater();
  onRedraw(refresh);
  return [h("h1", {}, "Health"), [outage, figures, rejects, models, drops].map((part) => part.element)];
}
