// Files in the folders that `read` and `write` grant, by their absolute paths in the guest.

import preopens from "wasi:filesystem/preopens@0.2.12";
import type { Descriptor } from "wasi:filesystem/types@0.2.12";

import { Denied, Failed, InvalidInput } from "./errors.ts";
import { payloadOf, requireHost } from "./runtime/call.ts";
import { readAll, writeAll } from "./runtime/streams.ts";
import { TextDecoder, toBytes } from "./runtime/utf8.ts";

const FOLLOW = { symlinkFollow: true };
const START = BigInt(0);

/** The bytes of a file in a granted folder. */
export function read(path: string): Uint8Array {
  return within(path, (folder, rest) => {
    using file = folder.openAt(FOLLOW, rest, {}, { read: true });
    using stream = file.readViaStream(START);
    return readAll(stream);
  });
}

/** As `read`, for a file that must be UTF-8. */
export function readText(path: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(read(path));
}

/** Creates or replaces a file, in a folder that exists. */
export function write(path: string, content: string | Uint8Array): void {
  within(path, (folder, rest) => {
    using file = folder.openAt(FOLLOW, rest, { create: true, truncate: true }, { write: true });
    using stream = file.writeViaStream(START);
    writeAll(stream, toBytes(content));
  });
}

/** The names in a folder, sorted. */
export function list(path: string): string[] {
  return within(path, (folder, rest) => {
    using opened = folder.openAt(FOLLOW, rest, { directory: true }, { read: true });
    using entries = opened.readDirectory();
    const names: string[] = [];
    for (let entry = entries.readDirectoryEntry(); entry; entry = entries.readDirectoryEntry())
      names.push(entry.name);
    return names.sort();
  });
}

/** Runs `work` on the innermost granted folder that holds `path`. The host keeps `rest` inside it. */
function within<T>(path: string, work: (folder: Descriptor, rest: string) => T): T {
  requireHost("files");
  const granted = preopens
    .getDirectories()
    .map(([folder, name]) => ({ folder, prefix: name.replace(/\/?$/, "/") }));
  const [inner] = granted
    .filter(({ prefix }) => `${path}/`.startsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  if (!inner)
    throw new Denied(
      `${path} is in no granted folder. Add one under \`read\` or \`write\` in the plugin's grant.`,
    );
  try {
    return work(inner.folder, path.slice(inner.prefix.length) || ".");
  } catch (error) {
    const code = payloadOf(error);
    if (code === undefined) throw error;
    if (code === "no-entry") throw new InvalidInput(`${path} does not exist`);
    if (typeof code !== "string") throw new Failed(`${path} could not be read or written to its end`);
    const refused = ["access", "not-permitted", "read-only"].includes(code);
    throw new (refused ? Denied : Failed)(`${path}: ${code.replaceAll("-", " ")}`);
  }
}
