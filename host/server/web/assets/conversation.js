// One session's rounds, and its run if it has one. It goes on running while another session is shown.

import * as api from "./api.js";
import { element } from "./dom.js";
import { Round } from "./round.js";

/** @typedef {{reply: (text: string) => void, fork: (id: string, rounds: number) => void}} Actions */

export class Conversation {
  node = element("div");
  /** Unset until the server has named a new session. @type {string | undefined} */
  id;
  /** @type {Round[]} */
  #rounds = [];
  /** @type {{abort: AbortController, hasStarted: boolean} | undefined} */
  #run;
  /** Steering messages that the agent has not read yet. @type {HTMLElement[]} */
  #unread = [];
  #actions;
  #wasSaved = false;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
  }

  get isRunning() {
    return this.#run !== undefined;
  }

  get outcome() {
    return this.#rounds.at(-1)?.outcome;
  }

  /** @param {string} id */
  async load(id) {
    for (const event of await api.events(id)) this.#add(event);
    this.id = id;
    this.#wasSaved = true;
    this.#rounds
      .at(-1)
      ?.fail("plain", "This round has not ended. It is running elsewhere, or was interrupted.");
  }

  /**
   * Runs a round, and throws if it could not start.
   * @param {string} question
   * @param {(event: RunEvent) => void} observe
   * @returns {Promise<string[]>} What the agent never read: late steering, or a question that was stopped at once.
   */
  async ask(question, observe) {
    const run = { abort: new AbortController(), hasStarted: false };
    this.#run = run;
    try {
      const isKept = this.#wasSaved || !document.body.classList.contains("unsaved");
      for await (const event of api.run(question, isKept ? this.id : undefined, run.abort.signal)) {
        if (event.type === "user_query") run.hasStarted = true;
        else if (event.type === "error" && !run.hasStarted) throw new Error(event.error);
        this.id = event.session_id;
        this.#add(event);
        observe(event);
      }
      if (!run.hasStarted) throw new Error("The connection was lost before the run began.");
    } catch (error) {
      if (run.abort.signal.aborted) return [question];
      throw error;
    } finally {
      this.#run = undefined;
    }
    this.#rounds.at(-1)?.fail("bad", "The connection was lost, which stops the run. Ask again to go on.");
    for (const note of this.#unread) note.remove();
    return this.#unread.splice(0).map((note) => note.textContent);
  }

  /** @param {string} message */
  async steer(message) {
    if (!this.id || !this.#run?.hasStarted)
      throw new Error("The run has not begun yet. Send this again in a moment.");
    const note = element("p", { className: "steering unread", dir: "auto" }, [message]);
    this.#unread.push(note);
    this.node.append(note);
    // If the run has just ended, `ask` hands the message back.
    await api.steer(this.id, message).catch((error) => {
      if (!hasEnded(error) && this.#dismiss(note)) throw error;
    });
  }

  async stop() {
    if (!this.id || !this.#run?.hasStarted) return this.#run?.abort.abort();
    await api.cancel(this.id).catch((error) => {
      if (!hasEnded(error)) throw error;
    });
  }

  /** Whether `note` was still unread. @param {HTMLElement} note */
  #dismiss(note) {
    const wasUnread = this.#unread.includes(note);
    this.#unread = this.#unread.filter((other) => other !== note);
    note.remove();
    return wasUnread;
  }

  /** @param {RunEvent} event */
  #add(event) {
    // A hook may have changed the words, so messages are matched by their order.
    if (event.type === "steering") this.#unread.shift()?.remove();
    if (event.type !== "user_query") return this.#rounds.at(-1)?.add(event);
    this.#rounds.at(-1)?.fail("plain", "This round was interrupted.");
    const number = this.#rounds.length + 1;
    const fork = () => this.#actions.fork(event.session_id, number);
    const round = new Round(event.session_id, event.query, { reply: this.#actions.reply, fork });
    this.#rounds.push(round);
    this.node.append(round.node);
  }
}

/** @param {unknown} error */
const hasEnded = (error) => error instanceof api.Refusal && error.status === 409;
