// A blocking HTTP client. Needs an `http` grant for the origin; the host adds any granted secrets.

import handler from "wasi:http/outgoing-handler@0.2.12";
import types, {
  type Fields,
  type IncomingResponse,
  type OutgoingRequest,
  type Variant,
} from "wasi:http/types@0.2.12";

import { Denied, Failed, InvalidInput, Transient } from "./errors.ts";
import { payloadOf, requireHost } from "./runtime/call.ts";
import { readAll, writeAll } from "./runtime/streams.ts";
import { TextDecoder, toBytes } from "./runtime/utf8.ts";

/** What to send besides the URL. */
export interface Options {
  /** Encoded, and added to the URL's own query. */
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Sent as the body, with its content type. */
  json?: unknown;
}

/** Any status is a response. Redirects are not followed. */
export interface Response {
  status: number;
  /** Whether the status is 2xx. */
  ok: boolean;
  /** By lower-case name. A repeated header's values are joined by commas. */
  headers: Record<string, string>;
  bytes: Uint8Array;
  text(): string;
  json(): unknown;
}

const ADDRESS = /^(https?):\/\/([^/?#]+)([^#]*)/i;
const METHODS = ["get", "head", "post", "put", "delete", "connect", "options", "trace", "patch"];
const DENIED = /denied|prohibited/i;
const TRANSIENT = /timeout|^connection-|^dns-|unavailable|incomplete|last-operation-failed/i;

/** As `request`, with GET. */
export function get(url: string, options?: Options): Response {
  return request("GET", url, options);
}

/** As `request`, with POST. */
export function post(url: string, options?: Options): Response {
  return request("POST", url, options);
}

/** Throws `Denied` without a grant, and `Transient` if the connection fails. */
export function request(method: string, url: string, options: Options = {}): Response {
  requireHost("http");
  const [, scheme, authority, path = ""] = ADDRESS.exec(url) ?? [];
  if (scheme === undefined || authority === undefined)
    throw new InvalidInput(`\`${url}\` is not an http or https URL`);
  const body = toBytes(options.json === undefined ? (options.body ?? "") : JSON.stringify(options.json));
  const outgoing = new types.OutgoingRequest(fields(options, body));
  try {
    const tag = method.toLowerCase();
    outgoing.setMethod(METHODS.includes(tag) ? { tag } : { tag: "other", val: method });
    outgoing.setScheme({ tag: scheme.toUpperCase() });
    outgoing.setAuthority(authority);
    outgoing.setPathWithQuery(target(path, options.query ?? {}));
  } catch {
    throw new InvalidInput(`\`${method} ${url}\` is not a valid request`);
  }
  try {
    return exchange(outgoing, body);
  } catch (error) {
    const code = payloadOf(error) as Variant | undefined;
    // Only the origin is named, since a path or query may hold something private.
    throw code ? failure(`${method} ${scheme}://${authority}`, code) : error;
  }
}

function target(path: string, query: NonNullable<Options["query"]>): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : [`${encodeURIComponent(key)}=${encodeURIComponent(value)}`],
  );
  // Escapes that the URL already has are kept.
  const escaped = path.replace(/[^%]+/g, (run) => encodeURI(run));
  const rooted = escaped.startsWith("/") ? escaped : `/${escaped}`;
  return pairs.length === 0 ? rooted : rooted + (rooted.includes("?") ? "&" : "?") + pairs.join("&");
}

function fields(options: Options, body: Uint8Array): Fields {
  const headers = new Map<string, string>();
  if (options.json !== undefined) headers.set("content-type", "application/json");
  if (options.json !== undefined || options.body !== undefined)
    headers.set("content-length", String(body.length));
  for (const [name, value] of Object.entries(options.headers ?? {})) headers.set(name.toLowerCase(), value);
  const result = new types.Fields();
  for (const [name, value] of headers) {
    try {
      result.append(name, toBytes(`${value}`));
    } catch {
      throw new InvalidInput(`the header \`${name}\` is malformed, or is one that only the host may set`);
    }
  }
  return result;
}

function exchange(outgoing: OutgoingRequest, bytes: Uint8Array): Response {
  const body = outgoing.body();
  // The request starts first: nothing drains a long body until it has.
  using pending = handler.handle(outgoing, null);
  try {
    {
      using stream = body.write();
      writeAll(stream, bytes);
    }
    types.OutgoingBody.finish(body, null);
  } catch (error) {
    // The other end stopped reading, and the response says why.
    if (payloadOf(error) === undefined) throw error;
  }
  {
    using ready = pending.subscribe();
    ready.block();
  }
  const outcome = pending.get()?.val;
  if (outcome?.tag !== "ok") throw Object.assign(new Error("the request failed"), { payload: outcome?.val });
  using incoming = outcome.val;
  return receive(incoming);
}

function receive(incoming: IncomingResponse): Response {
  const decoder = new TextDecoder();
  const headers = new Map<string, string>();
  using received = incoming.headers();
  for (const [name, value] of received.entries()) {
    const earlier = headers.get(name);
    headers.set(name, (earlier === undefined ? "" : `${earlier}, `) + decoder.decode(value));
  }
  const status = incoming.status();
  using body = incoming.consume();
  using stream = body.stream();
  const bytes = readAll(stream);
  const text = (): string => decoder.decode(bytes);
  const json = (): unknown => JSON.parse(text());
  return {
    status,
    ok: status >= 200 && status < 300,
    headers: Object.fromEntries(headers),
    bytes,
    text,
    json,
  };
}

function failure(what: string, code: Variant): Error {
  const broken = code.tag === "last-operation-failed" ? types.httpErrorCode(code.val) : null;
  const { tag, val } = broken ?? code;
  const message = `${what} failed: ${tag.replaceAll("-", " ")}${typeof val === "string" ? `: ${val}` : ""}`;
  return new (DENIED.test(tag) ? Denied : TRANSIENT.test(tag) ? Transient : Failed)(message);
}
