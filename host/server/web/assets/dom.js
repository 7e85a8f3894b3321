// Builds and finds elements. A string given here only ever becomes a text node.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Child[]} [children]
 */
export function element(tag, properties = {}, children = []) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  for (const child of children) node.append(child);
  return node;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const node = document.getElementById(id);
  if (node instanceof kind) return node;
  throw new Error(`the page has no ${kind.name} #${id}`);
}

/** @param {string} label @param {() => unknown} onclick @param {Partial<HTMLButtonElement>} [properties] */
export const button = (label, onclick, properties = {}) =>
  element("button", { type: "button", className: "subtle", onclick, ...properties }, [label]);

/** @param {"plain" | "warn" | "bad"} tone @param {string} text */
export const notice = (tone, text) => element("p", { className: `notice ${tone}` }, [text]);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A message that was written to follow a file's name, as a sentence. @param {string} text */
export const sentence = (text) =>
  text.replace(/^\p{Ll}/u, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");
