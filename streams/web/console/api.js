// Asking the server. The key or token lives in this tab only, and never in a cookie, which other sites could use.
const TOKEN = "seealso-token";

export const DEFAULT_CONTEXT = "default";
export const site = { settings: null, keyName: null, isAdmin: false, context: DEFAULT_CONTEXT };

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
  const key = sessionStorage.getItem(TOKEN);
  // A header takes bytes, each as one character.
  const token = String.fromCharCode(...new TextEncoder().encode(key ?? ""));
  const reply = await fetch(`${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "The server does not answer.");
  });
  if (reply.ok) return reply;
  // A late answer for an earlier key says nothing about the one in use.
  if (reply.status === 401 && key !== null && key === sessionStorage.getItem(TOKEN))
    dispatchEvent(new Event("unauthorized"));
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
