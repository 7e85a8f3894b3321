// The four ways a call can fail. Each tells the host what to do next.

export type FailureKind = "invalid-input" | "denied" | "transient" | "failed";

/** Reported by its message alone. Any other exception is reported as `failed`, with its stack. */
export abstract class PluginError extends Error {
  abstract readonly kind: FailureKind;
}

/** The caller's input is wrong; the model may correct it and try again. */
export class InvalidInput extends PluginError {
  override readonly name = "InvalidInput";
  readonly kind = "invalid-input";
}

/** A capability was not granted, or a hook refuses the action. */
export class Denied extends PluginError {
  override readonly name = "Denied";
  readonly kind = "denied";
}

/** Worth retrying unchanged. */
export class Transient extends PluginError {
  override readonly name = "Transient";
  readonly kind = "transient";
}

/** Anything else. */
export class Failed extends PluginError {
  override readonly name = "Failed";
  readonly kind = "failed";
}
