// An item's labels. Corrections are picks, so the next publish from the CMS does not undo them.
import { curate } from "./curate.js";
import { act, card, fill, form, h, note } from "./dom.js";
import { pickButton } from "./picks.js";

// As the server compares labels.
const folded = (label) => label.normalize("NFKC").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");
const others = (labels, label) => labels.filter((other) => folded(other) !== folded(label));
const has = (labels, label) => others(labels, label).length < labels.length;

const allow = (label) => (item) => ({ without_labels: others(item.without_labels, label) });

const give = (label) => (item) => ({
  ...allow(label)(item),
  with_labels: [...others(item.with_labels, label), label],
});

// A label that only an editor gave is gone once it is taken back. Any other needs a ban.
const take = (label) => (item) => {
  const { sources = [] } = item.labels.find((one) => has([one.label], label)) ?? {};
  const bans = !has(item.with_labels, label) || sources.includes("author") || sources.includes("readers");
  return {
    with_labels: others(item.with_labels, label),
    without_labels: bans ? [...others(item.without_labels, label), label] : item.without_labels,
  };
};

function chipLists(item) {
  const control = (sign, name, label, change, done) =>
    pickButton(item, sign, change(label), done, { "aria-label": `${name} ${label}`, title: name });
  const chip = ({ label, sources, votes, active }) => {
    const tally = votes ? `${votes > 0 ? "+" : "−"}${Math.abs(votes)} votes` : null;
    return h(
      "li",
      { class: active ? "chip" : "chip suggested" },
      h("span", { dir: "auto" }, label),
      h("small", {}, [...sources, tally].filter(Boolean).join(", ")),
      !active && control("+", "Add", label, give, "Label added"),
      control("×", "Remove", label, take, "Label removed"),
    );
  };
  const ban = (label) =>
    h(
      "li",
      { class: "chip suggested banned" },
      h("s", { dir: "auto" }, label),
      control("Allow", "Allow", label, allow, "Label allowed again"),
    );
  const list = (name, chips) => h("ul", { class: "chips", "aria-label": name }, chips);
  const section = (name, chips) => chips.length > 0 && [h("h3", {}, name), list(name, chips)];
  const active = item.labels.filter((one) => one.active);
  const suggested = item.labels.filter((one) => !one.active && !has(item.without_labels, one.label));
  return [
    active.length ? list("Labels", active.map(chip)) : note("It has none, so suggestions stand in."),
    section("Suggested", suggested.map(chip)),
    section("Banned from this item", item.without_labels.map(ban)),
  ];
}

export function labelsCard(id) {
  const [lists, unsaved] = [h("div"), h("div")];
  const save = (label) => act(() => curate(id, give(label), "Label added"));
  const offerAgain = (label) => {
    const onclick = async () => {
      if (!(await save(label))) return;
      if (problem.contains(document.activeElement)) field.focus();
      problem.remove();
    };
    const text = ["“", h("bdi", {}, label), "” is not saved. "];
    const problem = h("p", { class: "problem" }, text, h("button", { onclick }, "Try again"));
    unsaved.append(problem);
  };
  // The field is free for the next label at once, and gets this one back if the save fails.
  const add = async (text) => {
    const label = text.trim().replace(/\s+/g, " ");
    field.value = "";
    if (await save(label)) return;
    if (field.value) offerAgain(label);
    else field.value = text;
  };
  const adding = form("Another label", "Add", add, { pattern: ".*\\S.*" });
  const field = adding.querySelector("input");
  return { element: card("Labels", lists, adding, unsaved), show: (item) => fill(lists, chipLists(item)) };
}
