// Asks for a token and keeps it for this tab, or sends the browser to the identity provider.

import { find } from "./dom.js";

const KEY = "reigner.token";
/** The view to come back to from the provider. */
const RETURN_KEY = "reigner.return";
/** By the `sign_in` parameter that the server sends the browser back with. */
const FAILURES = new Map([
  ["expired", "That sign-in took too long, or began in another browser. Try again."],
  ["failed", "The sign-in did not succeed. The server's log says why."],
]);
const dialog = find("login", HTMLDialogElement);
const field = find("token", HTMLInputElement);
const locked = find("locked", HTMLElement);

const failure = FAILURES.get(new URLSearchParams(location.search).get("sign_in") ?? "");
const returnTo = sessionStorage.getItem(RETURN_KEY);
sessionStorage.removeItem(RETURN_KEY);
if (failure || returnTo) history.replaceState(null, "", location.pathname + (returnTo ?? location.hash));

export const token = () => sessionStorage.getItem(KEY);

/** @type {Promise<void> | undefined} */
let given;

/**
 * Waits for a token in place of `refused`. Requests that fail together share one dialog. If that is dismissed they go
 * on waiting, so the page is still where the address says once the token comes.
 * @param {string | null} refused @param {string} [signInUrl] Given if the server has an identity provider.
 */
export async function replaceToken(refused, signInUrl) {
  if (token() !== refused) return;
  given ??= prompt(refused !== null, signInUrl).finally(() => (given = undefined));
  await given;
}

/** @param {boolean} wasRefused @param {string} [signInUrl] */
async function prompt(wasRefused, signInUrl) {
  find("refused", HTMLElement).textContent = wasRefused ? "The server did not accept that token." : (failure ?? "");
  const provider = find("provider", HTMLButtonElement);
  provider.hidden = !signInUrl;
  provider.onclick = () => signIn(signInUrl ?? "");
  find("give-token", HTMLElement).classList.toggle("primary", !signInUrl);
  for (;;) {
    field.value = dialog.returnValue = "";
    dialog.showModal();
    await next(dialog, "close");
    if (dialog.returnValue) break;
    locked.hidden = false;
    await next(find("unlock", HTMLElement), "click");
    locked.hidden = true;
  }
  sessionStorage.setItem(KEY, field.value.trim());
  field.value = "";
  dispatchEvent(new Event("reigner:account"));
}

/** @param {string} url */
function signIn(url) {
  // The server would take a token in place of the sign-in's cookie.
  sessionStorage.removeItem(KEY);
  sessionStorage.setItem(RETURN_KEY, location.hash);
  location.assign(url);
}

/** @param {EventTarget} target @param {string} type */
const next = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
