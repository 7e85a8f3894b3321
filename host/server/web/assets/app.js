// Joins the page's parts: which session is shown, and what the question box does. The address is `#SESSION`.

import * as api from "./api.js";
import { Conversation } from "./conversation.js";
import { find, messageOf } from "./dom.js";
import { markCurrent, refreshSessions } from "./sessions.js";
import { closeSource } from "./source.js";

const box = find("question", HTMLTextAreaElement);
const composer = find("composer", HTMLFormElement);
const drawer = find("drawer", HTMLElement);
const problem = find("problem", HTMLElement);
const scroll = find("scroll", HTMLElement);
const stop = find("stop", HTMLButtonElement);

/** @type {import("./conversation.js").Actions} */
const actions = {
  reply: (text) => attempt(() => send(text)),
  fork: (id, rounds) =>
    attempt(async () => {
      location.hash = (await api.fork(id, rounds)).session_id;
      await refreshSessions();
    }),
};

/** @type {Set<Conversation>} */
const running = new Set();
let current = new Conversation(actions);
/** Settles when the session in the address has been read. @type {Promise<unknown>} */
let loading = Promise.resolve();

/** Does what the user asked for, and shows why if it fails. @param {() => Promise<unknown>} action */
function attempt(action) {
  problem.textContent = "";
  action().catch((error) => (problem.textContent = messageOf(error)));
}

async function navigate() {
  const id = location.hash.slice(1);
  const live = [...running].find((conversation) => conversation.id === id);
  const shown = (current = live ?? new Conversation(actions));
  closeSource();
  drawer.hidePopover();
  find("thread", HTMLElement).replaceChildren(shown.node);
  drawControls();
  box.focus();
  const loaded = id && !live ? shown.load(id) : Promise.resolve();
  loading = loaded.catch(() => undefined);
  await loaded;
  if (shown === current) shown.node.lastElementChild?.scrollIntoView();
}

function drawControls() {
  const { isRunning } = current;
  if (!isRunning && document.activeElement === stop) box.focus();
  stop.hidden = !isRunning;
  find("send", HTMLElement).textContent = isRunning ? "Steer" : "Ask";
  find("welcome", HTMLElement).hidden = isRunning || location.hash !== "";
  box.placeholder = isRunning ? "Steer the agent" : "Ask a question";
  markCurrent();
}

/** Nothing typed is lost: what the agent did not get goes back in the box. @param {string[]} texts */
function handBack(texts) {
  box.value = [...texts, box.value].filter(Boolean).join("\n");
}

/** @param {string} text */
async function send(text) {
  await loading;
  try {
    await (current.isRunning ? current.steer(text) : ask(current, text));
  } catch (error) {
    handBack([text]);
    throw error;
  }
  await refreshSessions();
}

/** @param {Conversation} conversation @param {string} question */
async function ask(conversation, question) {
  const round = conversation.ask(question, (event) => {
    if (event.type === "user_query") attempt(refreshSessions);
    if (conversation !== current) return;
    if (location.hash.slice(1) !== event.session_id) history.pushState(null, "", `#${event.session_id}`);
    // Follow the run, unless the reader has gone back to an earlier round.
    const latest = conversation.node.querySelector("article:last-of-type");
    const isInView = (latest?.getBoundingClientRect().top ?? 0) < scroll.getBoundingClientRect().bottom;
    if (event.type === "user_query" || (isInView && conversation.outcome !== undefined))
      latest?.scrollIntoView();
    else if (isInView && !latest?.querySelector("li [open]")) latest?.scrollIntoView({ block: "end" });
  });
  running.add(conversation);
  drawControls();
  box.focus();
  try {
    handBack(await round);
    find("announcer", HTMLElement).textContent = conversation.outcome ?? "";
  } finally {
    running.delete(conversation);
    drawControls();
  }
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = box.value.trim();
  box.value = "";
  if (text) actions.reply(text);
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});
stop.addEventListener("click", () => attempt(() => current.stop()));
find("new", HTMLElement).addEventListener("click", () => {
  if (location.hash) history.pushState(null, "", location.pathname);
  attempt(navigate);
});
drawer.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")) drawer.hidePopover();
});
addEventListener("hashchange", () => attempt(navigate));
// Leaving the page stops its runs.
addEventListener("beforeunload", (event) => running.size > 0 && event.preventDefault());

attempt(navigate);
attempt(async () => {
  await refreshSessions();
  const { name, model, saves_sessions } = await api.health();
  document.body.classList.toggle("unsaved", !saves_sessions);
  document.title = `${name} · reigner`;
  find("project", HTMLElement).textContent = name;
  find("model", HTMLElement).textContent = model;
});
