// Joins the page's parts, and shows the view that the address names.

import { showAccount } from "./account.js";
import * as api from "./api.js";
import { leaveChat, showChat } from "./chat.js";
import "./copy.js";
import { find } from "./dom.js";
import { attempt, inBackground } from "./feedback.js";
import { showGrid } from "./grid.js";
import { showLibrary } from "./library.js";
import { go, route } from "./route.js";
import { markCurrent, refreshSessions } from "./sessions.js";
import { closeSource } from "./source.js";
import { allowUploads } from "./uploads.js";

const drawer = find("drawer", HTMLElement);

function navigate() {
  const { view, session } = route();
  closeSource();
  drawer.hidePopover();
  for (const name of ["chat", "library", "grid"]) find(name, HTMLElement).hidden = name !== view;
  for (const name of ["library", "grid"])
    find(`show-${name}`, HTMLElement).ariaCurrent = name === view ? "page" : null;
  markCurrent();
  if (view === "chat") return showChat(session);
  leaveChat();
  return view === "library" ? showLibrary() : showGrid();
}

find("new", HTMLElement).addEventListener("click", () => go(""));
find("show-library", HTMLElement).addEventListener("click", () => go("#/library"));
find("show-grid", HTMLElement).addEventListener("click", () => go("#/grid"));
drawer.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")) drawer.hidePopover();
});
addEventListener("hashchange", () => attempt(navigate));

attempt(navigate);
inBackground(async () => {
  // This asks for the token if there is one, without which the server says nothing of itself.
  await Promise.all([showAccount(), refreshSessions()]);
  const { name, model, saves_sessions, max_upload_bytes } = await api.health();
  document.body.classList.toggle("unsaved", !saves_sessions);
  document.title = `${name} · reigner`;
  find("project", HTMLElement).textContent = name;
  find("model", HTMLElement).textContent = model;
  if (max_upload_bytes) allowUploads(max_upload_bytes);
});
