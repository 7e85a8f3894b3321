// The server's routes. Addresses are relative, so that the page also works below a proxy's prefix.

import { sentence } from "./dom.js";
import { replaceToken, token } from "./token.js";

/** What a reader is told for these statuses. The server's own words are meant for operators and programmers. */
const REASONS = new Map([
  [409, "This session is in use elsewhere. Try again when that run has finished."],
  [429, "The server is busy. Try again in a moment."],
  [500, "Something went wrong on the server. Its log says what."],
  [503, "The server cannot do this just now. Try again in a moment."],
]);

/** A reply other than 2xx. */
export class Refusal extends Error {
  /** @param {number} status @param {Problem} problem */
  constructor(status, { detail, over_budget }) {
    const given = Array.isArray(detail) ? detail.map((fault) => fault.msg).join("; ") : detail;
    const isNoSession = status === 404 && given?.startsWith("session ");
    const reason = isNoSession
      ? "This session was not found. It may have been deleted."
      : REASONS.get(status);
    super((over_budget ? undefined : reason) ?? sentence(given ?? `The server answered with status ${status}`));
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {Blob | object} [content] @param {AbortSignal} [signal] */
async function request(method, path, content, signal) {
  const isJson = content && !(content instanceof Blob);
  const body = isJson ? JSON.stringify(content) : /** @type {Blob | undefined} */ (content);
  for (;;) {
    const sent = token();
    const headers = new Headers(isJson ? { "Content-Type": "application/json" } : {});
    if (sent !== null) headers.set("Authorization", `Bearer ${sent}`);
    const response = await fetch(path, { method, headers, body, signal }).catch((cause) => {
      throw new Error("The server cannot be reached. Check your connection, and that it is running.", {
        cause,
      });
    });
    if (response.ok) return response;
    /** @type {Problem} */
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Refusal(response.status, problem);
    await replaceToken(sent, problem.sign_in);
  }
}

/** @param {string} method @param {string} path @param {object} [body] */
const json = async (method, path, body) => (await request(method, path, body)).json();

/** @param {string} path */
const blob = async (path) => (await request("GET", path)).blob();

/** @param {string} id */
const session = (id) => `sessions/${encodeURIComponent(id)}`;

/** @param {string} name */
const documentAt = (name) => `documents/${name.split("/").map(encodeURIComponent).join("/")}`;

/** @returns {Promise<Health>} */
export const health = () => json("GET", "health");

/** @returns {Promise<Me>} */
export const me = () => json("GET", "me");

/** @returns {Promise<{next: string}>} */
export const signOut = () => json("POST", "auth/logout");

/** @param {string} words @returns {Promise<SessionMeta[]>} */
export const sessions = async (words) =>
  (await json("GET", `sessions?q=${encodeURIComponent(words)}`)).sessions;

/** @param {string} id @returns {Promise<RunEvent[]>} */
export const events = async (id) => (await json("GET", `${session(id)}/events`)).events;

/** @param {string} id @param {number} rounds How many to keep. @returns {Promise<SessionMeta>} */
export const fork = (id, rounds) => json("POST", `${session(id)}/fork`, { at_turn: rounds });

/** @param {string} id @param {string} title */
export const renameSession = (id, title) => request("PATCH", session(id), { title });

/** @param {string} id */
export const deleteSession = (id) => request("DELETE", session(id));

/** @param {string} id @param {string} message */
export const steer = (id, message) => request("POST", `${session(id)}/steer`, { message });

/** @param {string} id */
export const cancel = (id) => request("POST", `${session(id)}/cancel`);

/** @param {string} id @param {number} number @returns {Promise<Passage>} */
export const passage = (id, number) => json("GET", `${session(id)}/citations/${number}`);

/** @param {string} id @param {number} number @param {number} page @param {"normal" | "high"} detail */
export const picture = (id, number, page, detail) =>
  blob(`${session(id)}/citations/${number}/page.png?page=${page}&detail=${detail}`);

/** @param {string} id @param {number} number */
export const original = (id, number) => blob(`${session(id)}/citations/${number}/original`);

/** @returns {Promise<LibraryDocument[]>} */
export const documents = async () => (await json("GET", "documents")).documents;

/** @returns {Promise<IngestStatus>} */
export const ingestStatus = () => json("GET", "ingest");

/** @param {string} name @param {Blob} file @param {boolean} replace */
export const upload = (name, file, replace) => request("PUT", `${documentAt(name)}?replace=${replace}`, file);

/** @param {string} name */
export const removeDocument = (name) => request("DELETE", documentAt(name));

/**
 * @param {{query: string, session_id?: string, scope: string[]}} body @param {AbortSignal} signal
 * @returns {AsyncGenerator<RunEvent>}
 */
export const run = (body, signal) => stream("run", body, signal);

/** @param {GridRequest} body @param {AbortSignal} [signal] @returns {AsyncGenerator<GridEvent>} */
export const grid = (body, signal) => stream("grid", body, signal);

/**
 * Events, until the stream ends or breaks. `EventSource` can send neither a body nor a token.
 * @param {string} path @param {object} content @param {AbortSignal} [signal]
 */
async function* stream(path, content, signal) {
  const { body } = await request("POST", path, content, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) break;
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    // The server writes each event on one line.
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
  dispatchEvent(new Event("reigner:account"));
}
