// Words an exception with a stack that points into the author's files, not the bundle.

/** Appended to the bundle by the build: for each of its lines, `file:line`, or null inside the SDK. */
declare const __reignerOrigins: () => (string | null)[];

const FRAME = /^\s*at (?:(.*) \()?\S*?:(\d+):\d+\)?$/;
const MAX_CAUSES = 5;

export function describeError(error: unknown): string {
  const parts = [describeOne(error)];
  while (error instanceof Error && error.cause !== undefined && parts.length <= MAX_CAUSES) {
    error = error.cause;
    parts.push(describeOne(error));
  }
  return parts.join("\nCaused by ");
}

function describeOne(error: unknown): string {
  if (!(error instanceof Error)) return show(error);
  const origins = typeof __reignerOrigins === "function" ? __reignerOrigins() : [];
  const frames = (error.stack ?? "").split("\n").flatMap((frame) => {
    const [, name = "<anonymous>", line] = FRAME.exec(frame) ?? [];
    const origin = origins[Number(line) - 1];
    return origin ? [`    at ${name} (${origin})`] : [];
  });
  return [String(error), ...frames].join("\n");
}

/** Any value, as `console` prints it. */
export function show(value: unknown): string {
  if (value instanceof Error) return describeError(value);
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value as string);
  } catch {
    // A cycle or a BigInt, which is no reason for a log line to fail the call.
    return Object.prototype.toString.call(value);
  }
}
