// The list of past sessions, latest first.

import * as api from "./api.js";
import { element, find } from "./dom.js";

/** The rest are reached by searching. */
const MAX_SHOWN = 100;
const list = find("sessions", HTMLElement);
const filter = find("filter", HTMLInputElement);
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @type {SessionMeta[]} */
let metas = [];

export async function refreshSessions() {
  metas = (await api.sessions()).sort((a, b) => Date.parse(b.last_updated) - Date.parse(a.last_updated));
  draw();
}

/** Marks the session that the address names. */
export function markCurrent() {
  for (const link of list.querySelectorAll("a"))
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
}

function draw() {
  const focused = list.querySelector("a:focus")?.getAttribute("href");
  const wanted = filter.value.trim().toLowerCase();
  const found = metas.filter(
    (meta) => meta.title?.toLowerCase().includes(wanted) || meta.session_id.startsWith(wanted),
  );
  list.replaceChildren(...found.slice(0, MAX_SHOWN).map(entry));
  if (found.length === 0) remark(metas.length ? "No session matches." : "No sessions yet.");
  if (found.length > MAX_SHOWN) remark(`Search to reach ${found.length - MAX_SHOWN} older ones.`);
  markCurrent();
  [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
}

/** @param {string} text */
const remark = (text) => list.append(element("li", { className: "quiet" }, [text]));

/** @param {SessionMeta} meta */
function entry({ session_id: id, parent_id: parent, title, last_updated: updated }) {
  const link = element("a", { href: `#${encodeURIComponent(id)}` }, [
    element("span", { dir: "auto" }, [title ?? id]),
    element("small", { className: "quiet" }, [`${parent ? "Fork · " : ""}${when.format(new Date(updated))}`]),
  ]);
  return element("li", {}, [link]);
}

filter.addEventListener("input", draw);
