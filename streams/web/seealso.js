// Shows seealso's lists in each element with data-seealso, and reports what the reader does with them.
(() => {
  "use strict";
  const script = document.currentScript;
  if (window.seealso?.refresh || !script) return;
  const STORED = "seealso-reader";
  const ALIASED = "seealso-aliased";
  const LEAST_READING_MS = 10000;
  const MOST_LISTS = 12;
  const MOST_ENTRIES = 100;
  const FILTER = /^data-((not-)?(type|category|label)|author|exclude|language|max-age-days|min-score|half-life-hours)$/;
  const sources = new WeakMap();
  const reported = new Set();
  const earlyAnswer = window.seealso?.consented;
  let options = script.dataset;
  let consented = Boolean(earlyAnswer ?? !("consent" in options));
  let knownId = storedId();
  let reader = null;
  let queue = [];
  let reading, loading;

  const json = JSON.stringify;
  const address = (path) => new URL(path, script.src);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const warn = (message, ...places) => console.warn(`seealso: ${message}`, ...places);

  function attempt(act) {
    try {
      return act();
    } catch {
      return null;
    }
  }

  function newId() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return `anon-${[...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  }

  function storedId() {
    return attempt(() => localStorage.getItem(STORED).match(/^anon-[0-9a-f]{32}$/)[0]);
  }

  function stopReporting() {
    consented = false;
    knownId = reader = null;
    queue = [];
    reported.clear();
  }

  // Another page may have withdrawn consent. A cached page gets no storage event, so we look each time.
  function noticeWithdrawal() {
    if (knownId && knownId !== storedId()) stopReporting();
  }

  function identify() {
    noticeWithdrawal();
    if (!consented || navigator.globalPrivacyControl) return null;
    const signed = options.reader && { reader: options.reader, signature: options.signature ?? "" };
    attempt(() => {
      // After a logout, the old id would go on adding to the account.
      if (!storedId() || (!signed && localStorage.getItem(ALIASED))) {
        localStorage.setItem(STORED, newId());
        localStorage.removeItem(ALIASED);
      }
      if (signed && "alias" in options && !localStorage.getItem(ALIASED)) {
        localStorage.setItem(ALIASED, "1");
        send({ event: "alias", ...signed, was: storedId() });
      }
    });
    knownId = storedId();
    return signed || (knownId && { reader: knownId });
  }

  const send = (events) => navigator.sendBeacon(address("pixel"), json(events));

  function flush() {
    noticeWithdrawal();
    while (queue.length) send(queue.splice(0, 20));
  }

  function report(action, item, link = {}) {
    const key = json([reader, action, item, link]);
    if (!reader || reported.has(key)) return;
    reported.add(key);
    queue.push({ ...reader, action, item, ...link });
    if (action !== "seen") flush();
    else if (queue.length === 1) setTimeout(flush, 500);
  }

  // An article is a teaser if it stands above the heading, or is a small part of main.
  function story() {
    const marks = all("article, h1, main");
    const start = marks.findLastIndex((mark) => !mark.matches("article"));
    const [main] = all("main");
    const [tallest] = all("article")
      .filter(
        (one) =>
          one.querySelector("h1") ||
          (marks.indexOf(one) > start && !(main?.offsetHeight > 5 * one.offsetHeight)),
      )
      .sort((one, other) => other.offsetHeight - one.offsetHeight);
    return attempt(() => all(options.article)[0]) ?? tallest ?? main ?? document.body;
  }

  function watchReading(page, item) {
    if (reading?.page !== page) {
      reading = { page, open: 0 };
      reported.clear();
    }
    reading.item ??= item;
    if (reading.item) report("view", reading.item);
  }

  setInterval(() => {
    if (document.hidden || !reader || !reading?.item) return;
    reading.open += 500;
    if (!reading.reachedEnd) {
      const { bottom, width } = story().getBoundingClientRect();
      reading.reachedEnd = width && bottom <= innerHeight + 50;
    }
    if (reading.reachedEnd && reading.open >= LEAST_READING_MS) report("finish", reading.item);
  }, 500);

  function webAddress(text) {
    return text && attempt(() => new URL(text, location.href).href.match(/^https?:.*/)[0]);
  }

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }

  function rowFor(entry, { dataset }, link, timeZone = "UTC") {
    const { id, language: lang, date } = entry;
    const anchor = element("a", { href: webAddress(entry.url) });
    const image = "images" in dataset && webAddress(entry.image);
    if (image) anchor.append(element("img", { src: image, alt: "", loading: "lazy" }));
    anchor.append(element("span", { lang, dir: "auto" }, entry.title || entry.url));
    const clicked = (event) => event.button < 2 && report("click", id, link);
    anchor.addEventListener("click", clicked);
    anchor.addEventListener("auxclick", clicked);
    const row = element("li", {}, anchor);
    const add = (part, name, properties, text) =>
      dataset.show?.includes(part) &&
      text &&
      row.append(" ", element(name, { className: `seealso-${part}`, ...properties }, text));
    const day = attempt(() => new Date(date).toLocaleDateString(lang, { dateStyle: "long", timeZone }));
    add("date", "time", { dateTime: date }, day ?? date.slice(0, 10));
    add("authors", "span", { dir: "auto" }, entry.authors.join(", "));
    add("summary", "p", { lang, dir: "auto" }, entry.summary);
    const watch = ([sight]) => sight.intersectionRatio >= 0.5 && report("seen", id, link);
    new IntersectionObserver(watch, { threshold: 0.5 }).observe(row);
    return row;
  }

  // It replaces whatever list is there: ours, a copy of ours, or one in the built page.
  function show(place, rows) {
    const old = all(".seealso-list", place).filter((list) => list.closest("[data-seealso]") === place);
    const focused = old.some((list) => list.matches(":focus-within")) && document.activeElement.href;
    const list = element("ul", { className: "seealso-list" }, ...rows);
    if (rows.length) old.length ? old[0].before(list) : place.append(list);
    if (rows.length || old.length) place.hidden = !rows.length;
    for (const one of old) one.remove();
    const links = all("a", list);
    if (focused) (links.find((link) => link.href === focused) ?? links[0])?.focus({ preventScroll: true });
  }

  function jobFor(place, own) {
    const { seealso, item, context, limit, unread = "false", show: parts = "" } = place.dataset;
    const query = { list: seealso || "similar", has_url: true, unread: unread !== "false" };
    for (const { name, value: text } of place.attributes) {
      if (!text || !FILTER.test(name)) continue;
      const value = /^\s*\[\s*["'\]]/.test(text) ? attempt(() => JSON.parse(text)) : text;
      if (!value) return warn(`${name}: is not a JSON array`, place);
      query[name.slice(5).replaceAll("-", "_")] = value;
    }
    const isCount = Number.isInteger(+limit) && limit >= 1 && limit <= 1000;
    if (limit && !isCount) warn("data-limit: must be a whole number from 1 to 1000", place);
    if (/\w/.test(parts.replace(/date|authors|summary/g, "")))
      warn("data-show: takes date, authors and summary", place);
    const wanted = isCount ? +limit : query.list === "tags" ? 3 : 5;
    const source = item ? { id: item } : own;
    const key = json(source);
    if ((sources.get(place) ?? key) !== key) show(place, []); // those links belong to the previous page
    sources.set(place, key);
    const page = { ...source, context: context || options.context || "default" };
    return { place, query, wanted, page, rows: [] };
  }

  async function ask(body) {
    const get = (path, more) =>
      fetch(address(path), { credentials: "omit", cache: "no-store", ...more }).catch(() => null);
    // As plain text, it needs no preflight.
    const reply = await get("page", { method: "POST", body: json(body) });
    const answer = await reply?.json().catch(() => null);
    if (answer?.lists || answer?.error) return answer;
    if (reply) return { error: `the server answered with status ${reply.status}` };
    // Any origin may read the script, and only an allowed one a list.
    const isRefused = (await get(`seealso.js?${Date.now()}`))?.ok && !(await get("trending"));
    return {
      error: isRefused
        ? `${location.origin} is not in http.allowed_origins`
        : `no answer from ${address(".")}`,
    };
  }

  // The jobs that an error is about. The others are asked for again.
  function culprits(jobs, { error }) {
    const place = error.match(/^lists\.(\d+)/)?.[1];
    if (place) return [jobs[place]];
    if (/^unknown item/.test(error)) return jobs.filter(({ query }) => !/^(feed|trending)$/.test(query.list));
    return /^signature/.test(error)
      ? jobs.filter(({ query }) => query.list === "feed" || query.unread)
      : jobs;
  }

  function inAttributes(error) {
    const cause = error.replace(/^lists\.\d+[.:] ?|; (lists\.|this needs).*/g, "");
    const attribute = (name) => ({ list: "seealso", id: "item" })[name] ?? name.replaceAll("_", "-");
    return cause.replace(/^\w+(?=[.:])/, (name) => `data-${attribute(name)}`);
  }

  async function fill(jobs, run) {
    const shown = [];
    let asker = reader;
    while (jobs.length) {
      const [{ page }] = jobs;
      const batch = jobs.filter((job) => json(job.page) === json(page)).slice(0, MOST_LISTS);
      noticeWithdrawal();
      asker &&= reader;
      const lists = batch.map(({ query, wanted, rows }) => ({
        ...query,
        unread: query.unread && Boolean(asker),
        limit: Math.min(wanted - rows.length, MOST_ENTRIES),
      }));
      const answer = await ask({ ...page, ...asker, shown, lists });
      if (loading !== run) return;
      let done;
      if (answer.error) {
        done = culprits(batch, answer);
        if (/^signature/.test(answer.error)) asker = null;
        warn(inAttributes(answer.error), ...done.map((job) => job.place));
      } else {
        if (answer.id) watchReading(run.page, answer.id);
        done = batch.filter(({ place, query, wanted, rows }, at) => {
          const { items } = answer.lists[at];
          const link = { via: query.list, source: page.id ?? answer.id };
          shown.push(...items.map((entry) => entry.id));
          for (const entry of items)
            if (webAddress(entry.url)) rows.push(rowFor(entry, place, link, answer.timezone));
          show(place, rows);
          return items.length < MOST_ENTRIES || rows.length >= wanted;
        });
      }
      jobs = jobs.filter((job) => !done.includes(job));
    }
    loading = null;
  }

  function refresh() {
    options = (all("script").find((one) => one.src === script.src) ?? script).dataset;
    if (options.article && !attempt(() => all(options.article))) warn("data-article: is not a CSS selector");
    const places = all("[data-seealso]");
    const id = options.item || places.find((place) => place.dataset.item)?.dataset.item;
    const url = (all("link[rel~=canonical]")[0]?.href || location.href).replace(/#(?!!?\/).*/, "");
    const page = id || url;
    reader = identify();
    watchReading(page, id);
    // A list that nobody sees, since only an answer names the item of a url.
    if (reader && !id && !places.length) (places[0] = element("p")).dataset.seealso = "trending";
    const jobs = places.map((place) => jobFor(place, id ? { id } : { url })).filter(Boolean);
    const key = json([reader, jobs.map((job) => [job.page, job.query, job.wanted])]);
    // Turbo's first load calls for what is on its way already.
    if (loading?.key === key && places.every((place) => loading.places.includes(place))) return;
    fill(jobs, (loading = { key, places, page }));
  }

  function consent(given) {
    noticeWithdrawal();
    const changed = Boolean(given) !== consented;
    if (given) {
      consented = true;
      knownId = storedId();
    } else {
      stopReporting();
      attempt(() => [STORED, ALIASED].forEach((name) => localStorage.removeItem(name)));
    }
    if (changed) whenShown();
  }

  function whenShown() {
    if (document.readyState === "loading") addEventListener("DOMContentLoaded", whenShown);
    else if (document.prerendering) document.addEventListener("prerenderingchange", whenShown);
    else refresh();
  }

  window.seealso = { consent, refresh: whenShown };
  addEventListener("pagehide", flush);
  addEventListener("pageshow", (event) => event.persisted && refresh());
  if (!(earlyAnswer ?? true)) consent(false);
  whenShown();
})();
