// Asks for the server's token, and keeps it for this tab.

import { find } from "./dom.js";

const KEY = "reigner.token";
const dialog = find("login", HTMLDialogElement);
const field = find("token", HTMLInputElement);

export const token = () => sessionStorage.getItem(KEY);

/**
 * Waits for a token in place of `refused`. Requests that fail together share one dialog.
 * @param {string | null} refused
 */
export async function replaceToken(refused) {
  if (token() !== refused) return;
  if (!dialog.open) {
    find("refused", HTMLElement).hidden = refused === null;
    field.value = dialog.returnValue = "";
    dialog.showModal();
  }
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (!dialog.returnValue) throw new Error("This server needs its token. Reload the page to enter it.");
  sessionStorage.setItem(KEY, field.value.trim());
}
