// Shows seealso's lists in each element with data-seealso, and reports what the reader does with them.
(() => {
  "use strict";
  const script = document.currentScript;
  if (window.seealso?.refresh || !script) return;
  const options = script.dataset;
  const STORED = "seealso-reader";
  const LEAST_READING_MS = 10000;
  const ROUTES = {
    similar: "similar",
    tags: "similar",
    readers: "similar",
    blend: "similar",
    feed: "feed",
    trending: "trending",
  };
  const lists = new WeakMap();
  const requests = new WeakMap();
  const reported = new Set();
  const earlyAnswer = window.seealso?.consented;
  let consented = Boolean(earlyAnswer ?? !("consent" in options));
  let knownId = storedId();
  let reader = null;
  let queue = [];
  let stopWatching = () => {};

  const address = (path) => new URL(path, script.src);
  const places = () => [...document.querySelectorAll("[data-seealso]")];
  const ownItem = () => options.item || places().find((place) => place.dataset.item)?.dataset.item;

  function newId() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return `anon-${[...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }

  function storedId() {
    try {
      const id = localStorage.getItem(STORED);
      return /^anon-[0-9a-f]{32}$/.test(id) ? id : null;
    } catch {
      return null;
    }
  }

  function stopReporting() {
    consented = false;
    knownId = reader = null;
    queue = [];
  }

  // The id is gone when another page has withdrawn consent. A page in the back/forward cache gets no
  // storage event for that, so we look before each use.
  function noticeWithdrawal() {
    if (knownId && knownId !== storedId()) stopReporting();
  }

  function identify() {
    noticeWithdrawal();
    if (!consented || navigator.globalPrivacyControl) return null;
    try {
      // For a signed reader too, whose other pages learn of a withdrawal only by its removal.
      if (!storedId()) localStorage.setItem(STORED, newId());
    } catch {
      // With a new id on every page, each would count as a visit that went nowhere. So there is none.
    }
    knownId = storedId();
    if (options.reader) return { reader: options.reader, signature: options.signature };
    return knownId && { reader: knownId };
  }

  function flush() {
    noticeWithdrawal();
    while (queue.length) navigator.sendBeacon(address("pixel"), JSON.stringify(queue.splice(0, 20)));
  }

  function report(action, item, link = {}) {
    const key = JSON.stringify([reader, action, item, link]);
    if (!reader || reported.has(key)) return;
    reported.add(key);
    queue.push({ ...reader, action, item, ...link });
    if (action !== "seen") flush();
    else if (queue.length === 1) setTimeout(flush, 500);
  }

  function webAddress(text) {
    try {
      const url = new URL(text, location.href);
      return text && /^https?:$/.test(url.protocol) ? url.href : null;
    } catch {
      return null;
    }
  }

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }

  function entryFor(entry, place, link) {
    const anchor = element("a", { href: webAddress(entry.url) });
    const image = "images" in place.dataset && webAddress(entry.image);
    if (image) anchor.append(element("img", { src: image, alt: "", loading: "lazy" }));
    anchor.append(element("span", { lang: entry.language, dir: "auto" }, entry.title || entry.url));
    const clicked = (event) => event.button < 2 && report("click", entry.id, link);
    anchor.addEventListener("click", clicked);
    anchor.addEventListener("auxclick", clicked);
    const watch = ([sight]) => sight.intersectionRatio >= 0.5 && report("seen", entry.id, link);
    const row = element("li", {}, anchor);
    new IntersectionObserver(watch, { threshold: 0.5 }).observe(row);
    return row;
  }

  function requestFor(place, via) {
    const {
      item = ownItem(),
      context = options.context,
      language,
      limit,
      type,
      category,
      label,
    } = place.dataset;
    // Without a reader, an id that nobody has gets what is trending, then what is new.
    const asking = via === "feed" ? (reader ?? { reader: newId() }) : {};
    const own = {
      id: item,
      by: via === "similar" ? "content" : via,
      reader: reader?.reader,
      type,
      category,
      label,
    };
    const count = Number(limit) || (via === "tags" ? 3 : 5);
    // One more, since a feed may hold this very page.
    const query = { context, language, limit: count + 1, ...asking, ...(ROUTES[via] === "similar" && own) };
    const url = address(ROUTES[via]);
    url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
    return { url, item, count };
  }

  async function fill(place) {
    const via = place.dataset.seealso || "similar";
    if (!Object.hasOwn(ROUTES, via)) throw new Error(`data-seealso must be one of ${Object.keys(ROUTES)}`);
    const request = requestFor(place, via);
    if (lists.has(place) && requests.get(place).item !== request.item) {
      lists.get(place).remove(); // those links belong to the previous page
      place.hidden = true;
    }
    requests.set(place, request);
    const reply = await fetch(request.url, { credentials: "omit" }).catch(() => {
      throw new Error(`no answer; is ${location.origin} in http.allowed_origins?`);
    });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(reply.status === 401 ? "the context is not public" : answer.error);
    if (requests.get(place) !== request) return;
    const shown = answer.items.filter((entry) => webAddress(entry.url) && entry.id !== request.item);
    const rows = shown
      .slice(0, request.count)
      .map((entry) => entryFor(entry, place, { via, source: request.item }));
    if (!rows.length && !lists.has(place)) return;
    const list = element("ul", { className: "seealso-list" }, ...rows);
    lists.get(place)?.remove();
    lists.set(place, list);
    place.append(list);
    place.hidden = !rows.length;
  }

  // Finished: the article's end has been in view, and the page open for a while.
  function watchReading(item) {
    const article = document.querySelector(options.article || "article") ?? document.querySelector("main");
    let open = 0;
    let reachedEnd = false;
    const timer = setInterval(() => {
      if (document.hidden) return;
      open += 500;
      reachedEnd ||= (article ?? document.body).getBoundingClientRect().bottom <= innerHeight + 50;
      if (reachedEnd && open >= LEAST_READING_MS) report("finish", item);
    }, 500);
    return () => clearInterval(timer);
  }

  function refresh() {
    const item = ownItem();
    reader = identify();
    stopWatching();
    if (item && reader) {
      report("view", item);
      stopWatching = watchReading(item);
    }
    for (const place of places()) fill(place).catch((error) => console.warn(`seealso: ${error.message}`));
  }

  function consent(given) {
    noticeWithdrawal();
    const changed = Boolean(given) !== consented;
    if (given) {
      consented = true;
      knownId = storedId();
    } else {
      stopReporting();
      try {
        localStorage.removeItem(STORED);
      } catch {
        // Then nothing was stored.
      }
    }
    if (changed) whenShown(refresh);
  }

  function whenShown(act) {
    if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => whenShown(act));
    else if (document.prerendering) document.addEventListener("prerenderingchange", act, { once: true });
    else act();
  }

  window.seealso = { consent, refresh: () => whenShown(refresh) };
  addEventListener("pagehide", flush);
  if (!(earlyAnswer ?? true)) consent(false);
  whenShown(refresh);
})();
