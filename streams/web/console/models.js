// The model's versions, and its training.
import { post } from "./api.js";
import { badge, button, card, h, moment, note, toast } from "./dom.js";
import { following } from "./following.js";
import { stackedTable } from "./tables.js";

function versionsTable(versions) {
  const use = ({ version }) =>
    button("Use", () => post("models", undefined, { use: version }), `Version ${version} is in use`, {
      "aria-label": `Use version ${version}`,
    });
  const columns = [
    ["Model", (row) => `Version ${row.version}`],
    ["Trained", (row) => moment(row.trained_at)],
    ["Holds", (row) => (row.towers ? "Content, towers and ranker" : "Content")],
    ["#Feed nDCG", (row) => row.evaluation?.methods.feed.ndcg.toFixed(3) ?? "–"],
    ["#State", (row) => (row.current ? badge("In use", "good") : use(row))],
  ];
  return stackedTable(columns, versions.toReversed(), "None yet. Feeds work without one.");
}

function trainingNote({ isRunning, since, last }) {
  if (isRunning) {
    const start = since ? `, since ${moment(since)}` : "";
    return h("p", { class: "running" }, `A training is running${start}. It goes on if you leave this page.`);
  }
  return last && note(`Last training${last.failed ? " failed" : ""}, ${moment(last.at)}: ${last.outcome}.`);
}

export function modelsCard(refresh) {
  const [table, state] = [following(versionsTable), following(trainingNote, { role: "status" })];
  // It is never disabled outright, since it would lose the focus.
  const start = h("button", { type: "button", onclick: train }, "Train now");
  let [status, isAsked] = [{}, false];

  function showTraining() {
    const isRunning = isAsked || Boolean(status.training_since);
    state.show({ isRunning, since: status.training_since, last: status.last_training });
    start.ariaDisabled = isRunning ? "true" : null;
  }

  async function train() {
    if (start.ariaDisabled) return;
    isAsked = true;
    showTraining();
    const answer = await post("train").catch((error) => ({ outcome: error.message, failed: true }));
    isAsked = false;
    await refresh();
    showTraining();
    // A proxy may give up on the request long before the training ends.
    if (answer.at || !status.training_since) toast(`Training: ${answer.outcome}`, answer.failed);
  }

  function show(versions, latest) {
    status = latest;
    table.show(versions);
    showTraining();
  }

  const controls = h("div", { class: "controls" }, start);
  return { element: card("Model versions", table.element, state.element, controls), show };
}
