// A scope is a list of globs. The page makes them from chosen documents and folders, and shows them as names.

import { button, element } from "./dom.js";

export const EVERYTHING = ["**"];
const NAMES_SHOWN = 3;

/** The glob for one path, and all that is below it. A leading `!` would leave it out. @param {string} path */
export const globOf = (path) => path.replace(/[*?[\]{}]/g, "[$&]").replace(/^!/, "./!");

/** @param {string} glob */
const nameOf = (glob) => glob.replace(/^\.\//, "").replace(/\[([*?[\]{}])\]/g, "$1");

/** @param {string[]} scope */
export const isNarrow = (scope) => scope.some((glob) => glob !== EVERYTHING[0]);

/** @param {string[]} scope */
export function describe(scope) {
  const more = scope.length > NAMES_SHOWN ? ` and ${scope.length - NAMES_SHOWN} more` : "";
  return `Only in ${scope.slice(0, NAMES_SHOWN).map(nameOf).join(", ")}${more}`;
}

/** A narrow scope in words, with a button that widens it. @param {string[]} scope @param {() => void} widen */
export const scopeControl = (scope, widen) => [
  element("span", { title: scope.map(nameOf).join("\n") }, [describe(scope)]),
  button("Use all documents", widen),
];
