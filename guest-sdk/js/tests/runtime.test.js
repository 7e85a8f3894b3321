// The SDK's stand-ins for what QuickJS lacks, against Node's own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { build } from "rolldown";

/** @param {string} name */
async function load(name) {
  const input = fileURLToPath(new URL(`../src/runtime/${name}`, import.meta.url));
  const noClock = {
    name: "no-clock",
    resolveId: (/** @type {string} */ id) => (id.startsWith("wasi:") ? id : null),
  };
  const plugins = [
    { ...noClock, load: (/** @type {string} */ id) => noClock.resolveId(id) && "export default {}" },
  ];
  const { output } = await build({ input, plugins, transform: { target: "es2022" }, write: false });
  return import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
}

test("UTF-8 is read and written as Node does it", async () => {
  const ours = await load("utf8.ts");
  const edges = [
    0, 0x25, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbb, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
  ];
  const inputs = edges.flatMap((a) =>
    edges.flatMap((b) => edges.flatMap((c) => edges.map((d) => [a, b, c, d]))),
  );
  for (const bytes of inputs.map((input) => Uint8Array.from(input))) {
    assert.equal(new ours.TextDecoder().decode(bytes), new TextDecoder().decode(bytes), String(bytes));
  }
  const text = "a%é€😀\ud800".repeat(3000);
  assert.deepEqual(new ours.TextEncoder().encode(text), new TextEncoder().encode(text));
  assert.equal(new ours.TextDecoder().decode(Buffer.from(text)), Buffer.from(text).toString());
  assert.throws(
    () => new ours.TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xe9)),
    /not UTF-8/,
  );
});

test("promises settle as Node's do, and in the same order", async () => {
  const { QueuedPromise, runToCompletion } = await load("loop.ts");
  /** @param {PromiseConstructor} P */
  const scenario = (P) => {
    /** @type {unknown[]} */
    const seen = [];
    return P.allSettled([
      P.resolve(1)
        .then(() => P.resolve(2))
        .then((value) => seen.push(value)),
      P.reject(3).catch((value) => seen.push(value)),
      P.reject(4).finally(() => seen.push("finally")),
      P.race([new P(() => {}), P.resolve(5)]).then((value) => seen.push(value)),
      P.all([6, P.reject(7)]),
      new P((resolve, reject) => [resolve(8), reject(9)]),
    ]).then((outcomes) => ({ outcomes, seen }));
  };
  assert.deepEqual(
    runToCompletion(() => scenario(QueuedPromise)),
    await scenario(Promise),
  );
  assert.throws(() => runToCompletion(() => new QueuedPromise(() => {})), /nothing will settle/);
});
