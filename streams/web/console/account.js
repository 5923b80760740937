// Signing in and out, and whose key is in use.
import { dropToken, get, keepToken, Refusal, site } from "./api.js";
import { badge, card, fill, form, h, note, problem } from "./dom.js";

const CONSOLE_ROLES = ["editor", "admin"];

export function signInPage(refusal, signedIn) {
  const submit = (token) => {
    keepToken(token);
    signedIn();
  };
  const field = form("Key or token", "Sign in", submit, {
    type: "password",
    autocomplete: "current-password",
  });
  const where = note(
    "An administrator makes you a key with “seealso keys add”. ",
    "The token is the server's SEEALSO_TOKEN, or in the file “token” in its data folder.",
  );
  return h("div", { class: "sign-in" }, card("Sign in", field, refusal && problem(refusal), where));
}

// Learns what the key may do, and the site's settings.
export async function signIn() {
  const { name, role } = await get("whoami");
  if (!CONSOLE_ROLES.includes(role))
    throw new Refusal(403, `The console needs a key with the role editor or admin. This one has ${role}.`);
  site.settings = await get("settings");
  site.keyName = name;
  site.isAdmin = role === "admin";
  fill(document.getElementById("caller"), h("bdi", {}, name ?? "The token"), badge(role));
}

export function signOut() {
  dropToken();
  site.settings = null; // the next key may have another role
}
