// Whole-body reads and writes on WASI streams.

import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

import { payloadOf } from "./call.ts";

const READ_BYTES = BigInt(1 << 16);
/** The most that WASI takes in one blocking write. */
const WRITE_BYTES = 4096;

export function readAll(stream: InputStream): Uint8Array {
  const chunks: Uint8Array[] = [];
  try {
    for (;;) chunks.push(stream.blockingRead(READ_BYTES));
  } catch (error) {
    if ((payloadOf(error) as { tag?: string } | undefined)?.tag !== "closed") throw error;
  }
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

export function writeAll(stream: OutputStream, bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; at += WRITE_BYTES) {
    stream.blockingWriteAndFlush(bytes.slice(at, at + WRITE_BYTES));
  }
}
