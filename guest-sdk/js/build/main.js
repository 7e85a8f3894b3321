// Builds a plugin's folder into a component: `node main.js DIR OUTPUT REPORT`. `reigner plugin build` runs this.

import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { bundle } from "./bundle.js";
import { describe, READING } from "./describe.js";
import { BuildError, loadPackages, packageFiles, PackagesMissing, SDK } from "./setup.js";

try {
  const [dir = ".", output = "plugin.wasm", reportFile = "report.json"] = process.argv.slice(2);
  const { component, report } = await build(realpathSync(dir));
  writeFileSync(output, component);
  writeFileSync(reportFile, JSON.stringify(report));
} catch (error) {
  if (error instanceof PackagesMissing) {
    console.log(error.message);
    process.exitCode = 2;
  } else if (error instanceof BuildError) {
    console.error(error.message);
    process.exitCode = 1;
  } else throw error;
}

/** @param {string} dir */
async function build(dir) {
  const [file, ...others] = ["plugin.ts", "plugin.js"].map((name) => join(dir, name)).filter(existsSync);
  if (file === undefined)
    throw new BuildError(`${dir} has no plugin.ts or plugin.js. Write the plugin in one of them.`);
  if (others.length > 0) throw new BuildError(`${dir} has both plugin.ts and plugin.js. Remove one.`);

  const { ts, rolldown, qjs, engine } = await loadPackages(dir);
  const plugin = describe(ts, file);
  const { code, imports, files, locate } = await bundle(rolldown, file, plugin);
  const read = [...plugin.files, ...files].filter(existsSync);
  const report = {
    exports: plugin.interfaces,
    engine,
    // A `package.json` may choose among its package's files.
    inputs: [...new Set([engine, ...read, ...read.flatMap(packageFiles)])],
    digest: createHash("sha256").update(readFileSync(engine)).update(code).digest("hex"),
  };
  const witPath = mkdtempSync(join(tmpdir(), "reigner-wit-"));
  try {
    writeWorld(witPath, imports, plugin.interfaces);
    // `sync` leaves out the component model's async ABI, which the host does not enable.
    const { component } = await qjs.componentize({ witPath, jsSource: code, sync: true });
    return { component, report };
  } catch (error) {
    throw new BuildError(`the plugin's top-level code could not be run: ${locate(explain(error))}`);
  } finally {
    rmSync(witPath, { recursive: true });
  }
}

/**
 * A world with only what the bundle imports and the plugin defines.
 * @param {string} folder
 * @param {string[]} imports
 * @param {string[]} interfaces
 */
function writeWorld(folder, imports, interfaces) {
  mkdirSync(join(folder, "deps"));
  cpSync(join(SDK, "wasi"), join(folder, "deps"), { recursive: true });
  cpSync(join(SDK, "../../wit"), join(folder, "deps/reigner"), { recursive: true });
  const items = [
    ...imports.map((name) => `import ${name};`),
    ...interfaces.map((name) => `export reigner:${READING.includes(name) ? "reading" : "plugin"}/${name}@1.0.0;`),
  ];
  writeFileSync(join(folder, "world.wit"), `package local:plugin;\nworld plugin {\n${items.join("\n")}\n}\n`);
}

/**
 * The exception, without the engine's account of which of its steps met it.
 * @param {unknown} error
 */
function explain(error) {
  return (error instanceof Error ? error.message : String(error)).replace(
    /^[^]*JavaScript module evaluation: /,
    "",
  );
}
