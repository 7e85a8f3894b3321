// Converts between the SDK's types and the values that cross the component's boundary.

import type { Block, Child, Document, Source } from "../documents.ts";
import type { Word } from "../ocr.ts";
import type { JsonObject } from "../types.ts";

export interface WireSource {
  name: string;
  meta: string;
}

export interface WireDocument {
  title: string | null;
  blocks: { text: string; page: number | null; headings: string[]; locator: string }[];
  meta: string;
  warnings: string[];
}

export function liftSource({ name, meta }: WireSource): Source {
  return { name, meta: parse(meta) };
}

export function liftDocument({ title, blocks, meta, warnings }: WireDocument): Document {
  const lifted = blocks.map((block): Block => ({
    ...block,
    page: block.page ?? undefined,
    locator: parse(block.locator),
  }));
  return { title: title ?? undefined, blocks: lifted, meta: parse(meta), warnings };
}

export function lowerDocument(document: Document): WireDocument {
  const title = document.title ?? null;
  return {
    title: title === null ? null : text(title, "the title"),
    blocks: document.blocks.map((block) => ({
      text: text(block.text, "a block's text"),
      page: page(block.page ?? null),
      headings: texts(block.headings, "a heading"),
      locator: json(block.locator ?? {}),
    })),
    meta: json(document.meta ?? {}),
    warnings: texts(document.warnings, "a warning"),
  };
}

export function lowerChild(child: Child) {
  const name = text(child.name, "a child's name");
  if ("error" in child) return { name, content: { tag: "err", val: text(child.error, "a child's error") } };
  if (!(child.content instanceof Uint8Array)) throw new TypeError("a child's content must be a Uint8Array");
  return { name, content: { tag: "ok", val: child.content } };
}

export function lowerWord(word: Word): Word {
  const side = (value: number) => Math.max(0, Math.round(value)) >>> 0;
  return {
    text: text(word.text, "a word's text"),
    left: side(word.left),
    top: side(word.top),
    right: side(word.right),
    bottom: side(word.bottom),
    confidence: Math.min(1, word.confidence),
  };
}

// The engine traps on a value of the wrong type, which tells the author nothing. These throw instead.

export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string, not ${typeof value}`);
  return value.toWellFormed();
}

export function texts(values: unknown[] | undefined, what: string): string[] {
  return (values ?? []).map((value) => text(value, what));
}

function page(value: number | null): number | null {
  if (value === null || (value >>> 0 === value && value > 0)) return value;
  throw new TypeError(`a block's page must be a whole number from 1, not ${json(value)}`);
}

export function json(value: unknown): string {
  // Half a surrogate pair, as `slice` leaves, is the only thing written as `\ud…`. The host's parser refuses it.
  const written = text(JSON.stringify(value), "a value's JSON");
  if (!written.includes("\\ud")) return written;
  return written.replace(/\\(?:(ud...)|.)/g, (whole, half?: string) => (half ? "\ufffd" : whole));
}

export function parse(object: string): JsonObject {
  return JSON.parse(object) as JsonObject;
}
