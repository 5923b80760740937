// Asking the server. The key or token lives in this tab only, and never in a cookie, which other sites could use.
const TOKEN = "seealso-token";

export const site = { settings: null, isAdmin: false, context: "default" };

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token.trim());
export const dropToken = () => sessionStorage.removeItem(TOKEN);

async function request(method, path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  // A header takes bytes, each as one character.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  const reply = await fetch(`${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "The server does not answer.");
  });
  if (reply.ok) return reply;
  const answer = await reply.json().catch(() => ({}));
  throw new Refusal(reply.status, answer.error ?? answer.errors?.[0].reason ?? `Error ${reply.status}`);
}

export const get = async (path, query) => (await request("GET", path, query)).json();
export const post = async (path, body, query) => (await request("POST", path, query, body)).json();
export const remove = (path) => request("DELETE", path);

export async function getLines(path, query) {
  const text = await (await request("GET", path, query)).text();
  return text.split("\n").filter(Boolean).map(JSON.parse);
}

// Whether the key's role allows a route.
export const may = (path) =>
  get(path).then(
    () => true,
    (error) => (error.status === 403 ? false : Promise.reject(error)),
  );

const PICKS = ["pinned", "blocked", "with_labels", "without_labels"];

// Changes an item's picks as they stand now, and returns once the lists have followed.
export async function curate(id, change) {
  const before = await get("item", { id });
  const picks = { ...Object.fromEntries(PICKS.map((name) => [name, before[name]])), ...change(before) };
  await post("events", { event: "curate", id, ...picks });
  for (let tries = 0; tries < 100; tries++) {
    const item = await get("item", { id });
    if (!item.pending && PICKS.every((name) => JSON.stringify(item[name]) === JSON.stringify(picks[name])))
      return;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Refusal(0, "It is saved, but the lists have not followed yet.");
}
