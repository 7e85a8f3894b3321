// The conversation that is shown, and the question box below it.

import * as api from "./api.js";
import { Conversation } from "./conversation.js";
import { element, find } from "./dom.js";
import { draft, saveDraft } from "./drafts.js";
import { announce, attempt, confirm, inBackground } from "./feedback.js";
import { go, route } from "./route.js";
import { EVERYTHING, isNarrow, scopeControl } from "./scope.js";
import { refreshSessions, titleOf } from "./sessions.js";

const box = find("question", HTMLTextAreaElement);
const composer = find("composer", HTMLFormElement);
const scroll = find("scroll", HTMLElement);
const stop = find("stop", HTMLButtonElement);
const sessionActions = find("session-actions", HTMLElement);

/** @type {Set<Conversation>} */
const running = new Set();
/** Unset while another view is shown. @type {Conversation | undefined} */
let current;

/** @type {import("./conversation.js").Actions} */
const actions = {
  reply: (conversation, text) => attempt(() => send(conversation, text)),
  forked: (id) => {
    go(`#${id}`);
    return refreshSessions();
  },
};

/** @param {string} id Empty for a new session. */
export async function showChat(id) {
  const live = [...running].find((conversation) => id && conversation.id === id);
  const shown = (current = live ?? new Conversation(id, actions));
  find("thread", HTMLElement).replaceChildren(shown.node);
  box.value = draft(id).text;
  drawControls();
  box.focus();
  await shown.loaded;
  if (shown !== current) return;
  drawControls();
  shown.node.lastElementChild?.scrollIntoView();
}

export function leaveChat() {
  current = undefined;
  sessionActions.hidden = true;
}

function drawControls() {
  if (!current) return;
  const { id, isRunning, isSaved } = current;
  if (!isRunning && document.activeElement === stop) box.focus();
  stop.hidden = !isRunning;
  sessionActions.hidden = isRunning || !isSaved;
  find("send", HTMLElement).textContent = isRunning ? "Steer" : "Ask";
  find("welcome", HTMLElement).hidden = isRunning || id !== "";
  box.placeholder = isRunning ? "Steer the agent" : "Ask a question";

  const scope = draft(id).scope ?? current.scope;
  const widen = () => {
    saveDraft(id, { scope: id ? EVERYTHING : undefined });
    drawControls();
    box.focus();
  };
  const line = find("chat-scope", HTMLElement);
  line.hidden = !isNarrow(scope);
  line.replaceChildren(...scopeControl(scope, widen));
}

/**
 * Nothing typed is lost: what the agent did not get goes back in the draft of its own session.
 * @param {Conversation} conversation @param {string[]} texts
 */
function handBack({ id }, texts) {
  if (texts.length === 0) return;
  saveDraft(id, { text: [...texts, draft(id).text].filter(Boolean).join("\n") });
  if (current?.id === id) box.value = draft(id).text;
}

/** @param {Conversation} conversation @param {string} text */
async function send(conversation, text) {
  try {
    await conversation.loaded;
    await (conversation.isRunning ? conversation.steer(text) : ask(conversation, text));
  } catch (error) {
    handBack(conversation, [text]);
    throw error;
  }
  await refreshSessions();
}

/** @param {Conversation} conversation @param {string} question */
async function ask(conversation, question) {
  const owner = conversation.id;
  const round = conversation.ask(question, draft(owner).scope ?? [], (event) => {
    if (event.type === "user_query") start(conversation, owner);
    if (conversation === current) follow(conversation, event);
  });
  running.add(conversation);
  drawControls();
  box.focus();
  try {
    handBack(conversation, await round);
    announce(conversation.outcome ?? "");
  } finally {
    running.delete(conversation);
    drawControls();
  }
}

/**
 * A round has begun, so its session has an id and keeps its own scope.
 * @param {Conversation} conversation @param {string} owner Whose draft the question was.
 */
function start(conversation, owner) {
  saveDraft(owner, { scope: undefined });
  inBackground(refreshSessions);
  if (conversation !== current) return;
  if (owner !== conversation.id) {
    saveDraft(owner, { text: "" });
    saveDraft(conversation.id, { text: box.value });
  }
  if (route().session !== conversation.id) history.pushState(null, "", `#${conversation.id}`);
  drawControls();
}

/**
 * Keeps the run in view, unless the reader has gone back to an earlier round.
 * @param {Conversation} conversation @param {RunEvent} event
 */
function follow(conversation, event) {
  const latest = conversation.node.querySelector("article:last-of-type");
  const isInView = (latest?.getBoundingClientRect().top ?? 0) < scroll.getBoundingClientRect().bottom;
  if (event.type === "user_query" || (isInView && conversation.outcome !== undefined))
    latest?.scrollIntoView();
  else if (isInView && !latest?.querySelector("li [open]")) latest?.scrollIntoView({ block: "end" });
}

/** @param {string} id */
async function rename(id) {
  const field = element("input", {
    ariaLabel: "Title",
    value: titleOf(id),
    required: true,
    maxLength: 200,
    dir: "auto",
  });
  field.pattern = ".*\\S.*";
  const agreed = confirm("Rename this session", "Save", [field]);
  field.select();
  if (!(await agreed)) return;
  await api.renameSession(id, field.value);
  await refreshSessions();
}

/** @param {string} id */
async function remove(id) {
  const warning = element("p", {}, ["Its questions and answers cannot be brought back. Its forks stay."]);
  if (!(await confirm("Delete this session?", "Delete", [warning]))) return;
  await api.deleteSession(id);
  saveDraft(id, { text: "", scope: undefined });
  if (route().session === id) go("");
  await refreshSessions();
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = box.value.trim();
  if (!current || !text) return;
  box.value = "";
  saveDraft(current.id, { text: "" });
  actions.reply(current, text);
});
box.addEventListener("input", () => current && saveDraft(current.id, { text: box.value }));
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});
stop.addEventListener("click", () => attempt(() => current?.stop()));
find("rename", HTMLElement).addEventListener("click", () => attempt(() => current && rename(current.id)));
find("delete", HTMLElement).addEventListener("click", () => attempt(() => current && remove(current.id)));
// Leaving the page stops its runs.
addEventListener("beforeunload", (event) => running.size > 0 && event.preventDefault());
