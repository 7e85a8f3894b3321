// One session's rounds, and its run if it has one. It goes on running while another session is shown.

import * as api from "./api.js";
import { element } from "./dom.js";
import { Round } from "./round.js";
import { describe, isNarrow } from "./scope.js";

/**
 * @typedef {object} Actions
 * @property {(conversation: Conversation, text: string) => void} reply
 * @property {(id: string) => Promise<void>} forked
 */

export class Conversation {
  node = element("div");
  /** The globs that its latest round was limited to. @type {string[]} */
  scope = [];
  /** @type {Round[]} */
  #rounds = [];
  /** The `seq` of the latest event that is shown. */
  #seq = -1;
  /** @type {{abort: AbortController, hasStarted: boolean} | undefined} */
  #run;
  /** Steering messages that the agent has not read yet. @type {HTMLElement[]} */
  #unread = [];
  #actions;
  #wasLoaded = false;

  /** @param {string} id @param {Actions} actions */
  constructor(id, actions) {
    /** Empty until the server has named a new session. */
    this.id = id;
    this.#actions = actions;
    /** Settles when its saved rounds are shown. */
    this.loaded = id ? this.#load() : Promise.resolve();
  }

  get isRunning() {
    return this.#run !== undefined;
  }

  get isSaved() {
    return this.#wasLoaded || (this.#rounds.length > 0 && !document.body.classList.contains("unsaved"));
  }

  get outcome() {
    return this.#rounds.at(-1)?.outcome;
  }

  async #load() {
    for (const event of await api.events(this.id)) this.#add(event);
    this.#wasLoaded = true;
    this.#rounds
      .at(-1)
      ?.fail("plain", "This round has not ended. It is running elsewhere, or was interrupted.");
  }

  /**
   * Runs a round, and throws if it could not start.
   * @param {string} query
   * @param {string[]} scope With no globs, the session keeps the scope that it has.
   * @param {(event: RunEvent) => void} observe
   * @returns {Promise<string[]>} What the agent never read: late steering, or a question that was stopped at once.
   */
  async ask(query, scope, observe) {
    const run = { abort: new AbortController(), hasStarted: false };
    this.#run = run;
    const body = this.isSaved
      ? { query, scope, session_id: this.id }
      : { query, scope: scope[0] ? scope : this.scope };
    try {
      for await (const event of api.run(body, run.abort.signal)) {
        if (event.type === "error" && !run.hasStarted) throw new api.Refusal(500, {});
        if (event.type === "user_query") await this.#catchUp(event);
        run.hasStarted = true;
        this.id = event.session_id;
        this.#add(event);
        observe(event);
      }
      if (!run.hasStarted) throw new Error("The connection was lost before the run began.");
    } catch (error) {
      if (run.abort.signal.aborted) return [query];
      throw error;
    } finally {
      this.#run = undefined;
    }
    this.#rounds.at(-1)?.fail("bad", "The connection was lost, which stops the run.");
    for (const note of this.#unread) note.remove();
    return this.#unread.splice(0).map((note) => note.textContent);
  }

  /** Shows the rounds that another tab has added, since the model sees them too. @param {RunEvent} next */
  async #catchUp({ seq }) {
    if (!this.isSaved || seq === this.#seq + 1) return;
    const events = await api.events(this.id).catch(() => undefined);
    if (!events) return;
    this.#rounds = [];
    this.node.replaceChildren();
    for (const event of events) if (event.seq < seq) this.#add(event);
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
    this.#seq = Math.max(this.#seq, event.seq);
    // A hook may have changed the words, so messages are matched by their order.
    if (event.type === "steering") this.#unread.shift()?.remove();
    if (event.type !== "user_query") return this.#rounds.at(-1)?.add(event);
    this.#rounds.at(-1)?.fail("plain", "This round was interrupted.");
    if (event.setup) this.scope = event.setup.provenance?.scope ?? [];
    const round = new Round(event.session_id, event.query, isNarrow(this.scope) ? describe(this.scope) : "", {
      reply: (text) => this.#actions.reply(this, text),
      fork: () => this.#fork(event),
    });
    this.#rounds.push(round);
    this.node.append(round.node);
  }

  /** The round's number comes from the log, which may have rounds that this tab lacks. @param {RunEvent} asked */
  async #fork({ session_id: id, seq }) {
    const rounds = (await api.events(id)).filter((event) => event.type === "user_query" && event.seq <= seq);
    await this.#actions.forked((await api.fork(id, rounds.length)).session_id);
  }
}

/** @param {unknown} error */
const hasEnded = (error) => error instanceof api.Refusal && error.status === 409;
