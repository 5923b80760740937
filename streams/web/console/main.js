// Choosing the page and the context by the address.
import { signIn, signInPage, signOut } from "./account.js";
import { DEFAULT_CONTEXT, hasToken, keepToken, site } from "./api.js";
import { card, fill, h, note, route, toast } from "./dom.js";
import { draftPage } from "./draft.js";
import { healthPage } from "./health.js";
import { itemPage } from "./item.js";
import { itemsPage } from "./items.js";
import { readersPage } from "./readers.js";
import { reportsPage } from "./reports.js";

// A page gets the address's query, and `onRedraw` to say how it follows an action without being replaced.
const PAGES = {
  items: itemsPage,
  item: itemPage,
  draft: draftPage,
  readers: readersPage,
  reports: reportsPage,
  health: healthPage,
};
const FOR_ADMINS = ["readers", "health"];
const main = document.querySelector("main");
const contexts = document.getElementById("context");
let turn = 0;
let shown = {}; // the page in `main`: its address, its content, and perhaps how to refresh it

function address() {
  const [, name, search] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const query = Object.fromEntries(new URLSearchParams(search));
  return { page: Object.hasOwn(PAGES, name) ? name : "items", query };
}

function drawFrame(page) {
  for (const part of document.querySelectorAll(".top nav, .account")) part.hidden = !site.settings;
  for (const link of document.querySelectorAll(".top a")) {
    const [own] = link.hash.slice(1).split("?");
    link.href = route(own);
    link.hidden = FOR_ADMINS.includes(own) && !site.isAdmin;
    link.ariaCurrent = link.closest("nav") && own.startsWith(page) ? "page" : null;
  }
  const names = [...new Set([...Object.keys(site.settings?.contexts ?? {}), site.context])];
  if (names.join() !== [...contexts.options].map((option) => option.value).join())
    contexts.replaceChildren(...names.map((name) => new Option(name, name)));
  contexts.value = site.context;
  contexts.hidden = names.length < 2;
  document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · seealso`;
}

function askForKey(refusal) {
  turn++;
  signOut();
  fill(main, signInPage(refusal, draw)).removeAttribute("aria-busy");
  drawFrame();
  main.querySelector("input").focus();
}

// What stands in for a page that may not be shown.
function barrier(page) {
  if (!Object.hasOwn(site.settings.contexts, site.context))
    return card("No such context", note(`The settings have no “${site.context}”. Choose another above.`));
  if (FOR_ADMINS.includes(page) && !site.isAdmin)
    return card("For administrators", note("An editor's key does not open this page."));
  return null;
}

function failure(error) {
  const again = h("div", { class: "controls" }, h("button", { onclick: draw }, "Try again"));
  return card("That did not work", h("p", { role: "alert" }, error.message), again);
}

// Shows the page of the address. If that one is shown already, it is brought up to date.
async function draw() {
  if (location.hash.startsWith("#token=")) {
    signOut();
    // Unlike `decodeURIComponent`, this takes a stray percent sign.
    keepToken(new URLSearchParams(location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)).get("token"));
    history.replaceState(null, "", "#items");
  }
  const place = address();
  site.context = place.query.context || DEFAULT_CONTEXT;
  if (!hasToken()) return askForKey();
  const own = ++turn;
  const stays = location.hash === shown.hash;
  const isOnScreen = stays && Boolean(site.settings);
  let next = stays && shown.refresh ? shown : { hash: location.hash, page: place.page };
  main.setAttribute("aria-busy", "true");
  try {
    if (!site.settings) await signIn();
    const barred = barrier(place.page); // also for a page that was drawn for another key
    if (barred) next = { hash: location.hash, page: place.page, content: barred };
    else if (next.refresh) await next.refresh();
    else next.content = await PAGES[place.page](place.query, (refresh) => (next.refresh = refresh));
  } catch (error) {
    if (own !== turn) return;
    if (error.status === 403 && !site.settings) return askForKey(error.message);
    if (isOnScreen) toast(`This page may be out of date. ${error.message}`, true);
    next = isOnScreen ? shown : { content: failure(error) };
  }
  if (own !== turn) return;
  // A tab or another context changes a part of the page, so the person keeps their place.
  const keepsPlace = stays || (next.page === shown.page && document.activeElement.closest(".tabs, .account"));
  if (!keepsPlace) fill(main);
  if (next !== shown || !isOnScreen) fill(main, next.content);
  shown = next;
  main.removeAttribute("aria-busy");
  drawFrame(place.page);
  if (!keepsPlace) scrollTo(0, 0);
  if (!keepsPlace || document.activeElement === document.body) main.focus({ preventScroll: true });
}

contexts.addEventListener("change", () => {
  const { page, query } = address();
  location.hash = route(page, { ...query, context: contexts.value });
});
document.getElementById("sign-out").addEventListener("click", () => {
  signOut();
  location.reload();
});
// The page stays in `shown`, so what was typed into it is back after signing in again.
addEventListener("unauthorized", () =>
  askForKey(
    site.settings
      ? "Your key is no longer accepted. It may have been removed. Sign in with another."
      : "That is neither a key nor the token.",
  ),
);
addEventListener("hashchange", draw);
addEventListener("redraw", ({ detail }) => {
  const drawing = site.settings && draw();
  detail?.push?.(drawing);
});
draw();
