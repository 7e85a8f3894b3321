// What a loader produces and an extractor reads.

import type { Awaitable, JsonObject } from "./types.ts";

/** Where a document came from. */
export interface Source {
  /** The path below the ingested folder, with `/` separators, or a URL. */
  name: string;
  meta: JsonObject & {
    filename?: string;
    size_bytes?: number;
    content_type?: string;
    identifiers?: Record<string, string>;
  };
}

/** A run of the document's own words, as Markdown. Never spans two pages. */
export interface Block {
  text: string;
  /** The physical page or slide, from 1. */
  page?: number;
  /** The enclosing headings, outermost first. */
  headings?: string[];
  /** Any finer position, such as `line`, `sheet` or `row`. */
  locator?: JsonObject;
}

/** A file as located text. */
export interface Document {
  title?: string;
  blocks: Block[];
  meta?: JsonObject;
  /** What could not be read. */
  warnings?: string[];
}

/** Turns a file's bytes into located text. Export one as `loader`. */
export interface Loader {
  extensions: string[];
  load(bytes: Uint8Array, source: Source): Awaitable<Document>;
}

/** A file inside another: its bytes, or why it alone cannot be unpacked. Its name's extension chooses its loader. */
export type Child = { name: string; content: Uint8Array } | { name: string; error: string };

/** Hands back the files inside the loader's files. Export one as `container`, beside `loader`. */
export interface Container {
  /** The same bytes must give the same children in the same order. A generator keeps one in memory. */
  children(bytes: Uint8Array, source: Source): Awaitable<Iterable<Child>>;
}
