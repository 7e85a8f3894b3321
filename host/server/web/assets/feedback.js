// Telling the user how things went, and asking before what cannot be undone.

import { button, element, find, messageOf } from "./dom.js";

const problem = find("problem", HTMLElement);

/** Does what the user asked for, and shows why if it fails. @param {() => unknown} action */
export async function attempt(action) {
  problem.textContent = "";
  await inBackground(action);
}

/** As `attempt`, for work that must not clear the message of another. @param {() => unknown} action */
export async function inBackground(action) {
  try {
    await action();
  } catch (error) {
    problem.textContent = messageOf(error);
  }
}

/** For a screen reader. @param {string} text */
export function announce(text) {
  find("announcer", HTMLElement).textContent = text;
}

/**
 * Resolves to whether the user chose `action`.
 * @param {string} title @param {string} action @param {import("./dom.js").Child[]} content
 * @returns {Promise<boolean>}
 */
export function confirm(title, action, content) {
  const dialog = element("dialog", { className: "prompt", ariaLabel: title });
  const hasField = content.some((part) => part instanceof HTMLInputElement);
  const choices = [
    button("Cancel", () => dialog.close(), { className: "", autofocus: !hasField }),
    element("button", { className: "primary", value: "yes" }, [action]),
  ];
  const parts = [element("h2", {}, [title]), ...content, element("div", { className: "bar" }, choices)];
  dialog.append(element("form", { method: "dialog" }, parts));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
