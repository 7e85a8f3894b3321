// Base classes for compiling a document into the artifacts that `schema.yaml` declares.

import type { Document, Source } from "./documents.ts";
import { Failed, InvalidInput } from "./errors.ts";
import { log } from "./host.ts";
import * as model from "./model.ts";
import type { Awaitable, JsonObject } from "./types.ts";

/** The project's `schema.yaml`. */
export interface Schema {
  entity_path: string;
  version: string;
  sections: { name: string; required: boolean; max_chars: number | null; description: string | null }[];
  json_artifacts: { name: string; fields: Record<string, string>; required_fields: string[] }[];
}

/** What an extractor works from. */
export interface Job {
  source: Source;
  raw: Uint8Array;
  /** What the loader read. */
  document: Document;
  schema: Schema;
}

/** Everything that an extractor writes for one document. */
export interface Extraction {
  sections?: Sections;
  jsonArtifacts?: Record<string, unknown>;
  /** Kept in `extraction_meta.json`. */
  meta?: JsonObject;
}

type Sections = Record<string, string>;

/**
 * Export an instance as `extractor`.
 *
 * The entry's `config:` overrides any field, a subclass's too, by its name in snake case.
 */
export abstract class Extractor {
  /** The most that `callModel` expects to send, or null for no limit. */
  maxInputChars: number | null = 200_000;
  /** Past the limit, `warn` still sends everything. */
  overflowMode: "warn" | "error" | "truncate" = "warn";
  maxRetries = 2;
  baseBackoffSeconds = 1;

  abstract extract(job: Job): Awaitable<Extraction>;

  /** A value for each `entity_path` placeholder, or nothing to keep the pipeline's naming. */
  identify?(source: Source): Awaitable<Record<string, string | number> | undefined>;

  /** The document's text, with a form feed between pages. */
  rawToText({ document: { blocks } }: Job): string {
    const gap = (at: number): string =>
      at === 0 ? "" : blocks[at]?.page === blocks[at - 1]?.page ? "\n\n" : "\f";
    return blocks.map((block, at) => gap(at) + block.text).join("");
  }

  /** One request, whose reply is a JSON object. */
  callModel(prompt: string, input: string, outputSchema: JsonObject = { type: "object" }): JsonObject {
    return JSON.parse(this.complete(prompt, bounded(input, this), { outputSchema }).text) as JsonObject;
  }

  /** `model.complete`, with this extractor's retry settings. */
  complete(prompt: string, input: string, options: model.CompleteOptions = {}): model.Reply {
    return model.complete(prompt, input, { ...retries(this), ...options });
  }

  /** `model.mapReduce`, with this extractor's retry settings. */
  mapReduce(pages: string[], options: model.MapReduceOptions): Sections {
    return model.mapReduce(pages, { ...retries(this), ...options });
  }
}

/** Reads a document of any length. A subclass gives the two prompts. */
export abstract class MapReduceExtractor extends Extractor {
  /** Asks for each section's content in one window. `{section_spec}` lists the sections. */
  abstract mapPrompt: string;
  /** Merges the fragments of `{section}` into at most `{max_chars}`. */
  abstract reducePrompt: string;
  /** Sections that the map is not asked for, such as one that `summarize` writes. */
  mapExclude: string[] = [];
  chunkChars = 100_000;
  reduceInputChars = 80_000;
  mapConcurrency = 1;
  /** Keeps each window's result, so that a new reduce prompt does not pay for the map again. */
  mapCache = false;
  override maxInputChars: number | null = null;

  /** Values for further `{placeholders}` in the two prompts. */
  promptContext?(job: Job): Awaitable<Record<string, string | number>>;
  /** Merges each section's fragments, in place of the model. */
  reduce?(fragments: Record<string, string[]>, job: Job): Awaitable<Sections>;
  /** Further sections, made from the reduced ones. */
  summarize?(sections: Sections, job: Job): Awaitable<Sections>;
  /** The JSON artifacts, computed from the finished sections. */
  postProcess?(sections: Sections, job: Job): Awaitable<Record<string, unknown>>;

  async extract(job: Job): Promise<Extraction> {
    const values = (await this.promptContext?.(job)) ?? {};
    const fill = (prompt: string): string =>
      prompt.replace(/\{(\w+)\}/g, (whole, key: string) =>
        Object.hasOwn(values, key) ? String(values[key]) : whole,
      );
    const wanted = job.schema.sections.filter(({ name }) => !this.mapExclude.includes(name));
    const options: model.MapReduceOptions = {
      ...retries(this),
      sections: wanted.map(({ name, max_chars, description }) => ({ name, max_chars, description })),
      mapPrompt: fill(this.mapPrompt),
      reducePrompt: fill(this.reducePrompt),
      chunkChars: this.chunkChars,
      reduceInputChars: this.reduceInputChars,
      mapConcurrency: this.mapConcurrency,
      mapCache: this.mapCache,
      schemaVersion: job.schema.version,
    };
    const pages = this.rawToText(job).split("\f");
    const reduced = this.reduce
      ? await this.reduce(model.map(pages, options), job)
      : this.mapReduce(pages, options);
    const sections = { ...reduced, ...(await this.summarize?.(reduced, job)) };
    for (const [name, body] of Object.entries(sections)) {
      const limit = maxChars(job.schema, name);
      if (typeof body === "string" && limit !== null) sections[name] = firstCharacters(body, limit);
    }
    return { sections, jsonArtifacts: await this.postProcess?.(sections, job) };
  }
}

/** The limit of the section with that name, or else of the first glob that covers it. */
function maxChars({ sections }: Schema, name: string): number | null {
  const covers = (glob: string): boolean =>
    glob.includes("*") && name.startsWith(glob.slice(0, glob.indexOf("*")));
  const declared = sections.find((each) => each.name === name) ?? sections.find((each) => covers(each.name));
  return declared?.max_chars ?? null;
}

function retries({ maxRetries, baseBackoffSeconds }: Extractor): model.Retries {
  return { maxRetries, baseBackoffSeconds };
}

function bounded(input: string, { maxInputChars: limit, overflowMode }: Extractor): string {
  if (!["warn", "error", "truncate"].includes(overflowMode)) {
    throw new Failed(`\`overflow_mode\` is \`${overflowMode}\`. Use warn, error or truncate.`);
  }
  const kept = limit === null ? input : firstCharacters(input, limit);
  if (kept === input) return input;
  const cause = `the input is longer than max_input_chars (${String(limit)})`;
  const fix = "Raise the limit, or extend MapReduceExtractor.";
  if (overflowMode === "error") throw new InvalidInput(`${cause}. ${fix}`);
  const cut = overflowMode === "truncate";
  log.warn(
    `${cause}; ${cut ? `the last ${input.length - kept.length} characters were cut` : "all of it was sent"}. ${fix}`,
  );
  return cut ? kept : input;
}

/** Counts code points, as the host does, so a surrogate pair is never split. */
function firstCharacters(text: string, count: number): string {
  if (text.length <= count) return text;
  let end = 0;
  for (let taken = 0; taken < count; taken++) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, end);
}
