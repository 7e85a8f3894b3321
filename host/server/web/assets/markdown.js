// The blocks of Markdown that models write, as elements. Anything else, HTML included, stays as it was written.

import { element } from "./dom.js";
import { inline } from "./inline.js";

const FENCE = /^ {0,3}(`{3,}(?!.*`)|~{3,})/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) +/;
export const DIVIDER = /^:?-+:?$/;
/** Lists and quotes nested deeper than this are shown as text. */
const MAX_DEPTH = 12;

/** The lines still to read, last first, so that taking one is cheap. @typedef {string[]} Lines */

/** @param {string} text */
export function markdown(text) {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)));
  const root = element("div", { className: "prose" }, blocks(lines, 0));
  // An escape splits a text node, and markers are looked for within one.
  root.normalize();
  return root;
}

/** @param {string[]} source @param {number} depth @returns {HTMLElement[]} */
function blocks(source, depth) {
  if (depth > MAX_DEPTH) return [element("p", {}, [source.join("\n")])];
  const lines = source.toReversed();
  const nodes = [];
  while (lines.length) {
    if (next(lines).trim()) nodes.push(block(lines, depth));
    else lines.pop();
  }
  return nodes;
}

/** @param {Lines} lines @param {number} depth */
function block(lines, depth) {
  if (FENCE.test(next(lines))) return fenced(lines);
  if (RULE.test(next(lines))) {
    take(lines);
    return element("hr");
  }
  if (QUOTE.test(next(lines))) {
    const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
    return element("blockquote", { dir: "auto" }, blocks(quoted, depth + 1));
  }
  if (ITEM.test(next(lines))) return list(lines, depth);
  if (startsTable(lines)) return table(lines);
  const first = take(lines);
  const heading = HEADING.exec(first);
  if (heading) return element(heading[1].length < 3 ? "h3" : "h4", { dir: "auto" }, inline(heading[2]));
  const rest = takeWhile(lines, (line) => line.trim() !== "" && !startsBlock(lines));
  return element("p", { dir: "auto" }, inline([first, ...rest].map((line) => line.trim()).join("\n")));
}

/** @param {Lines} lines */
function fenced(lines) {
  const fence = FENCE.exec(take(lines))?.[1] ?? "";
  const code = takeWhile(lines, (line) => !(line.trim().startsWith(fence) && /^[`~]+$/.test(line.trim())));
  take(lines);
  return element("pre", { tabIndex: 0 }, [element("code", {}, [code.join("\n")])]);
}

/** @param {Lines} lines @param {number} depth */
function list(lines, depth) {
  const isNumbered = Boolean(ITEM.exec(next(lines))?.[2]);
  const node = element(isNumbered ? "ol" : "ul", { dir: "auto" });
  for (let item; (item = ITEM.exec(next(lines))) && Boolean(item[2]) === isNumbered;) {
    const [marker, margin, number] = item;
    const first = take(lines).slice(marker.length);
    const rest = takeWhile(lines, (line) => !line.trim() || indent(line) > margin.length + 1);
    const inner = rest.map((line) => line.slice(Math.min(indent(line), marker.length)));
    // Each item keeps the number that was written: it may be a figure.
    node.append(element("li", number ? { value: Number(number) } : {}, blocks([first, ...inner], depth + 1)));
  }
  return node;
}

/** @param {Lines} lines */
function table(lines) {
  const names = cells(take(lines));
  const dividers = cells(take(lines));
  const sides = dividers.map((cell) => (!cell.endsWith(":") ? "" : cell.startsWith(":") ? "middle" : "end"));
  /** @param {"th" | "td"} tag @param {string[]} row */
  const tr = (tag, row) =>
    element(
      "tr",
      {},
      row.map((cell, at) => element(tag, { className: sides[at] ?? "" }, inline(cell))),
    );
  const rows = takeWhile(lines, (line) => line.includes("|")).map((line) => tr("td", cells(line)));
  const parts = [element("thead", {}, [tr("th", names)]), element("tbody", {}, rows)];
  return element("div", { className: "table", tabIndex: 0 }, [element("table", {}, parts)]);
}

/** @param {string} row */
export function cells(row) {
  const inner = row.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** @param {Lines} lines */
function startsTable(lines) {
  const below = lines.at(-2) ?? "";
  return next(lines).includes("|") && below.includes("|") && cells(below).every((cell) => DIVIDER.test(cell));
}

/** @param {Lines} lines */
const startsBlock = (lines) =>
  [FENCE, HEADING, RULE, QUOTE, ITEM].some((start) => start.test(next(lines))) || startsTable(lines);

/** @param {string} line */
const indent = (line) => line.length - line.trimStart().length;

/** @param {Lines} lines */
const next = (lines) => lines.at(-1) ?? "";

/** @param {Lines} lines */
const take = (lines) => lines.pop() ?? "";

/** @param {Lines} lines @param {(line: string) => boolean} belongs */
function takeWhile(lines, belongs) {
  const taken = [];
  while (lines.length && belongs(next(lines))) taken.push(take(lines));
  return taken;
}
