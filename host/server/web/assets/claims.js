// Picks out an answer's `[n]` markers, and what the host found to be unsupported.

import { element } from "./dom.js";

// The markers that the host's answer check reads.
const MARKER = /[[【]\^? ?\d{1,3}(?:[,;，、]\d{1,2}|[,;] \d{1,3}| ?[-–] ?\d{1,3})* ?[\]】]/;
const MAX_RANGE = 50;

/**
 * @param {HTMLElement} answer
 * @param {string[]} unsupported Figures and markers, as they are written.
 * @param {(number: number) => HTMLElement | undefined} link The control for a citation, if there is one.
 */
export function markClaims(answer, unsupported, link) {
  const faults = unsupported.filter(Boolean).map((fault) => fault.replaceAll("\\", ""));
  const figures = faults.toSorted((a, b) => b.length - a.length).map(wholeFigure);
  const claim = new RegExp([`(${MARKER.source})`, ...figures].join("|"), "g");

  /** @param {string} marker */
  function links(marker) {
    if (faults.includes(marker)) return [flag(marker)];
    const parts = numbers(marker).map(
      (n) => link(n) ?? (faults.includes(`[${n}]`) ? flag(`[${n}]`) : `[${n}]`),
    );
    return parts.every((part) => typeof part === "string") ? [marker] : parts;
  }

  for (const node of prose(answer)) {
    const marked = document.createDocumentFragment();
    let done = 0;
    for (const { 0: found, 1: marker, index } of node.data.matchAll(claim)) {
      marked.append(node.data.slice(done, index), ...(marker ? links(marker) : [flag(found)]));
      done = index + found.length;
    }
    marked.append(node.data.slice(done));
    node.replaceWith(marked);
  }
}

/** The text nodes outside code and addresses. @param {Node} node @returns {Text[]} */
function prose(node) {
  if (node instanceof Text) return [node];
  return node instanceof Element && node.matches("code, .address") ? [] : [...node.childNodes].flatMap(prose);
}

/** A pattern for `figure` that does not match within a longer number or a name. @param {string} figure */
function wholeFigure(figure) {
  const start = /^\d/.test(figure) ? "(?<!\\d[,.]?|[A-Za-z])" : "";
  return `${start}${figure.replace(/[$()*+.?[\]^{|}]/g, "\\$&")}(?![,.]?\\d)`;
}

/** @param {string} marker */
function numbers(marker) {
  return marker.split(/[,;，、]/).flatMap((item) => {
    const bounds = (item.match(/\d+/g) ?? []).map(Number);
    const [first, last] = bounds;
    const isRange = bounds.length === 2 && first < last && last - first <= MAX_RANGE;
    return isRange ? Array.from({ length: last - first + 1 }, (_, step) => first + step) : bounds;
  });
}

/** @param {string} text */
const flag = (text) =>
  element("mark", { className: "unsupported", title: "No citation supports this" }, [text]);
