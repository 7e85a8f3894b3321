// The address: `#SESSION`, `#/library` or `#/grid`. With none, a new session is shown.

/** @returns {{view: "chat" | "library" | "grid", session: string}} */
export function route() {
  const name = location.hash.slice(1);
  if (name === "/library") return { view: "library", session: "" };
  return name === "/grid" ? { view: "grid", session: "" } : { view: "chat", session: name };
}

/** Shows the view for `hash`, even if the address has it already. @param {string} hash */
export function go(hash) {
  if (location.hash !== hash) history.pushState(null, "", location.pathname + location.search + hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
