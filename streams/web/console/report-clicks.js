// What the lists show, and what readers click.
import { get, site } from "./api.js";
import { bars } from "./charts.js";
import { card, count, h, itemLink, note, percent } from "./dom.js";
import { LISTS } from "./lists.js";
import { fittedTable, halves, serverNote, stackedTable } from "./tables.js";

// A site may report lists of its own, under any name.
const listName = (via) => (Object.hasOwn(LISTS, via) ? LISTS[via] : (via ?? "Not named"));

export async function clicks(days) {
  const report = await get("report/clicks", { days, context: site.context, limit: 15 });
  const kind = ({ via, rate, clicks, shows }) => [
    listName(via),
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
  const unlisted = fittedTable(
    [["Item", itemLink]],
    report.unlisted,
    "Every item is among the first ten of some list.",
  );
  const more = report.unlisted_count - report.unlisted.length;
  return [
    report.notes.map(serverNote),
    report.split.length > 0 &&
      card(`The split “${site.settings.split.name}”`, stackedTable(split, report.split)),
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
      card("Most clicked", fittedTable(items, report.items)),
    ),
  ];
}
