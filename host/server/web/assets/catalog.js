// The library's documents as the server last listed them, kept current while someone is looking.

import * as api from "./api.js";

/** How often to ask what has changed, in milliseconds: while files are being read, and otherwise. */
const BUSY = 500;
const IDLE = 3000;

/**
 * `path` is what a document is shown and chosen by, and `key` what it is searched by.
 * @typedef {LibraryDocument & {path: string, key: string}} Entry
 */

export const catalog = Object.assign(new EventTarget(), {
  /** Unset until they are first listed. */
  entries: /** @type {Entry[] | undefined} */ (undefined),
  status: /** @type {IngestStatus} */ ({
    revision: null,
    waiting: [],
    passed_over: [],
    progress: null,
    stopped: null,
  }),
});

/** The library's revision when `entries` were listed. @type {string | null} */
let listedAt = null;
let timer = 0;
/** @type {Promise<unknown>} */
let latest = Promise.resolve();

/** Letters without their case or accents. @param {string} text */
export const folded = (text) =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Fires `entries` and `status`, if they have changed. Calls take turns, so that none undoes a later one. */
export function refreshCatalog() {
  const done = latest.then(update, update);
  latest = done;
  return done;
}

async function update() {
  const status = await api.ingestStatus();
  // During an ingest the list would be out of date as soon as it came.
  if (!catalog.entries || (status.revision !== null && status.revision !== listedAt)) {
    const documents = await api.documents();
    listedAt = status.revision;
    catalog.entries = documents.map((entry) => {
      const path = entry.name || entry.source;
      return { ...entry, path, key: folded(path) };
    });
    catalog.dispatchEvent(new Event("entries"));
  }
  if (JSON.stringify(status) === JSON.stringify(catalog.status)) return;
  catalog.status = status;
  catalog.dispatchEvent(new Event("status"));
}

/** Goes on refreshing for as long as `isWanted` says. @param {() => boolean} isWanted */
export function followCatalog(isWanted) {
  clearTimeout(timer);
  const { progress, waiting, stopped } = catalog.status;
  const again = async () => {
    if (!isWanted()) return;
    // A server that cannot be reached now may be back by the next time.
    if (!document.hidden) await refreshCatalog().catch(() => undefined);
    followCatalog(isWanted);
  };
  timer = setTimeout(again, progress || (waiting.length > 0 && !stopped) ? BUSY : IDLE);
}
