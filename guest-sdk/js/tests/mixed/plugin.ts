// One component with every export, which `tests/interop/test_js.py` runs in a real project.

import {
  config,
  context,
  Denied,
  env,
  Failed,
  files,
  type Hooks,
  http,
  type Integer,
  type Job,
} from "reigner-sdk";
import { library, type Loader, MapReduceExtractor, type Skill, state } from "reigner-sdk";
import type { Container, OcrEngine } from "reigner-sdk";

export function checkConfig(): void {
  if ("colour" in config()) throw new Failed("`colour` is not a setting");
}

/**
 * Fetch a page.
 * @readonly
 */
export async function fetch_page(url: string, q?: string) {
  const [response] = await Promise.all([
    http.get(url, { query: { q } }),
    new Promise((wake) => setTimeout(wake, 5)),
  ]);
  return { status: response.status, type: response.headers["content-type"], body: response.json() };
}

/** Post a long body. */
export function post_text({ url, times }: { url: string; times: Integer }) {
  return http.post(url, { json: { text: "é".repeat(times) } }).json();
}

/** Fail by accident. */
export async function crash() {
  await Promise.resolve();
  throw new RangeError("out of cheese");
}

/** Draw random values. */
export function draw() {
  console.warn("drawing", { round: context().round });
  return { number: Math.random(), id: crypto.randomUUID(), cut: "\\ud😀".slice(0, 4) };
}

/** Format or compare in each way that takes a locale, and give each result or error. */
export function localize(locale?: string) {
  const attempts = [
    () => (1234.5).toLocaleString(locale),
    () => BigInt(7).toLocaleString(locale),
    () => [1.5].toLocaleString(locale as string),
    () => new Date(0).toLocaleDateString(locale),
    () => new Date(0).toLocaleTimeString(undefined, locale ? { hour12: false } : undefined),
    () => "I".toLocaleLowerCase(locale),
    () => "a10".localeCompare("a9", undefined, locale ? { numeric: true } : undefined),
  ];
  return attempts.map((attempt) => {
    try {
      return String(attempt());
    } catch (error) {
      return String(error);
    }
  });
}

/** Count the calls so far. */
export function count() {
  return state.update<number>("calls", (calls = 0) => calls + 1);
}

/** Copy a text file to /out, under the name that COPY_NAME holds. */
export function copy(from: string) {
  files.write(`/out/${env("COPY_NAME") ?? "unnamed"}`, files.readText(from).toUpperCase());
  return { out: files.list("/out") };
}

/**
 * Search the library.
 * @readonly
 */
export function look_up(query: string) {
  return library.query("bm25_search", { query });
}

export const hooks: Hooks = {
  beforeToolCall({ args }) {
    if (args.query === "payroll") throw new Denied("payroll is off limits");
  },
  onFinalAnswer: async ({ text }) => ({ text: `${text}\n\n${await config({ footer: "" }).footer}` }),
};

export const skills: Skill[] = [
  {
    name: "brevity",
    description: "Use when a short answer is wanted.",
    instructions: () => `
      Answer in one line.
        Then stop.
    `,
  },
];

export const loader: Loader = {
  extensions: [".Memo"],
  load: (bytes) => ({
    blocks: new TextDecoder()
      .decode(bytes)
      .split("---")
      .map((text, at) => ({ text: text.trim(), page: at + 1 })),
  }),
};

export const container: Container = {
  *children(bytes) {
    if (bytes[0] !== "+".charCodeAt(0)) return;
    yield { name: "card.txt", content: bytes.slice(1) };
    yield { name: "lost.txt", error: "it is torn" };
  },
};

export const ocr: OcrEngine = {
  recognize: ({ width, height, pixels }, languages) => {
    const text = [languages[0], pixels.length].join(":");
    return [[{ text, left: 0, top: 0, right: width, bottom: height, confidence: 0.5 }]];
  },
};

class Memos extends MapReduceExtractor {
  mapPrompt = "MAP {filename}: {section_spec}";
  reducePrompt = "REDUCE {section}";
  summaryPrompt = "overridden by config";
  override mapExclude = ["document_summary"];

  override identify() {
    return { entity_id: "memo", version: 7 };
  }

  override promptContext({ source }: Job) {
    return { filename: source.name };
  }

  override async summarize(sections: Record<string, string>) {
    const reply = await this.callModel(this.summaryPrompt, Object.values(sections).join("\n"));
    return { document_summary: String(reply.summary), "notes/first": "Open daily." };
  }

  override postProcess(sections: Record<string, string>) {
    return { "metadata.json": { filled: Object.keys(sections).length } };
  }
}

export const extractor = new Memos();
