// The interfaces, each made from what the plugin exports. The build's entry module picks among them.

import type { Child, Container, Loader } from "../documents.ts";
import { Failed, InvalidInput } from "../errors.ts";
import type { Extractor, Schema } from "../extractor.ts";
import type { Hooks } from "../hooks.ts";
import { config } from "../host.ts";
import type { OcrEngine, Picture } from "../ocr.ts";
import type { Skill } from "../skills.ts";
import type { Awaitable, JsonObject } from "../types.ts";
import { answer } from "./call.ts";
import {
  json,
  liftDocument,
  liftSource,
  lowerChild,
  lowerDocument,
  lowerWord,
  parse,
  text,
  texts,
  type WireDocument,
  type WireSource,
} from "./wire.ts";

/** The author's module. */
interface Plugin {
  [tool: string]: unknown;
  checkConfig?: () => unknown;
  skills: Skill[];
  hooks: Hooks;
  loader: Loader;
  container: Container;
  ocr: OcrEngine;
  extractor: Extractor;
}

/** A tool as the build read it from its signature. */
export interface Signature {
  name: string;
  description: string;
  schema: JsonObject;
  readonly: boolean;
  options: JsonObject;
  /** The parameters in order, or null if the function takes its arguments as one object. */
  parameters: string[] | null;
}

const POINTS: Record<keyof Hooks, string> = {
  beforeToolCall: "before_tool_call",
  afterToolCall: "after_tool_call",
  onFinalAnswer: "on_final_answer",
  onCitation: "on_citation",
  onCompaction: "on_compaction",
  onError: "on_error",
  onOracleEscalation: "on_oracle_escalation",
  onSteering: "on_steering",
};

export function tools(plugin: Plugin, signatures: Signature[]) {
  return {
    listTools: () =>
      afterConfigCheck(plugin, () =>
        signatures.map((tool) => ({ ...tool, inputSchema: json(tool.schema), options: json(tool.options) })),
      ),
    call: (name: string, args: string, context: string) =>
      answer(async () => {
        const { parameters } = named(signatures, name, "tool");
        const given = parse(args);
        const values = parameters?.map((key) => (Object.hasOwn(given, key) ? given[key] : undefined)) ?? [
          given,
        ];
        const result = json((await (plugin[name] as (...values: unknown[]) => unknown)(...values)) ?? {});
        return result.startsWith("{") ? result : `{"result":${result}}`;
      }, context),
  };
}

export function skills(plugin: Plugin) {
  return {
    listSkills: () =>
      afterConfigCheck(plugin, () =>
        plugin.skills.map((skill) => ({
          name: text(skill.name, "a skill's name"),
          description: text(skill.description, "a skill's description"),
          toolsRequired: texts(skill.toolsRequired, "a required tool"),
          options: json({ examples: skill.examples ?? [] }),
        })),
      ),
    instructions: (name: string) =>
      answer(async () => {
        const { instructions } = named(plugin.skills, name, "skill");
        const body = typeof instructions === "function" ? await instructions() : instructions;
        return dedent(text(body, "a skill's instructions"));
      }),
  };
}

export function hooks(plugin: Plugin) {
  const written = plugin.hooks as Record<string, ((payload: JsonObject) => unknown) | undefined>;
  const points = Object.entries(POINTS).filter(([method]) => written[method]);
  // A guard that is misspelt would otherwise never be called.
  const stray = Object.keys(written).find((key) => !(key in POINTS) && typeof written[key] === "function");
  if (stray !== undefined || points.length === 0) {
    const cause = stray === undefined ? "`hooks` has no hook" : `\`hooks.${stray}\` is not a hook`;
    throw new Error(`${cause}. Use ${Object.keys(POINTS).join(", ")}.`);
  }
  return {
    subscriptions: () => afterConfigCheck(plugin, () => points.map(([, point]) => point)),
    handle: (point: string, payload: string, context: string) =>
      answer(async () => {
        const method = points.find((entry) => entry[1] === point)?.[0];
        const changed = method === undefined ? undefined : await written[method]?.(parse(payload));
        return changed === undefined || changed === null ? null : json(changed);
      }, context),
  };
}

