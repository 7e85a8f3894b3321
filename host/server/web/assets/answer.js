// An answer as the reader sees it: its text with markers and findings, what to beware of, and its sources.

import { caveats, cellOf, check, place } from "./citation.js";
import { checkedProse, findingsOf } from "./claims.js";
import { plainText } from "./copy.js";
import { button, counted, element, notice } from "./dom.js";
import { csv, save } from "./download.js";
import { marked } from "./excerpt.js";
import { openSource } from "./source.js";

/** @param {string} session @param {string} text @param {AnswerMetadata} metadata */
export function answer(session, text, metadata) {
  const { sources = [], calculations = [], withheld } = metadata;
  /** @param {number} number */
  const link = (number) => {
    const citation = sources.find((source) => source.number === number);
    return citation && marker(session, citation);
  };
  const { body, unplaced } = withheld
    ? { body: notice("warn", text), unplaced: [] }
    : checkedProse(text, findingsOf(text, metadata), link);
  for (const table of body.querySelectorAll("table")) {
    const download = button("Download CSV", () => save("table.csv", csv(rowsOf(table))));
    table.parentElement?.after(element("p", { className: "actions" }, [download]));
  }
  const backing = [
    ...sources.map((citation) => element("li", {}, [sourceRow(session, citation)])),
    ...calculations.map(({ expression, value }) =>
      element("li", { className: "formula" }, [
        "Calculated: ",
        element("code", {}, [`${expression} = ${value}`]),
      ]),
    ),
  ];
  return {
    body,
    cautions: [...unplaced, ...cautions(metadata)].map((caution) => notice("warn", caution)),
    sources: element("ul", { className: "sources", ariaLabel: "Sources" }, backing),
  };
}

/** The `[n]` that opens a citation. @param {string} session @param {Citation} citation */
export function marker(session, citation) {
  const { label } = place(citation);
  const properties = {
    className: "marker",
    title: label,
    ariaLabel: `Citation ${citation.number}: ${label}`,
  };
  return opener(session, citation, element("button", properties, [`[${citation.number}]`]));
}

/** @param {string} session @param {Citation} citation */
function sourceRow(session, citation) {
  const cell = cellOf(citation);
  const notes = [...(citation.grounding === "source" ? [] : [check(citation)]), ...caveats(citation)];
  const parts = [
    element("span", { className: "marker" }, [`[${citation.number}]`]),
    " ",
    element("strong", {}, [place(citation).label]),
    element(cell ? "span" : "q", { className: "cited", dir: "auto" }, marked(cell ?? citation.quote ?? "")),
    ...notes.map((note) => element("small", {}, [note])),
  ];
  return opener(session, citation, element("button", {}, parts));
}

/** @param {string} session @param {Citation} citation @param {HTMLElement} control */
function opener(session, citation, control) {
  control.onclick = () => openSource(session, citation, control);
  return control;
}

/**
 * Markers and findings move to columns of their own, so that a figure is still a number in a spreadsheet.
 * @param {HTMLTableElement} table
 */
function rowsOf(table) {
  const rows = [...table.rows].map((row) => {
    /** @param {string} selector @param {(node: HTMLElement) => string} words */
    const gather = (selector, words) => {
      const nodes = /** @type {NodeListOf<HTMLElement>} */ (row.querySelectorAll(selector));
      return [...new Set([...nodes].map(words))].join("; ");
    };
    const cells = [...row.cells].map((cell) => {
      const bare = element(
        "div",
        {},
        [...cell.childNodes].map((node) => node.cloneNode(true)),
      );
      for (const node of bare.querySelectorAll(".marker")) node.remove();
      return plainText([bare]);
    });
    const sources = gather(".marker", (node) => `${node.textContent} ${node.title}`);
    return {
      cells,
      extras: [sources, gather(".unsupported", (node) => `${node.textContent}: ${node.title}`)],
    };
  });
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const names = ["Sources", "Findings"];
  const used = [0, 1].filter((at) => rows.some(({ extras }) => extras[at]));
  return rows.map(({ cells, extras }, row) => [
    ...Array.from({ length: width }, (_, column) => cells[column] ?? ""),
    ...used.map((at) => (row === 0 ? [names[at], extras[at]].filter(Boolean).join(": ") : extras[at])),
  ]);
}

/** What a reader must be told about an answer as a whole. @param {AnswerMetadata} metadata */
function cautions({ unread, no_progress, last_turn, stop_reason }) {
  const lacking = [
    unread?.files && counted(unread.files, "file"),
    unread?.pages && counted(unread.pages, "page"),
  ].filter(Boolean);
  return [
    lacking.length > 0 && `${lacking.join(" and ")} could not be read, so the answer may be there.`,
    no_progress && "The model gave no answer.",
    last_turn && "The model ran out of turns, and answered from what it had.",
    stop_reason === "max_tokens" && "The answer was cut off at the model's limit on output.",
  ].filter((caution) => typeof caution === "string");
}
