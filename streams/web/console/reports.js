import { get, site } from "./api.js";
import { bars, dayColumns } from "./charts.js";
import { card, count, figure, h, itemLink, note, percent, route, table, tabs } from "./dom.js";

const PERIODS = { 7: "7 days", 28: "28 days", 90: "90 days", all: "All" };
const halves = (...cards) => h("div", { class: "halves" }, cards);

async function flow(days) {
  const report = await get("report/flow", { days, limit: 90, context: site.context });
  const [all, second, third] = report.steps;
  if (!all.visits)
    return card("No visits in this period", note("The page script, or the pixel, reports them."));
  const step = ({ pages, visits, rate }) => [`Page ${pages}`, visits, `${count(visits)} · ${percent(rate)}`];
  const key = h(
    "p",
    { class: "legend" },
    h("span", {}, h("i", { class: "swatch" }), "Went on to a second page"),
  );
  return [
    h(
      "div",
      { class: "figures" },
      figure("Visits", count(all.visits)),
      figure("Went on to a second page", percent(second.rate), `${count(second.visits)} of them`),
      figure("And to a third", percent(third.rate), `${count(third.visits)} of them`),
    ),
    halves(
      card("How far visits go", bars(report.steps.slice(0, 8).map(step))),
      card("Day by day", dayColumns(report.days), key),
    ),
  ];
}

async function clicks(days) {
  const report = await get("report/clicks", { days, context: site.context, limit: 15 });
  const kind = ({ via, rate, clicks, shows }) => [
    via ?? "Not named",
    rate,
    `${percent(rate)} · ${count(clicks)} of ${count(shows)}`,
  ];
  const items = [
    ["Item", itemLink],
    ["#Shows", (row) => count(row.shows)],
    ["#Clicks", (row) => count(row.clicks)],
    ["#Rate", (row) => percent(row.rate)],
  ];
  const split = [
    ["Measure", (row) => row.measure],
    ["Arm", (row) => row.arm],
    ["#Readers", (row) => count(row.readers)],
    ["#Rate", (row) => percent(row.rate)],
    ["#95% interval", (row) => (row.low == null ? "–" : `${percent(row.low)} to ${percent(row.high)}`)],
  ];
  const unlisted = table(
    [["Item", itemLink]],
    report.unlisted,
    "Every item is among the first ten of some list.",
  );
  const more = report.unlisted_count - report.unlisted.length;
  return [
    report.notes.map((text) => note(text)),
    report.split.length > 0 && card(`The split “${site.settings.split.name}”`, table(split, report.split)),
    halves(
      h(
        "div",
        {},
        card(
          "Click rate by kind of list",
          report.kinds.length ? bars(report.kinds.map(kind)) : note("No shows in this period."),
        ),
        card("Items that no list shows", unlisted, more > 0 && note(`And ${count(more)} more.`)),
      ),
      card("Most clicked", table(items, report.items)),
    ),
  ];
}

async function searches() {
  const report = await get("report/searches", { context: site.context, limit: 10 });
  if (!report.queries.length) {
    return card(
      "No search statistics yet",
      note("Export the Performance report from Search Console, and give the file to `seealso import`."),
    );
  }
  const demand = [
    ["Query", (row) => row.query],
    ["#Impressions", (row) => count(row.impressions)],
    ["#Position", (row) => row.position?.toFixed(1) ?? "–"],
  ];
  const nearest = ["Nearest article", (row) => (row.id ? itemLink(row) : "None")];
  const byClicks = (rows, name) =>
    rows.length ? bars(rows.map((row) => [row[name], row.clicks, count(row.clicks)])) : note("None.");
  return [
    halves(
      card("Queries by clicks", byClicks(report.queries, "query")),
      card("Labels by clicks", byClicks(report.labels, "label")),
    ),
    card(
      "Often shown, poorly placed",
      table([...demand, nearest], report.poorly_placed, "None is past the first page."),
    ),
    card("No article answers these", table(demand, report.unanswered, "Every query has an article.")),
  ];
}

const REPORTS = { flow, clicks, searches };

export async function reportsPage(query) {
  const name = Object.hasOwn(REPORTS, query.name) ? query.name : "flow";
  const days = Object.hasOwn(PERIODS, query.days) ? query.days : "28";
  const names = { flow: "Flow", clicks: "Clicks", searches: "Searches" };
  return [
    h("h1", {}, "Reports"),
    h(
      "div",
      { class: "spread" },
      tabs("Reports", names, name, (value) => route("reports", { name: value, days })),
      name !== "searches" &&
        tabs("Period", PERIODS, days, (value) => route("reports", { name, days: value })),
    ),
    await REPORTS[name](days === "all" ? undefined : days),
  ];
}
