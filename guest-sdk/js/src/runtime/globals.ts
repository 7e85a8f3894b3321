// Gives QuickJS the globals that ordinary JavaScript expects. Runs before the plugin's own code.

import random from "wasi:random/random@0.2.12";

import { log } from "../host.ts";
import { requireHost } from "./call.ts";
import { refuseLocales } from "./locale.ts";
import { clearTimeout, isRunning, QueuedPromise, queueMicrotask, setTimeout } from "./loop.ts";
import { TextDecoder, TextEncoder } from "./utf8.ts";

const crypto = {
  getRandomValues<T extends ArrayBufferView>(array: T): T {
    requireHost("crypto");
    const bytes = random.getRandomBytes(BigInt(array.byteLength));
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(bytes);
    return array;
  },
  randomUUID(): string {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const marked = bytes.map((byte, at) =>
      at === 6 ? (byte & 0x0f) | 0x40 : at === 8 ? (byte & 0x3f) | 0x80 : byte,
    );
    return marked.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};

// The engine's generator is seeded during the build, so every call would draw the same numbers from it.
const seededAtBuild = Math.random;
Math.random = () => (isRunning() ? Number(random.getRandomU64() >> BigInt(11)) / 2 ** 53 : seededAtBuild());

refuseLocales();

Object.assign(globalThis, {
  Promise: QueuedPromise,
  TextDecoder,
  TextEncoder,
  clearTimeout,
  console: { ...log, log: log.info, trace: log.debug },
  crypto,
  queueMicrotask,
  setTimeout,
});
