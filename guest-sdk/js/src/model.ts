// The project's model. Needs the `model` grant. The host holds the key, retries, and counts the cost.

import hostModel from "reigner:plugin/model@1.0.0";

import { service } from "./runtime/call.ts";
import type { JsonObject } from "./types.ts";

/** How often to try again after a transient error, and the wait before the first time. */
export interface Retries {
  maxRetries?: number;
  baseBackoffSeconds?: number;
}

/** The settings of one request. */
export interface CompleteOptions extends Retries {
  /** The reply's text is then JSON that satisfies this schema. */
  outputSchema?: JsonObject;
  maxOutputTokens?: number;
}

/** What the model said. */
export interface Reply {
  text: string;
  /** `usage` and `stop_reason`. */
  meta: JsonObject;
}

/** What `mapReduce` looks for, and how. */
export interface MapReduceOptions extends Retries {
  sections: { name: string; max_chars?: number | null; description?: string | null }[];
  /** The host fills `{section_spec}`. */
  mapPrompt: string;
  /** The host fills `{section}` and `{max_chars}`. */
  reducePrompt?: string;
  chunkChars?: number;
  reduceInputChars?: number;
  mapConcurrency?: number;
  mapCache?: boolean;
  schemaVersion?: string;
}

/** One request: `prompt` is the system text, and `input` the user's. */
export function complete(prompt: string, input: string, options: CompleteOptions = {}): Reply {
  const reply = service("model", () =>
    hostModel.complete(prompt.toWellFormed(), input.toWellFormed(), wire(options)),
  );
  return { text: reply.text, meta: JSON.parse(reply.meta) as JsonObject };
}

/** Reads all of `pages` in bounded windows, then merges each section's fragments. */
export function mapReduce(pages: string[], options: MapReduceOptions): Record<string, string> {
  return read(pages, options) as Record<string, string>;
}

/** The first half of `mapReduce`: each section's fragments, in the document's order. */
export function map(pages: string[], options: MapReduceOptions): Record<string, string[]> {
  return read(pages, { ...options, reduce: false }) as Record<string, string[]>;
}

function read(pages: string[], options: object): unknown {
  const wellFormed = pages.map((page) => page.toWellFormed());
  return JSON.parse(service("model", () => hostModel.mapReduce(wellFormed, wire(options))));
}

function wire(options: object): string {
  const snake = (key: string): string => key.replace(/[A-Z]/g, "_$&").toLowerCase();
  return JSON.stringify(
    Object.fromEntries(Object.entries(options).map(([key, value]) => [snake(key), value])),
  );
}
