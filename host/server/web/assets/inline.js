// The Markdown within a line: code, emphasis and escapes. A link or an image is shown as its words and address.

import { element } from "./dom.js";

// Spans are bounded, so that a long text of unclosed marks takes linear time.
const SPAN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`{1,8})(?!`)(?<code>.{1,2000}?)(?<!`)\k<ticks>(?!`)/,
    /!?\[(?<label>[^[\]]{0,500})\]\((?<address>(?:[^()\s]|\([^()\s]{0,200}\)){1,2000})(?: "[^"]{0,200}")?\)/,
    /(?<lineBreak><br ?\/?>)/,
    /\*\*\*(?<both>[^\s*].{0,2000}?)(?<![\s\\])\*\*\*/,
    /\*\*(?<strong>[^\s].{0,2000}?)(?<![\s\\])\*\*(?!\*)/,
    /(?<![\p{L}\p{N}_])__(?<strongToo>[^\s_].{0,2000}?)(?<!\s)__(?![\p{L}\p{N}])/u,
    // `2*3*4` is arithmetic, and `a_b_c` a name.
    /(?<![\d*])\*(?<em>[^\s*].{0,2000}?)(?<![\s\\*])\*(?![\d*])/,
    /(?<![\p{L}\p{N}_])_(?<emToo>[^\s_].{0,2000}?)(?<![\s\\])_(?![\p{L}\p{N}])/u,
    /~~(?<struck>\S.{0,2000}?)~~/,
    /⟦hidden: (?<hidden>[^⟦⟧]{1,2000})⟧/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gsu",
);

/** @param {string} text @returns {import("./dom.js").Child[]} */
export function inline(text) {
  const children = [];
  let done = 0;
  for (const match of text.matchAll(SPAN)) {
    children.push(text.slice(done, match.index), span(match.groups ?? {}));
    done = match.index + match[0].length;
  }
  return [...children, text.slice(done)];
}

/** @param {Record<string, string | undefined>} found */
function span({ escaped, code, label = "", address, both, strong, strongToo, em, emToo, struck, hidden }) {
  if (escaped) return escaped;
  if (code) return element("code", {}, [code]);
  if (address) {
    // In `[1](report.pdf)` the label is still a marker.
    const words = /^\d+$/.test(label) ? [`[${label}]`] : inline(label === address ? "" : label);
    return element("span", {}, [...words, " ", element("span", { className: "address" }, [`(${address})`])]);
  }
  if (both) return element("strong", {}, [element("em", {}, inline(both))]);
  if (struck) return element("del", {}, inline(struck));
  if (hidden) return element("span", { className: "concealed" }, inline(hidden));
  const bold = strong ?? strongToo;
  if (bold) return element("strong", {}, inline(bold));
  const slanted = em ?? emToo;
  return slanted ? element("em", {}, inline(slanted)) : element("br");
}
