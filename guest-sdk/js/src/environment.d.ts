// The globals that `runtime/globals.ts` adds to QuickJS, and the parts of each import that the SDK calls.

declare var console: Record<
  "log" | "trace" | "debug" | "info" | "warn" | "error",
  (...values: unknown[]) => void
>;
declare var crypto: { getRandomValues<T extends ArrayBufferView>(array: T): T; randomUUID(): string };
declare var TextDecoder: typeof import("./runtime/utf8.ts").TextDecoder;
declare var TextEncoder: typeof import("./runtime/utf8.ts").TextEncoder;
declare function setTimeout<A extends unknown[]>(
  run: (...args: A) => void,
  milliseconds?: number,
  ...args: A
): number;
declare function setTimeout(run: (value: undefined) => void, milliseconds?: number): number;
declare function clearTimeout(timer: number): void;
declare function queueMicrotask(job: () => void): void;
declare function atob(base64: string): string;
declare function btoa(binary: string): string;

declare module "reigner:plugin/host@1.0.0" {
  const host: {
    log(level: string, message: string): void;
    config(): string;
    span(name: string, microseconds: bigint, attributes: string): void;
  };
  export default host;
}

declare module "reigner:plugin/model@1.0.0" {
  const model: {
    complete(prompt: string, input: string, options: string): { text: string; meta: string };
    mapReduce(pages: string[], options: string): string;
  };
  export default model;
}

declare module "reigner:plugin/library@1.0.0" {
  const library: { query(tool: string, args: string): string };
  export default library;
}

declare module "reigner:plugin/state@1.0.0" {
  const state: {
    get(key: string): Uint8Array | null;
    set(key: string, value: Uint8Array): void;
    remove(key: string): void;
    swap(key: string, expected: Uint8Array | null, value: Uint8Array): boolean;
  };
  export default state;
}

declare module "wasi:cli/environment@0.2.12" {
  const environment: { getEnvironment(): [string, string][] };
  export default environment;
}

declare module "wasi:clocks/monotonic-clock@0.2.12" {
  const clock: { now(): bigint; subscribeInstant(when: bigint): Disposable & { block(): void } };
  export default clock;
}

declare module "wasi:random/random@0.2.12" {
  const random: { getRandomBytes(count: bigint): Uint8Array; getRandomU64(): bigint };
  export default random;
}

declare module "wasi:io/streams@0.2.12" {
  export interface InputStream extends Disposable {
    blockingRead(count: bigint): Uint8Array;
  }
  export interface OutputStream extends Disposable {
    blockingWriteAndFlush(bytes: Uint8Array): void;
  }
}

declare module "wasi:filesystem/types@0.2.12" {
  import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

  type Flags = Record<string, boolean>;
  export interface Descriptor extends Disposable {
    openAt(pathFlags: Flags, path: string, openFlags: Flags, flags: Flags): Descriptor;
    readViaStream(offset: bigint): InputStream;
    writeViaStream(offset: bigint): OutputStream;
    readDirectory(): Disposable & { readDirectoryEntry(): { name: string } | null };
  }
}

declare module "wasi:filesystem/preopens@0.2.12" {
  import type { Descriptor } from "wasi:filesystem/types@0.2.12";

  const preopens: { getDirectories(): [Descriptor, string][] };
  export default preopens;
}

declare module "wasi:http/types@0.2.12" {
  import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

  export interface Variant {
    tag: string;
    val?: unknown;
  }
  export interface Fields extends Disposable {
    append(name: string, value: Uint8Array): void;
    entries(): [string, Uint8Array][];
  }
  export interface OutgoingBody {
    write(): OutputStream;
  }
  export interface OutgoingRequest {
    setMethod(method: Variant): void;
    setScheme(scheme: Variant): void;
    setAuthority(authority: string): void;
    setPathWithQuery(target: string): void;
    body(): OutgoingBody;
  }
  export interface IncomingResponse extends Disposable {
    status(): number;
    headers(): Fields;
    consume(): Disposable & { stream(): InputStream };
  }
  const types: {
    Fields: new () => Fields;
    OutgoingRequest: new (headers: Fields) => OutgoingRequest;
    OutgoingBody: { finish(body: OutgoingBody, trailers: null): void };
    httpErrorCode(error: unknown): Variant | null;
  };
  export default types;
}

declare module "wasi:http/outgoing-handler@0.2.12" {
  import type { IncomingResponse, OutgoingRequest, Variant } from "wasi:http/types@0.2.12";

  interface Pending extends Disposable {
    subscribe(): Disposable & { block(): void };
    get(): { val?: { tag: "ok"; val: IncomingResponse } | { tag: "err"; val: Variant } } | null;
  }
  const handler: { handle(request: OutgoingRequest, options: null): Pending };
  export default handler;
}
