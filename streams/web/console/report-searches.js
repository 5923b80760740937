// What people search for, and whether the site answers it.
import { get, site } from "./api.js";
import { bars } from "./charts.js";
import { card, count, itemLink, note } from "./dom.js";
import { fittedTable, halves, stackedTable } from "./tables.js";

export async function searches() {
  const report = await get("report/searches", { context: site.context, limit: 10 });
  if (!report.queries.length) {
    return card(
      "No search statistics yet",
      note("Export the Performance report from Search Console, and give the file to “seealso import”."),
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
      stackedTable([...demand, nearest], report.poorly_placed, "None is past the first page."),
    ),
    card("No article answers these", fittedTable(demand, report.unanswered, "Every query has an article.")),
  ];
}
