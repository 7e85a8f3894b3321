// `TextEncoder` and `TextDecoder`, which QuickJS lacks, on top of its native URI functions.

/**
 * For a string that has one character for each byte. The group matches a valid multi-byte sequence. The other
 * branches match an invalid or cut-off one, which becomes one replacement character.
 */
const SEQUENCE = new RegExp(
  "([\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]" +
    "|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2})" +
    "|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]?" +
    "|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]|[\x80-\xff]",
  "g",
);
const REPLACEMENT = "\xef\xbf\xbd";
/** Stays under the engine's limit on arguments. */
const CHUNK = 8192;

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    const binary = unescape(encodeURIComponent(text.toWellFormed()));
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }
}

export class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError(`TextDecoder reads only UTF-8 here, not ${label}`);
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    if (stream) throw new TypeError("TextDecoder cannot stream here. Decode the bytes in one piece.");
    const view = ArrayBuffer.isView(input) ? input : new DataView(input);
    const binary = toBinaryString(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    let text: string;
    try {
      text = decodeURIComponent(escape(binary));
    } catch (error) {
      if (!(error instanceof URIError)) throw error;
      if (this.fatal) throw new TypeError("the bytes are not UTF-8");
      text = decodeURIComponent(
        escape(binary.replace(SEQUENCE, (_, whole?: string) => whole ?? REPLACEMENT)),
      );
    }
    return !this.ignoreBOM && text.startsWith("\ufeff") ? text.slice(1) : text;
  }
}

/** Text as UTF-8; bytes as they are. */
export function toBytes(content: string | Uint8Array): Uint8Array {
  return typeof content === "string" ? new TextEncoder().encode(content) : content;
}

function toBinaryString(bytes: Uint8Array): string {
  const parts: string[] = [];
  for (let at = 0; at < bytes.length; at += CHUNK) {
    parts.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK)) as string);
  }
  return parts.join("");
}
