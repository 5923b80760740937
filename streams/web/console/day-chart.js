// A column for each day, with a part of it darker. A pointer, a finger or the arrow keys pick a day to read.
import { count, day, h, percent } from "./dom.js";

export const MOST_DAYS = 90;
const DAY = 86400000;

// A report's day is in the site's time zone already, so no zone may move it.
export const dayName = (date) => day(date, "UTC");

function withoutGaps(rows, empty) {
  const byDay = new Map(rows.map((row) => [row.day, row]));
  const last = Date.parse(rows.at(-1).day);
  const days = [];
  for (let time = Math.max(Date.parse(rows[0].day), last - (MOST_DAYS - 1) * DAY); time <= last; time += DAY) {
    const date = new Date(time).toISOString().slice(0, 10);
    days.push(byDay.get(date) ?? { day: date, ...empty });
  }
  return days;
}

// `names` has the field of the whole column and then that of its darker part. `say` puts a row into words.
export function dayChart(rows, names, say) {
  const [whole, part] = Object.keys(names);
  const days = withoutGaps(rows, { [whole]: 0, [part]: 0, rate: null });
  const most = Math.max(...days.map((row) => row[whole]));
  const [first, last] = [days[0], days.at(-1)].map((row) => dayName(row.day));
  const reading = h("p", { class: "reading", "aria-hidden": "true" });
  const slider = h("input", {
    type: "range",
    max: days.length - 1,
    "aria-label": "Day",
    oninput: () => pick(slider.valueAsNumber),
  });
  const columns = days.map((row, place) => {
    const darker = h("b", { style: { height: percent(row.rate ?? 0) } });
    const column = h("i", { style: { height: percent(row[whole] / most) } }, darker);
    return h("span", { onpointerenter: () => pick(place) }, column);
  });

  function pick(place) {
    const row = days[place];
    const share = row.rate === null ? "" : ` (${percent(row.rate)})`;
    slider.value = place;
    slider.ariaValueText = reading.textContent = `${dayName(row.day)}: ${say(row)}${share}`;
    for (const column of columns) column.classList.toggle("picked", column === columns[place]);
  }

  pick(days.length - 1);
  const label = `${names[whole]} on each day from ${first} to ${last}, ${count(most)} at most`;
  const key = (name, kind) => h("span", {}, h("i", { class: `swatch ${kind}` }), name);
  return h(
    "div",
    { class: "day-chart" },
    h("p", { class: "legend" }, key(`${names[whole]}, up to ${count(most)}`, "pale"), key(names[part], "")),
    h("div", { class: "days", role: "img", "aria-label": label }, columns),
    slider,
    h("p", { class: "axis" }, h("span", {}, first), days.length > 1 && h("span", {}, last)),
    reading,
  );
}
