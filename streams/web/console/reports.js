// Choosing a report and its period.
import { h, route, tabs } from "./dom.js";
import { clicks } from "./report-clicks.js";
import { flow } from "./report-flow.js";
import { links } from "./report-links.js";
import { searches } from "./report-searches.js";
import { views } from "./report-views.js";

const REPORTS = { flow, views, clicks, searches, links };
const NAMES = { flow: "Flow", views: "Views", clicks: "Clicks", searches: "Searches", links: "Links" };
const WITH_A_PERIOD = ["flow", "views", "clicks"];
const PERIODS = { 7: "7 days", 28: "28 days", 90: "90 days", all: "All" };

export async function reportsPage(query) {
  const name = Object.hasOwn(REPORTS, query.name) ? query.name : "flow";
  const days = Object.hasOwn(PERIODS, query.days) ? query.days : "28";
  return [
    h("h1", {}, "Reports"),
    h(
      "div",
      { class: "spread" },
      tabs("Reports", NAMES, name, (value) => route("reports", { name: value, days })),
      WITH_A_PERIOD.includes(name) &&
        tabs("Period", PERIODS, days, (value) => route("reports", { name, days: value })),
    ),
    await REPORTS[name](days === "all" ? undefined : days),
  ];
}
