// The list of past sessions, latest first.

import * as api from "./api.js";
import { element, find } from "./dom.js";
import { inBackground } from "./feedback.js";

/** How many sessions are listed. The rest are reached by searching. */
const MAX_SHOWN = 100;
/** How long typing must pause before the server is asked, in milliseconds. */
const PAUSE = 200;
const list = find("sessions", HTMLElement);
const filter = find("filter", HTMLInputElement);
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The title of every session that has been listed, by its id. @type {Map<string, string>} */
const titles = new Map();
let requests = 0;
let timer = 0;

export async function refreshSessions() {
  const request = ++requests;
  const found = await api.sessions(filter.value);
  for (const { session_id: id, title } of found) titles.set(id, title ?? "");
  if (request === requests)
    draw(found.sort((a, b) => Date.parse(b.last_updated) - Date.parse(a.last_updated)));
}

/** @param {string} id */
export const titleOf = (id) => titles.get(id) ?? "";

/** Marks the session that the address names. */
export function markCurrent() {
  for (const link of list.querySelectorAll("a"))
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
}

/** @param {SessionMeta[]} found */
function draw(found) {
  const focused = list.querySelector("a:focus")?.getAttribute("href");
  list.replaceChildren(...found.slice(0, MAX_SHOWN).map(entry));
  if (found.length === 0) remark(filter.value ? "No session matches." : "No sessions yet.");
  if (found.length > MAX_SHOWN) remark(`Search to reach ${found.length - MAX_SHOWN} older ones.`);
  markCurrent();
  [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
}

/** @param {string} text */
const remark = (text) => list.append(element("li", { className: "quiet" }, [text]));

/** @param {SessionMeta} meta */
function entry({ session_id: id, parent_id: parent, title, last_updated: updated, excerpt }) {
  const link = element("a", { href: `#${encodeURIComponent(id)}` }, [
    element("span", { dir: "auto" }, [title ?? id]),
    ...(excerpt ? [element("small", { dir: "auto" }, [excerpt])] : []),
    element("small", { className: "quiet" }, [`${parent ? "Fork · " : ""}${when.format(new Date(updated))}`]),
  ]);
  return element("li", {}, [link]);
}

filter.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => inBackground(refreshSessions), PAUSE);
});
