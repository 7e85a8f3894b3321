// Draws an answer with its `[n]` markers as controls, and each finding marked at its own place, with its reason.
//
// A finding's place is in the Markdown, so each end is flagged with a private-use character before that is drawn.

import { element, sentence } from "./dom.js";
import { markdown } from "./markdown.js";

// The markers that the host's answer check reads.
const MARKER = /[[【]\^? ?\d{1,3}(?:[,;，、]\d{1,2}|[,;] \d{1,3}| ?[-–] ?\d{1,3})* ?[\]】]/g;
const MAX_RANGE = 50;
/** Both ends of finding number `n` are flagged with this code point plus `n`. */
const FIRST_FLAG = 0xf0000;
const FLAG = /([\u{f0000}-\u{ffffd}])/gu;
/** What makes a line a heading, a quote, a list's item or a table's row. No flag may come before it. */
const BLOCK_SYNTAX = /^(?:[\s>|]|#+ |[-*+] |\d+[.)] )*/;

/**
 * An answer's findings. A log from before there were any has only the text of what was unsupported.
 * @param {string} text @param {AnswerMetadata} metadata @returns {Finding[]}
 */
export function findingsOf(text, { findings, unsupported = [] }) {
  if (findings?.length) return findings;
  return unsupported.filter(Boolean).flatMap((words) => {
    const finding = { kind: "unbacked", text: words, reason: "no citation supports this", start: 0, end: 0 };
    const lead = /^\d/.test(words) ? "(?<!\\d[,.]?|[A-Za-z])" : "";
    const whole = new RegExp(`${lead}${words.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?![,.]?\\d)`, "g");
    const starts = [...text.matchAll(whole)].map(({ index }) => [...text.slice(0, index)].length);
    const placed = starts.map((start) => ({ ...finding, start, end: start + [...words].length }));
    return placed.length > 0 ? placed : [finding];
  });
}

/**
 * Returns the answer, and the findings that have no place in it, in words.
 * @param {string} text @param {Finding[]} findings
 * @param {(number: number) => HTMLElement | undefined} link The control for a citation, if there is one.
 */
export function checkedProse(text, findings, link) {
  const body = markdown(flagged(text, findings));
  const marks = markFindings(body, findings);
  for (const node of textNodes(body))
    if (!node.parentElement?.closest("code, .address")) linkMarkers(node, link);

  /** The reasons that follow each block. @type {Map<Element, Set<string>>} */
  const reasons = new Map();
  const unplaced = new Set();
  findings.forEach((finding, index) => {
    const mark = marks.get(index);
    const block = mark?.closest(".table, pre, p, h3, h4");
    if (block) reasons.set(block, (reasons.get(block) ?? new Set()).add(inWords(finding)));
    else unplaced.add(inWords(finding));
  });
  for (const [block, lines] of reasons)
    block.after(...[...lines].map((line) => element("p", { className: "reason", dir: "auto" }, [line])));
  return { body, unplaced: [...unplaced] };
}

/** @param {Finding} finding */
export function inWords({ kind, text, reason }) {
  // The words of a review are a whole claim, which is marked just above.
  return text && kind !== "review" ? `${text}: ${reason}` : sentence(reason);
}

/** @param {string} text @param {Finding[]} findings */
function flagged(text, findings) {
  const clean = text.replace(FLAG, "\ufffd");
  const points = [...clean];
  const markers = [...clean.matchAll(MARKER)].map(({ 0: found, index }) => [index, index + found.length]);
  /** @param {number} count */
  const offset = (count) => points.slice(0, count).join("").length;
  const flags = findings.flatMap((finding, index) => {
    let start = offset(finding.start);
    let end = offset(finding.end);
    // A marker is flagged whole, so that it is still read as one.
    start = markers.find(([from, to]) => from < start && start < to)?.[0] ?? start;
    end = markers.find(([from, to]) => from < end && end < to)?.[1] ?? end;
    const line = clean.lastIndexOf("\n", start - 1) + 1;
    start = Math.max(start, line + (BLOCK_SYNTAX.exec(clean.slice(line))?.[0].length ?? 0));
    while (end > start && /[\s|]/.test(clean[end - 1])) end -= 1;
    const flag = String.fromCodePoint(FIRST_FLAG + index);
    return start < end ? [start, end].map((at) => ({ at, flag })) : [];
  });
  flags.sort((a, b) => a.at - b.at);
  const pieces = flags.map(({ at, flag }, index) => clean.slice(flags[index - 1]?.at ?? 0, at) + flag);
  return pieces.join("") + clean.slice(flags.at(-1)?.at ?? 0);
}

/**
 * Takes the flags out, and marks the text between each pair. Returns the last mark of each finding, by its number.
 * @param {HTMLElement} body @param {Finding[]} findings
 */
function markFindings(body, findings) {
  /** @type {Map<number, HTMLElement>} */
  const marks = new Map();
  /** @type {Set<number>} */
  const open = new Set();
  for (const node of textNodes(body)) {
    const parts = node.data.split(FLAG).flatMap((piece, at) => {
      if (at % 2) {
        const index = (piece.codePointAt(0) ?? 0) - FIRST_FLAG;
        if (!open.delete(index)) open.add(index);
        return [];
      }
      if (open.size === 0 || !piece) return [piece];
      const title = [...open].map((index) => findings[index].reason).join("; ");
      const mark = element("mark", { className: "unsupported", title }, [piece]);
      for (const index of open) marks.set(index, mark);
      return /** @type {import("./dom.js").Child[]} */ ([mark]);
    });
    node.replaceWith(...parts);
  }
  return marks;
}

/** @param {Text} node @param {(number: number) => HTMLElement | undefined} link */
function linkMarkers(node, link) {
  const linked = document.createDocumentFragment();
  let done = 0;
  for (const { 0: marker, index } of node.data.matchAll(MARKER)) {
    const parts = numbers(marker).map((number) => link(number) ?? `[${number}]`);
    linked.append(
      node.data.slice(done, index),
      ...(parts.every((part) => typeof part === "string") ? [marker] : parts),
    );
    done = index + marker.length;
  }
  linked.append(node.data.slice(done));
  node.replaceWith(linked);
}

/** @param {Node} node @returns {Text[]} */
const textNodes = (node) => (node instanceof Text ? [node] : [...node.childNodes].flatMap(textNodes));

/** @param {string} marker */
function numbers(marker) {
  return marker.split(/[,;，、]/).flatMap((item) => {
    const bounds = (item.match(/\d+/g) ?? []).map(Number);
    const [first, last] = bounds;
    const isRange = bounds.length === 2 && first < last && last - first <= MAX_RANGE;
    return isRange ? Array.from({ length: last - first + 1 }, (_, step) => first + step) : bounds;
  });
}
