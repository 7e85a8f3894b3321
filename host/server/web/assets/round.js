// One question and all that follows it, drawn from its events. A live round and a saved one are drawn alike.

import { answer } from "./answer.js";
import { copy, plainText } from "./copy.js";
import { button, counted, element, notice, sentence } from "./dom.js";
import { announce, attempt } from "./feedback.js";
import { Steps } from "./steps.js";

/** @typedef {{reply: (text: string) => void, fork: () => Promise<void>}} Actions */

/** How long a button says that it has copied, in milliseconds. */
const CONFIRMATION = 1500;

export class Round {
  /** What to tell a screen reader, once the round has ended. @type {string | undefined} */
  outcome;
  #steps = new Steps();
  #session;
  #question;
  #actions;

  /** @param {string} session @param {string} question @param {string} scope In words. @param {Actions} actions */
  constructor(session, question, scope, actions) {
    this.#session = session;
    this.#question = question;
    this.#actions = actions;
    this.node = element("article", {}, [element("h2", { dir: "auto" }, [question])]);
    if (scope) this.node.append(element("p", { className: "quiet" }, [scope]));
    this.node.append(this.#steps.node);
  }

  /** @param {RunEvent} event */
  add(event) {
    switch (event.type) {
      case "steering":
        return this.#steps.node.before(element("p", { className: "steering", dir: "auto" }, [event.message]));
      case "clarification":
        return this.#answer(event.question, event, event.candidates);
      case "final_answer":
        return this.#answer(event.text, event.metadata);
      case "error":
        return event.error.startsWith("cancelled")
          ? this.fail("plain", "Stopped.")
          : this.fail("bad", explain(event.error));
      default:
        return this.#steps.add(event);
    }
  }

  /** Ends the round with no answer, unless it has ended. @param {"plain" | "bad"} tone @param {string} text */
  fail(tone, text) {
    if (this.outcome !== undefined) return;
    const retry = button("Try again", () => this.#actions.reply(this.#question), { className: "retry" });
    this.#end(text, [notice(tone, text)], retry);
  }

  /**
   * Ends the round with an answer, or with a question back and the replies that it suggests.
   * @param {string} text @param {AnswerMetadata} metadata @param {string[]} candidates
   */
  #answer(text, metadata, candidates = []) {
    const { body, cautions, sources } = answer(this.#session, text, metadata);
    const replies = candidates.map((reply) =>
      button(reply, () => this.#actions.reply(reply), { className: "" }),
    );
    const choices = replies.length > 0 ? [element("div", { className: "choices" }, replies)] : [];
    const copier = button("Copy", () =>
      attempt(() => {
        copy([body, ...cautions, sources]);
        announce("Copied");
        copier.textContent = "Copied";
        setTimeout(() => (copier.textContent = "Copy"), CONFIRMATION);
      }),
    );
    const { usage, cost_usd: cost } = metadata;
    const spent = [usage?.total && counted(usage.total, "token"), cost && `$${cost.toFixed(4)}`].filter(
      Boolean,
    );
    this.#end(
      plainText([body, ...cautions]),
      [body, ...choices, ...cautions, sources],
      copier,
      spent.join(" · "),
    );
  }

  /** @param {string} outcome @param {HTMLElement[]} parts @param {HTMLElement} action */
  #end(outcome, parts, action, spent = "") {
    this.outcome = outcome;
    this.#steps.end();
    const fork = element("button", { className: "subtle fork" }, ["Fork from here"]);
    // The second click of a double click may land on this button in the fork, which is shown by then.
    fork.onclick = async ({ detail: clicks }) => {
      if (clicks > 1 || fork.ariaBusy) return;
      fork.ariaBusy = "true";
      await attempt(this.#actions.fork);
      fork.ariaBusy = null;
    };
    const closing = element("p", { className: "closing quiet" }, [
      action,
      fork,
      element("span", {}, [spent]),
    ]);
    this.node.append(...parts, closing);
  }
}

/**
 * A run's error starts with the part that failed, and its later lines tell whoever runs the server what to change.
 * @param {string} error
 */
export function explain(error) {
  const [, part, cause] = /^(?:(adapter|plugin|internal): )?(.*)/.exec(error) ?? [];
  if (part === "adapter") return `The model could not answer. ${sentence(cause.replace(/^\S+: /, ""))}`;
  return sentence(part === "plugin" ? `The plugin ${cause}` : cause);
}
