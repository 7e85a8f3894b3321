// The server's routes. Addresses are relative, so that the page also works below a proxy's prefix.

import { replaceToken, token } from "./token.js";

/** A reply other than 2xx. */
export class Refusal extends Error {
  /** @param {number} status @param {string | {msg: string}[] | undefined} detail */
  constructor(status, detail) {
    const reason = Array.isArray(detail) ? detail.map((fault) => fault.msg).join("; ") : detail;
    super(reason ?? `The server answered with status ${status}.`);
    this.status = status;
  }
}

/** A POST if there is a body. @param {string} path @param {object} [body] @param {AbortSignal} [signal] */
async function request(path, body, signal) {
  for (;;) {
    const sent = token();
    const headers = new Headers(body && { "Content-Type": "application/json" });
    if (sent !== null) headers.set("Authorization", `Bearer ${sent}`);
    const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
    const response = await fetch(path, options).catch((cause) => {
      throw new Error("The server cannot be reached. Check that `reigner serve --http` is running.", {
        cause,
      });
    });
    if (response.ok) return response;
    const { detail } = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Refusal(response.status, detail);
    await replaceToken(sent);
  }
}

/** @param {string} path @param {object} [body] */
const json = async (path, body) => (await request(path, body)).json();

/** @param {string} id @param {string} rest */
const of = (id, rest) => `sessions/${encodeURIComponent(id)}/${rest}`;

/** @returns {Promise<{name: string, model: string, saves_sessions: boolean}>} */
export const health = () => json("health");

/** @returns {Promise<SessionMeta[]>} */
export const sessions = async () => (await json("sessions")).sessions;

/** @param {string} id @returns {Promise<RunEvent[]>} */
export const events = async (id) => (await json(of(id, "events"))).events;

/** @param {string} id @param {number} number @returns {Promise<Passage>} */
export const passage = (id, number) => json(of(id, `citations/${number}`));

/** @param {string} id @param {number} rounds How many to keep. @returns {Promise<SessionMeta>} */
export const fork = (id, rounds) => json(of(id, "fork"), { at_turn: rounds });

/** @param {string} id @param {string} message */
export const steer = (id, message) => request(of(id, "steer"), { message });

/** @param {string} id */
export const cancel = (id) => request(of(id, "cancel"), {});

/**
 * A round's events, until the stream ends or breaks. `EventSource` can send neither a body nor a token.
 * @param {string} query
 * @param {string | undefined} id
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<RunEvent>}
 */
export async function* run(query, id, signal) {
  const { body } = await request("run", { query, session_id: id }, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    // The server writes each event on one line.
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
