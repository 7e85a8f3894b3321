// Types that every kind of plugin meets.

/** A JSON object. */
export type JsonObject = Record<string, unknown>;

export type Awaitable<T> = T | PromiseLike<T>;

/** A number that a tool's schema declares as `integer`. */
export type Integer = number & { readonly __integer?: never };

/** Where in a conversation a tool or hook is called. */
export interface Context {
  session_id: string;
  /** The question, from 1. */
  round: number;
  /** The model call within the round, from 0. */
  turn: number;
}
