// One question and all that follows it, drawn from its events. A live round and a saved one are drawn alike.

import { markClaims } from "./claims.js";
import { counted, element, notice } from "./dom.js";
import { markdown } from "./markdown.js";
import { finding, openSource, place } from "./source.js";

/** @typedef {{reply: (text: string) => void, fork: () => void}} Actions */

export class Round {
  /** What to tell a screen reader, once the round has ended. @type {string | undefined} */
  outcome;
  #summary = element("summary", {}, ["Working…"]);
  #steps = element("ol");
  #trace = element("details", { className: "trace working", open: true }, [this.#summary, this.#steps]);
  /** @type {Map<string, HTMLElement>} */
  #calls = new Map();
  #session;
  #actions;

  /** @param {string} session @param {string} question @param {Actions} actions */
  constructor(session, question, actions) {
    this.#session = session;
    this.#actions = actions;
    this.node = element("article", {}, [element("h2", { dir: "auto" }, [question]), this.#trace]);
  }

  /** Kinds that the page does not know are passed over. @param {RunEvent} event */
  add(event) {
    switch (event.type) {
      case "tool_call":
        return this.#call(event.call_id, event.name, event.args);
      case "tool_result": {
        const call = this.#calls.get(event.call_id);
        call?.setAttribute("class", event.failure ? "failed" : "done");
        if (event.failure) call?.firstElementChild?.append(element("em", {}, ["failed"]));
        return call?.append(data(event.truncated ? "Result, cut to fit" : "Result", event.result));
      }
      case "oracle":
        return this.#step(`Asked ${event.to_model}: ${event.reason}`);
      case "compaction":
        return this.#step("Shortened the history to fit the context");
      case "steering":
        return this.#trace.before(element("p", { className: "steering", dir: "auto" }, [event.message]));
      case "clarification":
        return this.#answer(
          event.question,
          { unsupported: event.unsupported, sources: event.sources },
          event.candidates,
        );
      case "final_answer":
        return this.#answer(event.text, event.metadata);
      case "error":
        return event.error.startsWith("cancelled")
          ? this.fail("plain", "Stopped.")
          : this.fail("bad", event.error);
    }
  }

  /** Ends the round with no answer, unless it has ended. @param {"plain" | "bad"} tone @param {string} text */
  fail(tone, text) {
    if (this.outcome === undefined) this.#end(text, [notice(tone, text)]);
  }

  /** @param {import("./dom.js").Child} content */
  #step(content) {
    this.#steps.append(element("li", {}, [content]));
  }

  /** @param {string} id @param {string} name @param {unknown} args */
  #call(id, name, args) {
    const gist = Object.values(args ?? {}).filter((value) => ["string", "number"].includes(typeof value));
    const line = element("summary", {}, [
      element("code", {}, [name]),
      element("span", {}, [gist.join(" · ")]),
    ]);
    const call = element("details", {}, [line, data("Arguments", args)]);
    this.#calls.set(id, call);
    this.#step(call);
  }

  /** @param {string[]} candidates */
  #choices(candidates) {
    const buttons = candidates.map((text) =>
      element("button", { onclick: () => this.#actions.reply(text) }, [text]),
    );
    return buttons.length > 0 ? [element("div", { className: "choices" }, buttons)] : [];
  }

  /**
   * Ends the round with an answer, or with a question back and the replies that it suggests.
   * @param {string} text @param {AnswerMetadata} metadata @param {string[]} candidates
   */
  #answer(text, metadata, candidates = []) {
    const { sources = [], unsupported = [], calculations = [], usage, cost_usd: cost } = metadata;
    const body = metadata.withheld ? notice("warn", text) : markdown(text);
    const warnings = cautions(metadata);
    const spoken = [[...body.childNodes].map((node) => node.textContent), warnings].flat().join(" ");
    markClaims(body, metadata.withheld ? [] : unsupported, (number) => {
      const citation = sources.find((source) => source.number === number);
      if (!citation) return undefined;
      const { label } = place(citation);
      const properties = { className: "marker", title: label, ariaLabel: `Citation ${number}: ${label}` };
      return this.#opener(citation, properties, [`[${number}]`]);
    });
    const backing = [
      ...sources.map((citation) => element("li", {}, [this.#source(citation)])),
      ...calculations.map(({ expression, value }) =>
        element("li", { className: "formula" }, [
          "Calculated: ",
          element("code", {}, [`${expression} = ${value}`]),
        ]),
      ),
    ];
    const list = element("ul", { className: "sources", ariaLabel: "Sources" }, backing);
    const spent = [usage?.total && counted(usage.total, "token"), cost && `$${cost.toFixed(4)}`].filter(
      Boolean,
    );
    const notices = warnings.map((warning) => notice("warn", warning));
    this.#end(spoken, [body, ...this.#choices(candidates), ...notices, list], spent.join(" · "));
  }

  /** @param {Citation} citation */
  #source(citation) {
    const parts = [
      element("span", { className: "marker" }, [`[${citation.number}]`]),
      element("strong", {}, [place(citation).label]),
      element("q", { dir: "auto" }, [citation.quote ?? ""]),
    ];
    if (citation.grounding !== "source") parts.push(element("small", {}, [finding(citation)]));
    return this.#opener(citation, {}, parts);
  }

  /** @param {Citation} citation @param {Partial<HTMLButtonElement>} properties @param {import("./dom.js").Child[]} parts */
  #opener(citation, properties, parts) {
    const button = element("button", properties, parts);
    button.onclick = () => openSource(this.#session, citation, button);
    return button;
  }

  /** @param {string} outcome @param {HTMLElement[]} parts */
  #end(outcome, parts, spent = "") {
    this.outcome = outcome;
    this.#summary.textContent = counted(this.#steps.childElementCount, "step");
    this.#trace.classList.remove("working");
    this.#trace.hidden = this.#steps.childElementCount === 0;
    // A step that someone is reading stays in view.
    this.#trace.open = this.#steps.querySelector("[open], :focus") !== null;
    const fork = element("button", { onclick: this.#actions.fork }, ["Fork from here"]);
    this.node.append(...parts, element("p", { className: "closing quiet" }, [fork, spent]));
  }
}

/** @param {string} caption @param {unknown} value */
function data(caption, value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return element("figure", {}, [
    element("figcaption", {}, [caption]),
    element("pre", { tabIndex: 0 }, [text]),
  ]);
}

/** What a reader must be told about an answer. @param {AnswerMetadata} metadata */
function cautions({ unsupported = [], unread, withheld, no_progress, last_turn, stop_reason }) {
  const lacking = [
    unread?.files && counted(unread.files, "file"),
    unread?.pages && counted(unread.pages, "page"),
  ].filter(Boolean);
  return [
    !withheld && unsupported.length > 0 && `No citation supports: ${unsupported.join(", ")}`,
    lacking.length > 0 && `${lacking.join(" and ")} could not be read, so the answer may be there.`,
    no_progress && "The model gave no answer.",
    last_turn && "The model ran out of turns, and answered from what it had.",
    stop_reason === "max_tokens" && "The answer was cut off at the model's limit on output.",
  ].filter((caution) => typeof caution === "string");
}
