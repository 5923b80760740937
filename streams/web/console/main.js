// Signing in, and choosing the page by the address.
import { dropToken, get, hasToken, keepToken, may, site } from "./api.js";
import { card, fill, form, h, note } from "./dom.js";
import { healthPage } from "./health.js";
import { itemPage } from "./item.js";
import { itemsPage } from "./items.js";
import { readersPage } from "./readers.js";
import { reportsPage } from "./reports.js";

const PAGES = {
  items: itemsPage,
  item: itemPage,
  readers: readersPage,
  reports: reportsPage,
  health: healthPage,
};
const FOR_ADMINS = ["readers", "health"];
const REFUSALS = {
  401: "That is neither a key nor the token.",
  403: "The console needs a key with the role editor or admin.",
};
const main = document.querySelector("main");
const contexts = document.getElementById("context");
let turn = 0;

function signInPage(refusal) {
  const submit = (token) => {
    keepToken(token);
    draw();
  };
  const field = form("Key or token", "Sign in", submit, { type: "password", autocomplete: "current-password" });
  const where = note(
    "An administrator makes you a key with “seealso keys add”. ",
    "The token is the server's SEEALSO_TOKEN, or in the file “token” in its data folder.",
  );
  const problem = refusal && h("p", { class: "problem", role: "alert" }, refusal);
  return h("div", { class: "sign-in" }, card("Sign in", field, problem, where));
}

async function content(page, query) {
  if (!hasToken()) return signInPage();
  try {
    if (!site.settings) {
      [site.settings, site.isAdmin] = await Promise.all([get("settings"), may("models")]);
      fill(
        contexts,
        Object.keys(site.settings.contexts).map((name) => h("option", {}, name)),
      );
      contexts.value = site.context;
      contexts.hidden = contexts.length < 2;
    }
    if (FOR_ADMINS.includes(page) && !site.isAdmin)
      return card("For administrators", note("An editor's key does not open this page."));
    return await PAGES[page](query);
  } catch (error) {
    if (!REFUSALS[error.status]) return card("That did not work", h("p", { role: "alert" }, error.message));
    dropToken();
    site.settings = null; // the next key may have another role
    return signInPage(REFUSALS[error.status]);
  }
}

async function draw(moved) {
  if (location.hash.startsWith("#token=")) {
    keepToken(decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#items");
  }
  const [name, search] = location.hash.slice(1).split("?");
  const page = Object.hasOwn(PAGES, name) ? name : "items";
  const own = ++turn;
  main.setAttribute("aria-busy", "true");
  const drawn = await content(page, Object.fromEntries(new URLSearchParams(search)));
  if (own !== turn) return;
  const focused = document.activeElement.dataset.key;
  fill(main, drawn).removeAttribute("aria-busy");
  for (const part of document.querySelectorAll(".top nav, .account")) part.hidden = !hasToken();
  for (const link of document.querySelectorAll(".top nav a")) {
    link.hidden = FOR_ADMINS.includes(link.hash.slice(1)) && !site.isAdmin;
    link.ariaCurrent = link.hash.startsWith(`#${page}`) ? "page" : null;
  }
  document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · seealso`;
  if (moved) scrollTo(0, 0);
  const same = [...main.querySelectorAll("[data-key]")].find((control) => control.dataset.key === focused);
  (same ?? (moved ? main : null))?.focus({ preventScroll: true });
}

contexts.addEventListener("change", () => {
  site.context = contexts.value;
  draw();
});
document.getElementById("sign-out").addEventListener("click", () => {
  dropToken();
  location.reload();
});
addEventListener("hashchange", () => draw(true));
addEventListener("redraw", () => draw());
draw();
