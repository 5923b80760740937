// How far visits go.
import { get, site } from "./api.js";
import { bars } from "./charts.js";
import { dayChart, MOST_DAYS } from "./day-chart.js";
import { card, count, figure, h, note, percent } from "./dom.js";
import { halves } from "./tables.js";

export async function flow(days) {
  const report = await get("report/flow", { days, limit: MOST_DAYS, context: site.context });
  const [all, second, third] = report.steps;
  if (!all.visits)
    return card("No visits in this period", note("The page script, or the pixel, reports them."));
  const step = ({ pages, visits, rate }) => [`Page ${pages}`, visits, `${count(visits)} · ${percent(rate)}`];
  const say = (row) => `${count(row.went_on)} of ${count(row.visits)} visits went on`;
  const chart = dayChart(report.days, { visits: "Visits", went_on: "Went on to a second page" }, say);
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
      card("Day by day", chart),
    ),
  ];
}
