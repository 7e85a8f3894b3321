// What has been typed and chosen but not yet sent, for each session and for the grid. It lasts as long as the tab.

/** `scope` is unset unless the user has chosen one. @typedef {{text: string, scope?: string[]}} Draft */

/** Drafts that the browser had no room for. @type {Map<string, Draft>} */
const unstored = new Map();

/** @param {string} owner A session's id, "" for a new session, or "/grid". @returns {Draft} */
export const draft = (owner) =>
  unstored.get(owner) ?? JSON.parse(sessionStorage.getItem(`reigner.draft.${owner}`) ?? '{"text": ""}');

/** @param {string} owner @param {Partial<Draft>} changes */
export function saveDraft(owner, changes) {
  const saved = { ...draft(owner), ...changes };
  sessionStorage.removeItem(`reigner.draft.${owner}`);
  unstored.delete(owner);
  try {
    if (saved.text || saved.scope) sessionStorage.setItem(`reigner.draft.${owner}`, JSON.stringify(saved));
  } catch {
    unstored.set(owner, saved);
  }
}
