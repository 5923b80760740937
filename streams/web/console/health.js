import { get, getLines, post, remove } from "./api.js";
import { badge, button, card, count, figure, fill, h, moment, note, table } from "./dom.js";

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
    status.notes.map((text) => note(text)),
  ];
}

function modelsCard(versions, training) {
  const use = ({ version }) =>
    button("Use", () => post("models", undefined, { use: version }), `Version ${version} is in use`);
  const columns = [
    ["Version", (row) => String(row.version)],
    ["Trained", (row) => moment(row.trained_at)],
    ["Holds", (row) => (row.towers ? "Content, towers and ranker" : "Content")],
    ["#Feed nDCG", (row) => row.evaluation?.methods.feed.ndcg.toFixed(3) ?? "–"],
    ["#State", (row) => (row.current ? badge("In use", "good") : use(row))],
  ];
  return card(
    "Model versions",
    table(columns, versions.toReversed(), "None yet. Feeds work without one."),
    training && note(`Last training, ${moment(training.at)}: ${training.outcome}.`),
    h(
      "div",
      { class: "controls" },
      button("Train now", async () => (await post("train")).outcome),
    ),
  );
}

function rejectsCard(rejects, total) {
  const row = ({ reason, origin, at, event }) => {
    const summary = h("summary", {}, h("span", {}, reason), h("small", {}, `${origin} · ${moment(at)}`));
    return h("li", {}, h("details", {}, summary, h("pre", { tabindex: 0 }, event.slice(0, 2000))));
  };
  const forget = async () =>
    confirm("Forget all rejected events?") ? (await remove("rejected")) && "Forgotten" : "Kept";
  const list = [
    h("ul", { class: "rows" }, rejects.toReversed().map(row)),
    h("div", { class: "controls" }, button("Forget all", forget)),
  ];
  return card(`Rejected events (${count(total)})`, total ? list : note("None."));
}

export async function healthPage() {
  const [status, { versions }, rejects] = await Promise.all([
    get("status"),
    get("models"),
    getLines("rejected", { limit: 20 }),
  ]);
  const live = h("div", {}, overview(status));
  const follow = async () => {
    if (!live.isConnected) return;
    fill(live, await get("status").then(overview, (error) => h("p", { class: "problem" }, error.message)));
    setTimeout(follow, 2000);
  };
  setTimeout(follow, 2000);
  const drops = Object.entries(status.pixel_drops);
  return [
    h("h1", {}, "Health"),
    live,
    rejectsCard(rejects, status.rejected),
    modelsCard(versions, status.last_training),
    drops.length > 0 &&
      card(
        "Pixel hits that were dropped",
        table(
          [
            ["Reason", (row) => row[0]],
            ["#Hits", (row) => count(row[1])],
          ],
          drops,
        ),
      ),
  ];
}
