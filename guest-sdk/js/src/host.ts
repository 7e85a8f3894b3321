// The host's smaller services. One that was not granted throws `Denied`.

import host from "reigner:plugin/host@1.0.0";
import hostLibrary from "reigner:plugin/library@1.0.0";
import hostState from "reigner:plugin/state@1.0.0";
import environment from "wasi:cli/environment@0.2.12";

import { Failed } from "./errors.ts";
import { currentContext, service } from "./runtime/call.ts";
import { isRunning } from "./runtime/loop.ts";
import { show } from "./runtime/stack.ts";
import { TextDecoder, toBytes } from "./runtime/utf8.ts";
import type { Context, JsonObject } from "./types.ts";

/** The plugin's `config:` block, over `defaults`. The values' types are not checked. */
export function config<T extends object = JsonObject>(defaults?: T): T {
  return { ...defaults, ...(JSON.parse(service("config", () => host.config())) as T) };
}

/** Where in a conversation this tool or hook was called. */
export function context(): Context {
  const current = currentContext();
  if (!current) throw new Failed("`context()` is available only in a tool or a hook");
  return current;
}

/** A variable that the `env` grant names, if it is set. */
export function env(name: string): string | undefined {
  return service("env", () => environment.getEnvironment()).find(([key]) => key === name)?.[1];
}

/** The host's log, where `console` also writes. Lines from top-level code are dropped. */
export const log = {
  debug: logger("debug"),
  info: logger("info"),
  warn: logger("warn"),
  error: logger("error"),
};

/** Records a finished span. The host exports it if tracing is configured. */
export function span(name: string, milliseconds: number, attributes: JsonObject = {}): void {
  const microseconds = BigInt(Math.round(Math.max(milliseconds, 0) * 1000));
  service("span", () => host.span(name, microseconds, JSON.stringify(attributes)));
}

/** The compiled documents. Needs the `library` grant. */
export const library = {
  /** Runs one built-in artifact or search tool, such as `bm25_search`. */
  query(tool: string, args: JsonObject = {}): JsonObject {
    return JSON.parse(service("library", () => hostLibrary.query(tool, JSON.stringify(args)))) as JsonObject;
  },
};

/** JSON values that outlive a call, private to the plugin. Needs the `state` grant. */
export const state = {
  /** Undefined if the key is not set. */
  get(key: string): unknown {
    return decode(service("state", () => hostState.get(key)));
  },
  set(key: string, value: unknown): void {
    service("state", () => hostState.set(key, encode(value)));
  },
  remove(key: string): void {
    service("state", () => hostState.remove(key));
  },
  /** Stores and returns `change(old)`. If another call writes the key first, `change` runs again. */
  update<T>(key: string, change: (old: T | undefined) => T): T {
    for (;;) {
      const old = service("state", () => hostState.get(key));
      const value = change(decode(old) as T | undefined);
      if (service("state", () => hostState.swap(key, old, encode(value)))) return value;
    }
  },
};

function logger(level: "debug" | "info" | "warn" | "error"): (...values: unknown[]) => void {
  return (...values) => {
    if (isRunning()) host.log(level, values.map(show).join(" ").toWellFormed());
  };
}

function encode(value: unknown): Uint8Array {
  return toBytes(JSON.stringify(value ?? null));
}

function decode(bytes: Uint8Array | null): unknown {
  return bytes ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;
}
