// Lets a synchronous export wait for an async function.
//
// QuickJS runs its job queue only between exports. So the build rewrites `async` into generators over the
// global `Promise`, and that is replaced by this one, whose queue can be run from inside a call.

import clock from "wasi:clocks/monotonic-clock@0.2.12";

import type { Awaitable } from "../types.ts";

type Callback = (value: unknown) => unknown;
type Outcome = { ok: boolean; value: unknown };

const NativePromise = Promise;
const nativeQueue = globalThis.queueMicrotask;
const timers = new Map<number, { due: bigint; run: () => void }>();
let jobs: (() => void)[] = [];
let lastTimer = 0;
let running = false;

/** False while top-level code runs, during the build. */
export function isRunning(): boolean {
  return running;
}

export function runToCompletion<T>(work: () => Awaitable<T>): T {
  running = true;
  const result: { outcome?: Outcome } = {};
  new QueuedPromise((resolve) => resolve(work())).then(
    (value) => (result.outcome = { ok: true, value }),
    (value) => (result.outcome = { ok: false, value }),
  );
  for (runJobs(); !result.outcome; runJobs()) runNextTimer();
  if (!result.outcome.ok) throw result.outcome.value;
  return result.outcome.value as T;
}

export function queueMicrotask(job: () => void): void {
  if (running) jobs.push(job);
  else nativeQueue(job);
}

export function setTimeout(
  callback: (...args: unknown[]) => void,
  milliseconds = 0,
  ...args: unknown[]
): number {
  if (!running)
    throw new Error("`setTimeout` was used while the plugin was being built. Move it inside a function.");
  const due = clock.now() + BigInt(Math.ceil(Math.max(milliseconds || 0, 0) * 1e6));
  timers.set(++lastTimer, { due, run: () => callback(...args) });
  return lastTimer;
}

export function clearTimeout(timer: number): void {
  timers.delete(timer);
}

function runJobs(): void {
  while (jobs.length > 0) {
    const batch = jobs;
    jobs = [];
    for (const job of batch) job();
  }
}

function runNextTimer(): void {
  if (timers.size === 0) throw new Error("the plugin awaits a promise that nothing will settle");
  const [id, timer] = [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
  timers.delete(id);
  using alarm = clock.subscribeInstant(timer.due);
  alarm.block();
  timer.run();
}

/** Inherits `all`, `catch` and the rest, which the language defines in terms of these members. */
export class QueuedPromise {
  #outcome: Outcome | undefined;
  #waiting: ((outcome: Outcome) => void)[] = [];

  constructor(executor: (resolve: Callback, reject: Callback) => unknown) {
    this.#follow(executor);
  }

  static resolve(value?: unknown): QueuedPromise {
    return value instanceof QueuedPromise ? value : new QueuedPromise((resolve) => resolve(value));
  }

  then(onValue?: Callback | null, onError?: Callback | null): QueuedPromise {
    return new QueuedPromise((resolve, reject) => {
      const react = ({ ok, value }: Outcome): void => {
        queueMicrotask(() => {
          const handler = ok ? onValue : onError;
          try {
            if (typeof handler === "function") resolve(handler(value));
            else (ok ? resolve : reject)(value);
          } catch (error) {
            reject(error);
          }
        });
      };
      if (this.#outcome) react(this.#outcome);
      else this.#waiting.push(react);
    });
  }

  /** Takes the first thing that `executor` reports or throws. */
  #follow(executor: (resolve: Callback, reject: Callback) => unknown): void {
    let reported = false;
    const report = (ok: boolean) => (value: unknown) => {
      if (reported) return;
      reported = true;
      if (ok) this.#resolve(value);
      else this.#settle({ ok, value });
    };
    try {
      executor(report(true), report(false));
    } catch (error) {
      report(false)(error);
    }
  }

  #resolve(value: unknown): void {
    try {
      if (value === this) throw new TypeError("a promise cannot wait for itself");
      const then: unknown = Object(value) === value ? (value as { then?: unknown }).then : undefined;
      if (typeof then !== "function") this.#settle({ ok: true, value });
      else queueMicrotask(() => this.#follow((resolve, reject) => then.call(value, resolve, reject)));
    } catch (error) {
      this.#settle({ ok: false, value: error });
    }
  }

  #settle(outcome: Outcome): void {
    this.#outcome = outcome;
    for (const react of this.#waiting.splice(0)) react(outcome);
  }
}

Object.setPrototypeOf(QueuedPromise, NativePromise);
Object.setPrototypeOf(QueuedPromise.prototype, NativePromise.prototype);
