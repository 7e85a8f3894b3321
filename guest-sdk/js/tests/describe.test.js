// What the build reads from a plugin's source.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import ts from "typescript";

import { describe } from "../build/describe.js";

const dir = mkdtempSync(join(tmpdir(), "reigner-test-"));
after(() => rmSync(dir, { recursive: true }));

/** @param {string} source */
function read(source, name = "plugin.ts") {
  writeFileSync(join(dir, name), source);
  return describe(ts, join(dir, name));
}

/** @type {(properties: object, required: string[]) => object} */
const object = (properties, required) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

test("types become schemas", () => {
  /** @type {[string, object][]} */
  const cases = [
    ["Integer", { type: "integer" }],
    ["boolean", { type: "boolean" }],
    ["unknown", {}],
    ['"a" | "b"', { type: "string", enum: ["a", "b"] }],
    ["Size", { type: "string", enum: ["s", "l"] }],
    ["string | null", { anyOf: [{ type: "null" }, { type: "string" }] }],
    ["readonly number[]", { type: "array", items: { type: "number" } }],
    ["[number, number]", { type: "array", items: { type: "number" }, minItems: 2, maxItems: 2 }],
    ["Record<string, number>", { ...object({}, []), additionalProperties: { type: "number" } }],
    ["Point", object({ x: { type: "number", description: "Across." }, y: { type: "number" } }, ["x"])],
  ];
  const { tools } = read(`
    import type { Integer } from "reigner-sdk";
    export enum Size { Small = "s", Large = "l" }
    export interface Point {
      /** Across. */
      x: number;
      y?: number;
    }
    ${cases.map(([type], at) => `/** A tool. */\nexport function t${at}(value: ${type}) {}`).join("\n")}`);
  assert.deepEqual(
    tools.map(({ schema }) => schema),
    cases.map(([, value]) => object({ value }, ["value"])),
  );
});

test("JSDoc says as much as TypeScript", () => {
  const source = `
    /**
     * Find things.
     * @param {string} query - What to find.
     * @param {number} [limit]
     * @param {boolean} [exact]
     * @readonly
     * @cache
     * @truncateChars 900
     */
    export const find = async (query, limit = 5, exact = false) => ({});
    export const hooks = {};`;
  const properties = {
    query: { type: "string", description: "What to find." },
    limit: { type: "number", default: 5 },
    exact: { type: "boolean", default: false },
  };
  const tool = {
    name: "find",
    description: "Find things.",
    readonly: true,
    options: { cache: true, truncate_chars: 900 },
    schema: object(properties, ["query"]),
    parameters: ["query", "limit", "exact"],
  };
  const { interfaces, tools } = read(source, "plugin.js");
  assert.deepEqual({ interfaces, tools }, { interfaces: ["hooks", "tools"], tools: [tool] });
});

test("a mistake is named with its line and its fix", () => {
  /** @type {[string, RegExp][]} */
  const cases = [
    ["export function f() {}", /plugin.ts:1: `f` has no description/],
    ["/** F. */\nexport function f(a) {}", /plugin.ts:2: `f` has no type for `a`/],
    ["/** F. */\nexport function f(a: Date) {}", /`Date`, which JSON cannot carry/],
    ["/** F. */\nexport function f(...a: string[]) {}", /named parameters/],
    ["type T = { t: T[] };\n/** F. */\nexport function f(a: T) {}", /recursive type/],
    ["export const hook = {};", /`hook` is not something that a plugin exports/],
    ["export class extractor {}", /export an instance/],
    ["const a = 1;", /exports nothing/],
    ["\nexport function (", /plugin.ts:2: /],
  ];
  for (const [source, message] of cases) assert.throws(() => read(source), message);
});
