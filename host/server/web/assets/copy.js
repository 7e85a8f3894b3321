// Puts parts of the page on the clipboard, as plain and rich text. The browser's own copy would take along the text of
// folded steps, and the page's colours.

import { element } from "./dom.js";

/** Controls and hidden elements, which are not copied. */
const LEFT_OUT = `[hidden], .unseen, .closing, .actions, .choices, .sources:empty, textarea, input, select, img,
  dialog:not([open]), details:not([open]) > :not(summary), .trace:not([open]), button.subtle, #composer`;
/** Elements that keep their meaning in a mail or a document. Any other gives way to its content. */
const KEPT =
  "p, h1, h2, h3, h4, ul, ol, li, table, thead, tbody, tr, th, td, pre, code, strong, em, del, blockquote, hr, br";
const BLOCKS = "p, h1, h2, h3, h4, ul, ol, table, pre, blockquote, hr, div";

/** What the next copy takes in place of the selection. @type {Node[] | undefined} */
let requested;

/**
 * `navigator.clipboard` is missing from a page that is served over plain HTTP, as a team's often is.
 * @param {Node[]} nodes
 */
export function copy(nodes) {
  requested = nodes;
  const isDone = document.execCommand("copy");
  requested = undefined;
  if (!isDone) throw new Error("The browser did not allow copying. Select the answer and copy it by hand.");
}

/** @param {Node[]} nodes */
export const plainText = (nodes) =>
  toPlain(portable(nodes))
    .replace(/\n{3,}/g, "\n\n")
    .trim();

/** The nodes' content, with no control, class or colour. @param {Node[]} nodes */
const portable = (nodes) => element("div", {}, nodes.flatMap(simplified));

/** @param {Node} node @returns {import("./dom.js").Child[]} */
function simplified(node) {
  if (node instanceof Text) {
    if (node.parentElement?.closest("pre")) return [node.data];
    return node.data.split("\n").flatMap((line, at) => (at ? [element("br"), line] : [line]));
  }
  if (!(node instanceof HTMLElement) || node.matches(LEFT_OUT)) return [];
  const content = [...node.childNodes].flatMap(simplified);
  if (node.matches(".sources")) return [element("p", {}, [element("strong", {}, ["Sources"])]), ...content];
  if (node.matches(".sources > li")) return [element("p", {}, content)];
  if (node.matches(".sources q")) return [": “", ...content, "”"];
  if (node.matches(".sources .cited")) return [": ", ...content];
  if (node.matches(".sources small")) return [" (", ...content, ")"];
  if (node.matches(".reason")) return [element("p", {}, [element("em", {}, ["⚠ ", ...content])])];
  if (node.matches(".concealed")) return ["⟦hidden: ", ...content, "⟧"];
  if (!node.matches(KEPT))
    return node.matches("div, summary, figcaption") ? [element("div", {}, content)] : content;
  const kept = document.createElement(node.localName);
  for (const name of ["value", "colspan"])
    if (node.hasAttribute(name)) kept.setAttribute(name, node.getAttribute(name) ?? "");
  for (const child of content) kept.append(child);
  return [kept];
}

/** A table's cells are parted by tabs, which a spreadsheet reads. @param {Node} node @returns {string} */
function toPlain(node) {
  if (!(node instanceof HTMLElement)) return node.textContent ?? "";
  const parts = [...node.childNodes].map(toPlain);
  const text = parts.join("");
  if (node.matches("br")) return "\n";
  if (node.matches("del")) return `~~${text}~~`;
  if (node.matches("tr")) return `${parts.map((cell) => cell.replace(/\s+/g, " ").trim()).join("\t")}\n`;
  if (node.matches("li")) {
    const bullet = node.hasAttribute("value") ? `${node.getAttribute("value")}. ` : "- ";
    return `${bullet}${text.trim().replace(/\n+/g, "\n  ")}\n`;
  }
  return node.matches(BLOCKS) ? `\n\n${text}\n\n` : text;
}

/** The selection inside copies of the elements around it, without which a row is in no table. */
function selected() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || document.activeElement?.matches("textarea, input"))
    return undefined;
  return Array.from({ length: selection.rangeCount }, (_, at) => {
    const range = selection.getRangeAt(at);
    /** @type {Node} */
    let part = range.cloneContents();
    const common = range.commonAncestorContainer;
    // A few words are copied as words.
    if (common instanceof Text) return element("span", {}, [part]);
    for (let outer = common; outer instanceof HTMLElement; outer = outer.parentElement ?? document) {
      const shell = outer.cloneNode(false);
      shell.appendChild(part);
      part = shell;
      if (!outer.matches("tr, thead, tbody, pre > code, .sources *")) break;
    }
    return part;
  });
}

document.addEventListener("copy", (event) => {
  const nodes = requested ?? selected();
  if (!nodes) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", plainText(nodes));
  event.clipboardData?.setData("text/html", new XMLSerializer().serializeToString(portable(nodes)));
});
