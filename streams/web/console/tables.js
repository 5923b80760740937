// Laying out the figures and notes of reports, so that they fit a phone too.
import { count, fill, h, note, table, toast } from "./dom.js";

const MOST_ROWS = 1000; // a page with more is slow to draw

export const halves = (...cards) => h("div", { class: "halves" }, cards);

// The server puts the names of fields and actions between backticks.
export const serverNote = (text) =>
  note(text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part)));

// Its text wraps anywhere, since an id or a query may have no space.
export const fittedTable = (...given) => h("div", { class: "fitted" }, table(...given));

// For more columns than fit a phone. There each row becomes a block, whose cells carry their headings.
export function stackedTable(...given) {
  const whole = fittedTable(...given);
  whole.classList.add("stacked");
  const headings = whole.querySelectorAll("th");
  for (const cell of whole.querySelectorAll("td"))
    cell.dataset.heading = headings[cell.cellIndex].textContent;
  return whole;
}

// The first rows of `total`, and a button for more. `load` gets that many rows, and `draw` makes a list or table.
export function withMore(rows, total, load, draw) {
  const box = h("div");
  const show = (shown) => {
    const limit = Math.min(5 * shown.length, MOST_ROWS);
    const more = async () => {
      show(await load(limit));
      box.querySelectorAll("tbody > tr, .rows > li")[shown.length]?.querySelector("a").focus();
    };
    const onclick = () => more().catch((error) => toast(error.message, true));
    const rest = h(
      "div",
      { class: "spread more" },
      note(`And ${count(total - shown.length)} more.`),
      limit > shown.length && h("button", { type: "button", onclick }, "Show more"),
    );
    return fill(box, draw(shown), total > shown.length && rest);
  };
  return show(rows);
}
