// Asks for the server's token, and keeps it for this tab.

import { find } from "./dom.js";

const KEY = "reigner.token";
const dialog = find("login", HTMLDialogElement);
const field = find("token", HTMLInputElement);
const locked = find("locked", HTMLElement);

export const token = () => sessionStorage.getItem(KEY);

/** @type {Promise<void> | undefined} */
let given;

/**
 * Waits for a token in place of `refused`. Requests that fail together share one dialog. If that is dismissed they go
 * on waiting, so the page is still where the address says once the token comes.
 * @param {string | null} refused
 */
export async function replaceToken(refused) {
  if (token() !== refused) return;
  given ??= prompt(refused !== null).finally(() => (given = undefined));
  await given;
}

/** @param {boolean} wasRefused */
async function prompt(wasRefused) {
  find("refused", HTMLElement).hidden = !wasRefused;
  for (;;) {
    field.value = dialog.returnValue = "";
    dialog.showModal();
    await next(dialog, "close");
    if (dialog.returnValue) return sessionStorage.setItem(KEY, field.value.trim());
    locked.hidden = false;
    await next(find("unlock", HTMLElement), "click");
    locked.hidden = true;
  }
}

/** @param {EventTarget} target @param {string} type */
const next = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