export function loader(plugin: Plugin) {
  const extensions = texts(plugin.loader.extensions, "an extension");
  return {
    extensions: () => extensions.map((extension) => extension.replace(/^\./, "").toLowerCase()),
    load: (origin: WireSource, bytes: Uint8Array) =>
      afterConfigCheck(plugin, async () =>
        lowerDocument(await plugin.loader.load(bytes, liftSource(origin))),
      ),
  };
}

export function container(plugin: Plugin) {
  let children: Iterator<Child> | undefined;
  return {
    open: (origin: WireSource, bytes: Uint8Array) => {
      afterConfigCheck(plugin, async () => {
        children = (await plugin.container.children(bytes, liftSource(origin)))[Symbol.iterator]();
      });
    },
    next: () =>
      answer(() => {
        const step = children?.next();
        return step && !step.done ? lowerChild(step.value) : null;
      }),
  };
}

export function ocr(plugin: Plugin) {
  return {
    recognize: (page: Omit<Picture, "dpi"> & { dpi: number | null }, options: string) =>
      afterConfigCheck(plugin, async () => {
        const picture = { ...page, dpi: page.dpi ?? undefined };
        const lines = await plugin.ocr.recognize(picture, parse(options).languages as string[]);
        return lines.map((line) => line.map(lowerWord));
      }),
  };
}

export function extractor(plugin: Plugin) {
  const configured = async (): Promise<Extractor> => {
    await plugin.checkConfig?.();
    return Object.assign(plugin.extractor, overrides(plugin.extractor, config()));
  };
  return {
    identify: (origin: WireSource) =>
      answer(async () => {
        const identifiers = await (await configured()).identify?.(liftSource(origin));
        return identifiers ? json(identifiers) : null;
      }),
    extract: (job: { origin: WireSource; raw: Uint8Array; doc: WireDocument; schema: string }) =>
      answer(async () => {
        const instance = await configured();
        const extraction = await instance.extract({
          source: liftSource(job.origin),
          raw: job.raw,
          document: liftDocument(job.doc),
          schema: JSON.parse(job.schema) as Schema,
        });
        const { sections = {}, jsonArtifacts = {}, meta = {} } = extraction;
        return {
          sections: Object.entries(sections).map(([name, body]) => ({
            name,
            content: text(body, `section ${name}`),
          })),
          jsonArtifacts: Object.entries(jsonArtifacts).map(([name, value]) => ({
            name,
            content: json(value),
          })),
          meta: json(meta),
        };
      }),
  };
}

function afterConfigCheck<T>(plugin: Plugin, work: () => Awaitable<T>): T {
  return answer(async () => {
    await plugin.checkConfig?.();
    return work();
  });
}

/** The config's value for each field that it names in snake case: `chunk_chars` for `chunkChars`. */
function overrides(fields: object, settings: JsonObject): JsonObject {
  const kind = (value: unknown): string => (Array.isArray(value) ? "list" : typeof value);
  const pairs = Object.entries(fields).flatMap(([field, old]: [string, unknown]): [string, unknown][] => {
    const key = field.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase();
    if (!Object.hasOwn(settings, key) || typeof old === "function") return [];
    const value = settings[key];
    if (old !== null && old !== undefined && value !== null && kind(value) !== kind(old)) {
      throw new Failed(`config \`${key}\` must be a ${kind(old)}, not ${json(value)}`);
    }
    return [[field, value]];
  });
  return Object.fromEntries(pairs);
}

function named<T extends { name: string }>(items: T[], name: string, what: string): T {
  const item = items.find((candidate) => candidate.name === name);
  if (!item) throw new InvalidInput(`there is no ${what} named \`${name}\``);
  return item;
}

function dedent(body: string): string {
  const [first = "", ...rest] = body.split(/\r?\n/);
  const indent = Math.min(...rest.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return [first, ...rest.map((line) => line.slice(indent))].join("\n").trim();
}
