// A citation in words: where it points, what it cites, and what a reader should know of it.

import { counted } from "./dom.js";

const CHECKS = {
  source: "Quote found in the document",
  artifact: "Found only in an extractor's text, not in the document",
  tool: "Found in a tool's result",
};

const MARKS = { struck: "Struck out in the document", hidden: "Hidden in the document" };

/** Its file, then its page or the like. @param {Citation} citation */
export function place({ source, origin, locator }) {
  const path = origin?.file ?? source;
  const name = origin ? path.slice(path.lastIndexOf("/") + 1) || path : path;
  const parts = Object.entries(origin ? position(origin) : locator);
  const shown = parts.filter(([, value]) => ["string", "number"].includes(typeof value));
  return { path, label: [name, ...shown.map((part) => part.join(" "))].join(", ") };
}

/** @param {Origin} origin */
function position({ page, page_label: label, line, locator = {} }) {
  // A slide counts as a page, and is called by its own name.
  if ("slide" in locator) return locator;
  if (!page) return { ...locator, line };
  return { page: label && label !== String(page) ? `${page} (printed ${label})` : page, ...locator };
}

/** A table's figure as its cell: "Purchases · 2018 · millions: (1,577)". @param {Citation} citation */
export function cellOf({ cell, value }) {
  if (!cell) return undefined;
  const row = [cell.section, cell.row].filter(Boolean).join(" › ");
  const labels = [row, cell.column, cell.scale].filter(Boolean).join(" · ");
  return [labels, cell.text || String(value)].filter(Boolean).join(": ");
}

/** What the host checked. @param {Citation} citation */
export function check({ grounding, cell, query }) {
  if (!grounding) return "Not checked";
  if (query) {
    const part =
      query.rows_covered === query.table_rows ? "" : `${query.rows_covered.toLocaleString("en")} of `;
    return `Result of a query over ${part}${counted(query.table_rows, "row")} of table ${query.table}: ${query.sql}`;
  }
  return cell && grounding === "source" ? "Cell found in the document" : CHECKS[grounding];
}

/** Reasons to look at the page itself. @param {Citation} citation */
export function caveats({ origin, mark }) {
  const scanned = origin?.doubtful ? "Read by OCR, which was not sure of a word here" : "Read by OCR";
  return [mark && MARKS[mark], origin?.ocr && scanned].filter((caveat) => typeof caveat === "string");
}
