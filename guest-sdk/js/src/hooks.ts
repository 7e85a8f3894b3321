// Points in the agent's loop.

import type { Awaitable, JsonObject } from "./types.ts";

/** A call that is about to run. */
export interface ToolCall {
  id: string;
  name: string;
  args: JsonObject;
}

/** A call that has run, with its whole result. */
export interface ToolOutcome extends ToolCall {
  result: JsonObject;
  truncated: boolean;
  cached: boolean;
  duration_ms: number;
}

/** A citation that the host has checked, as it is shown and stored. */
export interface Citation {
  value: unknown;
  quote: string | null;
}

/** A replacement, or nothing to leave the value as it is. */
type Change<T> = Awaitable<T | undefined> | Awaitable<void>;

/**
 * Export one as `hooks`. The plugin is called only at the points that it has a method for.
 *
 * The first four transform, and a failure in one ends the run. The rest observe, and a failure is logged.
 */
export interface Hooks {
  /** May return new arguments. Throw `Denied` to refuse this one call. */
  beforeToolCall?(call: ToolCall): Change<JsonObject>;
  /** May return a new result. */
  afterToolCall?(outcome: ToolOutcome): Change<JsonObject>;
  onFinalAnswer?(answer: { text: string }): Change<{ text: string }>;
  onCitation?(citation: Citation): Change<Citation>;
  onCompaction?(event: JsonObject): Awaitable<void>;
  onError?(event: JsonObject): Awaitable<void>;
  onOracleEscalation?(event: JsonObject): Awaitable<void>;
  onSteering?(event: JsonObject): Awaitable<void>;
}
