// Joins the plugin, its npm packages and the SDK into the one module that QuickJS runs.

import { SourceMap } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";

import { BuildError, SDK } from "./setup.js";

const ENTRY = "\0entry";
const INTERFACE = /^(reigner|wasi):/;

/**
 * @param {typeof import("rolldown")} rolldown
 * @param {string} file
 * @param {import("./describe.js").Description} plugin
 */
export async function bundle(rolldown, file, plugin) {
  const dir = dirname(file);
  /** @type {string[]} */
  const files = [];
  const chunk = await generate(rolldown, dir, entry(file, plugin), files).catch((/** @type {Error} */ error) => {
    throw new BuildError(stripVTControlCharacters(error.message));
  });
  const origins = lineOrigins(chunk, dir);
  return {
    // A function is hoisted, so top-level code can call it, and costs nothing until something throws.
    code: `${chunk.code}\nfunction __reignerOrigins() { return JSON.parse(${JSON.stringify(JSON.stringify(origins))}); }\n`,
    imports: chunk.imports,
    files,
    /** Points the frames of a stack from the build at the author's files. */
    locate: (/** @type {string} */ stack) =>
      stack.trimEnd().replace(/\n +at .*?:(\d+):\d+\)?/g, (_, line) => {
        const origin = origins[Number(line) - 1];
        return origin ? `\n    at ${origin}` : "";
      }),
  };
}

/**
 * @param {string} file
 * @param {import("./describe.js").Description} plugin
 */
function entry(file, { interfaces, tools }) {
  const runtime = (/** @type {string} */ name) => JSON.stringify(join(SDK, "src/runtime", name));
  return [
    `import ${runtime("globals.ts")};`,
    `import * as make from ${runtime("exports.ts")};`,
    `import * as plugin from ${JSON.stringify(file)};`,
    ...interfaces.map(
      (name) =>
        `export const ${name} = make.${name}(plugin, ${JSON.stringify(name === "tools" ? tools : null)});`,
    ),
  ].join("\n");
}

/**
 * @param {typeof import("rolldown")} rolldown
 * @param {string} dir
 * @param {string} source
 * @param {string[]} files Gets each file that is read, even one whose code is then inlined or dropped.
 */
async function generate({ rolldown }, dir, source, files) {
  const build = await rolldown({
    input: ENTRY,
    cwd: dir,
    // Packages' browser builds are the ones that do without Node's modules.
    platform: "browser",
    tsconfig: false,
    resolve: { alias: { "reigner-sdk": join(SDK, "src/index.ts") } },
    external: INTERFACE,
    treeshake: { moduleSideEffects: "no-external" },
    // The last version without `async`: see `runtime/loop.ts`.
    transform: { target: "es2016" },
    plugins: [
      {
        name: "entry",
        resolveId: (id) => (id === ENTRY ? id : null),
        load(id) {
          if (id === ENTRY) return source;
          files.push(id);
          return null;
        },
      },
    ],
    onLog(_, { code, message, exporter = "", id = "" }) {
      if (code === "IMPORT_IS_UNDEFINED" && id !== ENTRY) throw new BuildError(message);
      if (code !== "UNRESOLVED_IMPORT") return;
      const fix =
        "Install it with npm. Node's own modules do not exist in a plugin: use `files` and `http` from reigner-sdk.";
      throw new BuildError(
        `${relative(dir, resolve(dir, id))} imports \`${exporter}\`, which was not found. ${fix}`,
      );
    },
  });
  try {
    return (await build.generate({ format: "esm", sourcemap: "hidden", codeSplitting: false, dir }))
      .output[0];
  } finally {
    await build.close();
  }
}

/**
 * For each line of the bundle, the `file:line` that it came from, or null inside the SDK.
 * @param {import("rolldown").OutputChunk} chunk
 * @param {string} dir
 */
function lineOrigins({ code, map }, dir) {
  const positions = new SourceMap(JSON.parse(String(map)));
  return code.split("\n").map((text, line) => {
    const found = [text.search(/\S/), text.length].map((column) => positions.findEntry(line, column));
    const origin = found.find(
      (candidate) => "generatedLine" in candidate && candidate.generatedLine === line,
    );
    // The wrapper around a CommonJS package is mapped, but to no source.
    if (!origin || !("originalSource" in origin) || !origin.originalSource) return null;
    const path = resolve(dir, origin.originalSource);
    if (path.startsWith(join(SDK, "src") + sep)) return null;
    return `${relative(dir, path).replaceAll(sep, "/")}:${origin.originalLine + 1}`;
  });
}
