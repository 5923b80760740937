// The articles that an unpublished text could link to.
import { post, site } from "./api.js";
import { copy } from "./clipboard.js";
import { badge, day, fill, h, itemLink, latest, note, problem } from "./dom.js";

const KEPT = "seealso-draft";
const MOST_MIB = 1; // the server's limit. It may cut off a larger upload before it can say why.
const ARTICLES = 15;
const EMPTY = { title: "", text: "", language: "" };

// It outlasts other pages and a reload, but not the tab or a sign-out, since it may be under embargo.
const draft = { ...EMPTY, ...JSON.parse(sessionStorage.getItem(KEPT)) };
document.getElementById("sign-out").addEventListener("click", () => sessionStorage.removeItem(KEPT));

function keep() {
  try {
    sessionStorage.setItem(KEPT, JSON.stringify(draft));
  } catch {
    sessionStorage.removeItem(KEPT); // too large for it; a reload must not bring back an older text
  }
}

// Markdown may hold tags too, but it would read indented HTML as code.
const isHtml = (text) => /^\s*<[a-z!]/i.test(text) && !text.includes("](");

function isWebUrl(url) {
  const { protocol } = h("a", { href: url });
  return protocol === "http:" || protocol === "https:";
}

function linkTo({ id, title, url }, asHtml) {
  const words = (title || id).replace(/\s+/g, " ");
  if (asHtml) return h("a", { href: url }, words).outerHTML;
  const target = url.replace(/[\s()<>\\]/g, (mark) => ({ "(": "%28", ")": "%29" })[mark] ?? encodeURI(mark));
  return `[${words.replace(/[\\[\]*_`<>&]/g, "\\$&")}](${target})`;
}

function row(entry, asHtml) {
  const copyButton = (text, copied, done) => {
    const attributes = { type: "button", "aria-label": `${text} of ${entry.title || entry.id}` };
    return h("button", { ...attributes, onclick: () => copy(copied, done) }, text);
  };
  const title = h("p", {}, itemLink(entry), entry.linked && badge("Linked already", "good"));
  const hasUrl = Boolean(entry.url) && isWebUrl(entry.url);
  const facts = h("small", {}, day(entry.date), " · ", hasUrl ? entry.url : "It has no url to link to.");
  const controls =
    hasUrl &&
    h(
      "div",
      { class: "controls" },
      copyButton("Copy link", linkTo(entry, asHtml), `Copied as ${asHtml ? "HTML" : "Markdown"}`),
      copyButton("Copy url", entry.url, "Copied"),
    );
  return h("li", {}, h("div", {}, title, facts, controls));
}

async function articles({ title, text, language }) {
  if (!(title + text).trim()) return note("Give a title or paste a text, and they appear here.");
  const asHtml = isHtml(text);
  const item = { title, language: language.trim() || undefined };
  const body = asHtml ? { item: { ...item, html: text } } : { item, markdown: text };
  const mib = new Blob([JSON.stringify(body)]).size / 2 ** 20;
  if (mib > MOST_MIB)
    throw new Error(
      `This draft has ${(Math.ceil(mib * 10) / 10).toFixed(1)} MiB, and a draft may have ${MOST_MIB} MiB. ` +
        "Take out embedded images, or paste only its first part.",
    );
  const { items } = await post("similar", body, { context: site.context, limit: ARTICLES });
  const rows = items.map((entry) => row(entry, asHtml));
  return rows.length
    ? h("ol", { class: "rows" }, rows)
    : note("No article in this context and language has anything in common with it.");
}

export function draftPage() {
  const results = h("div");
  const show = latest(results, () => articles(draft).catch((error) => problem(error.message)));
  const field = (name, label, tag, attributes) => {
    const oninput = ({ target }) => {
      draft[name] = target.value;
      keep();
    };
    const input = Object.assign(h(tag, { dir: "auto", oninput, ...attributes }), { value: draft[name] });
    return h("label", {}, h("span", {}, label), input);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    fill(results, note("Looking…"));
    show(null, 0);
  };
  const form = h(
    "form",
    { class: "card", onsubmit },
    h(
      "div",
      { class: "headline" },
      field("title", "Title", "input"),
      field("language", "Language", "input", { placeholder: site.settings.default_language }),
    ),
    field("text", "Text, Markdown or HTML", "textarea", { rows: 16 }),
    h("div", { class: "controls" }, h("button", {}, "Find articles")),
    note("The server stores nothing of it. This tab keeps it until you sign out."),
  );
  show(null, 0);
  const heading = "Articles to link to";
  const found = h("section", { class: "card", "aria-label": heading, "aria-live": "polite" }, h("h2", {}, heading), results);
  return [h("h1", {}, "Draft"), h("div", { class: "halves draft" }, form, found)];
}
