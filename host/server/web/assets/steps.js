// The tool calls of one round, which fold away when it ends.

import { counted, element } from "./dom.js";

export class Steps {
  #summary = element("summary", {}, ["Working…"]);
  #list = element("ol");
  node = element("details", { className: "trace working", open: true }, [this.#summary, this.#list]);
  /** @type {Map<string, HTMLElement>} */
  #calls = new Map();

  /** Kinds that are no step are passed over. @param {RunEvent} event */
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
    }
  }

  end() {
    this.#summary.textContent = counted(this.#list.childElementCount, "step");
    this.node.classList.remove("working");
    this.node.hidden = this.#list.childElementCount === 0;
    // A step that someone is reading stays in view.
    this.node.open = this.#list.querySelector("[open], :focus") !== null;
  }

  /** @param {import("./dom.js").Child} content */
  #step(content) {
    this.#list.append(element("li", {}, [content]));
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
}

/** @param {string} caption @param {unknown} value */
function data(caption, value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return element("figure", {}, [
    element("figcaption", {}, [caption]),
    element("pre", { tabIndex: 0 }, [text]),
  ]);
}
