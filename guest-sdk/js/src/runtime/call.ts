// The two directions of a call: from the host into the plugin, and from the plugin to a service.

import { Denied, Failed, type FailureKind, InvalidInput, PluginError, Transient } from "../errors.ts";
import type { Awaitable, Context } from "../types.ts";
import { isRunning, runToCompletion } from "./loop.ts";
import { describeError } from "./stack.ts";

interface Failure {
  tag: FailureKind;
  val: string;
}

const CLASSES = { "invalid-input": InvalidInput, denied: Denied, transient: Transient, failed: Failed };

let current: Context | undefined;

/** Runs one export. The engine takes a thrown error's `payload` for the result's error case. */
export function answer<T>(work: () => Awaitable<T>, context?: string): T {
  try {
    current = context === undefined ? undefined : (JSON.parse(context) as Context);
    return runToCompletion(work);
  } catch (error) {
    const known = error instanceof PluginError;
    const message = known ? error.message : describeError(error);
    const payload: Failure = { tag: known ? error.kind : "failed", val: message.toWellFormed() };
    throw Object.assign(new Error(message), { payload });
  }
}

export function currentContext(): Context | undefined {
  return current;
}

/** Calls an import, and turns its `failure` into the matching class. */
export function service<T>(name: string, call: () => T): T {
  requireHost(name);
  try {
    return call();
  } catch (error) {
    const failure = payloadOf(error) as Failure | undefined;
    throw failure ? new CLASSES[failure.tag](failure.val) : error;
  }
}

/** Top-level code runs once, during the build, where an import would trap with no explanation. */
export function requireHost(name: string): void {
  if (!isRunning()) {
    throw new Error(`\`${name}\` was used while the plugin was being built. Move it inside a function.`);
  }
}

/** The error case of an import's result, if that is what was thrown. */
export function payloadOf(error: unknown): unknown {
  return error instanceof Error && "payload" in error ? error.payload : undefined;
}
