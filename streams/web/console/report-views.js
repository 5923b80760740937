// What is viewed, and what is read to the end.
import { get, site } from "./api.js";
import { dayChart, dayName, MOST_DAYS } from "./day-chart.js";
import { card, count, figure, h, itemLink, note, percent } from "./dom.js";
import { fittedTable, halves, serverNote, withMore } from "./tables.js";

const FIGURES = [
  ["#Views", (row) => count(row.views)],
  ["#Finishes", (row) => count(row.finishes)],
  ["#Rate", (row) => percent(row.rate)],
];

export async function views(days) {
  const load = (limit) => get("report/views", { days, limit, context: site.context });
  const report = await load(MOST_DAYS);
  if (!report.views)
    return card("No views in this period", note("The page script, or the pixel, reports them."));
  const say = (row) => `${count(row.finishes)} of ${count(row.views)} views finished`;
  const articles = withMore(
    report.items.slice(0, 20),
    report.item_count,
    async (limit) => (await load(limit)).items,
    (rows) => fittedTable([["Article", itemLink], ...FIGURES], rows),
  );
  const byDay = fittedTable([["Day", (row) => dayName(row.day)], ...FIGURES], report.days.toReversed());
  return [
    report.notes.map(serverNote),
    h(
      "div",
      { class: "figures" },
      figure("Views", count(report.views), "An article counts once in a visit"),
      figure("Finishes", count(report.finishes), "Views that reached the end"),
      figure("Finish rate", percent(report.rate), "Finishes out of views"),
    ),
    card("Day by day", dayChart(report.days, { views: "Views", finishes: "Finishes" }, say)),
    halves(card("By article", articles), card("By day", byDay)),
  ];
}
