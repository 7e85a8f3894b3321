// A document's own text around a citation. Only what a loader writes is drawn: headings, tables, and the marks on
// struck and hidden words. The rest stays as it is, since an asterisk in a document is no emphasis.

import { counted, element } from "./dom.js";
import { DIVIDER, cells } from "./markdown.js";

const MARKS = /~~([^~\s][^\n]*?)~~|⟦hidden: ([^⟦⟧\n]*)⟧/g;
const HEADING = /^#{1,6} /;
const ROW = /^\s*\|.*\|\s*$/;
const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** @typedef {{start: number, end: number, doubtful: string[]}} Quote Its place in the text that is being drawn. */

/** @type {Quote} */
const NO_QUOTE = { start: 0, end: 0, doubtful: [] };

/** One line, with its struck and hidden words drawn as such. @param {string} text @param {Quote} [quote] */
export function marked(text, quote = NO_QUOTE) {
  /** @type {import("./dom.js").Child[]} */
  const parts = [];
  let done = 0;
  for (const { 0: whole, 1: struck, 2: hidden, index } of text.matchAll(MARKS)) {
    const start = index + (struck ? "~~" : "⟦hidden: ").length;
    const words = highlighted(text, start, start + (struck ?? hidden).length, quote);
    const mark = struck
      ? element("del", { title: "Struck out in the document" }, words)
      : element("span", { className: "concealed", title: "Hidden in the document" }, words);
    parts.push(...highlighted(text, done, index, quote), mark);
    done = index + whole.length;
  }
  return [...parts, ...highlighted(text, done, text.length, quote)];
}

/** @param {string} text @param {number} from @param {number} to @param {Quote} quote */
function highlighted(text, from, to, { start, end, doubtful }) {
  const [first, last] = [start, end].map((at) => Math.min(Math.max(at, from), to));
  if (first === last) return [text.slice(from, to)];
  const words = text.slice(first, last).split(/(\s+)/);
  const title = "OCR was not sure of this word";
  const drawn = words.map((word) => (doubtful.includes(word) ? element("u", { title }, [word]) : word));
  const mark = element("mark", {}, drawn);
  mark.normalize();
  return [text.slice(from, first), mark, text.slice(last, to)];
}

/** @param {Pick<Passage, "before" | "match" | "after" | "table" | "doubtful_words">} passage */
export function excerpt({ before, match, after, table, doubtful_words: doubtful = [] }) {
  if (table)
    return [
      ...blocks(table.before, NO_QUOTE),
      ...citedTable(table, doubtful),
      ...blocks(table.after, NO_QUOTE),
    ];
  return blocks(before + match + after, {
    start: before.length,
    end: before.length + match.length,
    doubtful,
  });
}

/** @param {string} text @param {Quote} quote */
function blocks(text, quote) {
  /** @type {HTMLElement[]} */
  const nodes = [];
  /** @type {HTMLTableElement | undefined} */
  let table;
  let offset = 0;
  for (const line of text.trimEnd() ? text.split("\n") : []) {
    const lead = HEADING.exec(line)?.[0].length ?? 0;
    const own = { ...quote, start: quote.start - offset - lead, end: quote.end - offset - lead };
    offset += line.length + 1;
    if (!ROW.test(line)) {
      table = undefined;
      const words = marked(line.slice(lead), own);
      nodes.push(element("p", { dir: "auto" }, lead ? [element("strong", {}, words)] : words));
    } else if (!cells(line).every((cell) => DIVIDER.test(cell) && cell.length > 1)) {
      if (!table) nodes.push((table = element("table")));
      const isQuoted = own.start < line.length && own.end > 0;
      table.append(
        element(
          "tr",
          {},
          cells(line).map((cell) => cellOf("td", cell, isQuoted ? quote.doubtful : undefined)),
        ),
      );
    } else {
      table?.firstElementChild?.classList.add("header");
    }
  }
  return nodes;
}

/**
 * @param {"th" | "td"} tag @param {string} text
 * @param {string[]} [doubtful] Given only for a cell that is to be highlighted.
 */
function cellOf(tag, text, doubtful) {
  const words = text.replaceAll("<br>", "\n");
  const quote = doubtful ? { start: 0, end: words.length, doubtful } : NO_QUOTE;
  return element(tag, { className: FIGURE.test(words) ? "end" : "" }, marked(words, quote));
}

/**
 * The cited cells are highlighted, and the headings of their rows and columns marked.
 * @param {TableExcerpt} excerpt @param {string[]} doubtful
 */
function citedTable({ header, rows, rows_above, rows_below }, doubtful) {
  const columns = new Set(rows.flatMap(({ cited }) => cited ?? []));
  const width = Math.max(...header.map((row) => row.length), ...rows.map(({ cells }) => cells.length));
  const head = header.map((texts) => {
    const row = element("tr");
    texts.forEach((text, column) => {
      // A merged heading is repeated in each column that it covers.
      const last = /** @type {HTMLTableCellElement | null} */ (row.lastElementChild);
      const cell = last && text && text === texts[column - 1] ? last : cellOf("th", text);
      if (cell === last) cell.colSpan += 1;
      else row.append(cell);
      if (text && columns.has(column)) cell.classList.add("heading");
    });
    return row;
  });
  const body = rows.map(({ cells, cited }) => {
    // A quote that names no cell is of its whole row.
    const drawn = cells.map((text, column) =>
      cellOf("td", text, cited && (cited.length === 0 || cited.includes(column)) ? doubtful : undefined),
    );
    for (const column of cited ?? []) drawn[column]?.classList.add("cited");
    const label = cells.findIndex(Boolean);
    if (cited?.length && !cited.includes(label)) drawn[label]?.classList.add("heading");
    return element("tr", { className: cited ? "quoted" : "" }, drawn);
  });
  /** @param {number} count */
  const gap = (count) =>
    count
      ? [
          element("tr", {}, [
            element("td", { colSpan: width, className: "quiet" }, [`… ${counted(count, "more row")}`]),
          ]),
        ]
      : [];
  const parts = [
    element("thead", {}, head),
    element("tbody", {}, [...gap(rows_above), ...body, ...gap(rows_below)]),
  ];
  return [element("table", {}, parts)];
}
