// An item's labels. Corrections are picks, so the next publish from the CMS does not undo them.
import { curate } from "./api.js";
import { act, button, card, form, h, note } from "./dom.js";

const folded = (label) => label.normalize("NFKC").toLowerCase();
const others = (labels, label) => labels.filter((other) => folded(other) !== folded(label));

const give = (label) => (item) => ({
  with_labels: [...others(item.with_labels, label), label],
  without_labels: others(item.without_labels, label),
});

const take = (label) => (item) => ({
  with_labels: others(item.with_labels, label),
  without_labels: [...others(item.without_labels, label), label],
});

export function labelsCard(item) {
  const control = (sign, name, label, change, done) =>
    button(sign, () => curate(item.id, change(label)), done, {
      "aria-label": `${name} ${label}`,
      title: name,
    });
  const chip = ({ label, sources, votes, active }) => {
    const tally = votes ? `${votes > 0 ? "+" : "−"}${Math.abs(votes)} votes` : null;
    const refused = item.without_labels.length > others(item.without_labels, label).length;
    return h(
      "li",
      { class: active ? "chip" : "chip suggested" },
      h(refused ? "s" : "span", { dir: "auto" }, label),
      h("small", {}, [...sources, tally].filter(Boolean).join(", ")),
      !active && control("+", "Add", label, give, "Label added"),
      !refused && control("×", "Remove", label, take, "Label removed"),
    );
  };
  const chips = (active) => item.labels.filter((label) => label.active === active).map(chip);
  const add = (text) => act(() => curate(item.id, give(text.trim().replace(/\s+/g, " "))), "Label added");
  return card(
    "Labels",
    chips(true).length
      ? h("ul", { class: "chips" }, chips(true))
      : note("It has none, so suggestions stand in."),
    chips(false).length > 0 && [
      h("h3", {}, "Suggested or removed"),
      h("ul", { class: "chips" }, chips(false)),
    ],
    form("Another label", "Add", add, { pattern: ".*\\S.*", "data-key": "label" }),
  );
}
