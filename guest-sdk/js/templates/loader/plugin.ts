// Reads `.notes` files: one block for each line that is not blank.

import { InvalidInput, type Loader } from "reigner-sdk";

export const loader: Loader = {
  extensions: ["notes"],
  load(bytes, source) {
    const lines = decode(bytes, source.name).split(/\r?\n/);
    const blocks = lines.map((text, index) => ({ text, locator: { line: index + 1 } }));
    return { blocks: blocks.filter(({ text }) => text.trim()) };
  },
};

function decode(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InvalidInput(`${name} is not UTF-8. Save it in that encoding.`);
  }
}
