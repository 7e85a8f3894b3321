// Finds the three packages that a build needs.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const SDK = dirname(dirname(fileURLToPath(import.meta.url)));

/** A problem that the author can mend, shown without a stack. */
export class BuildError extends Error {}

/** The build's npm packages are not installed. The message is the command that installs them. */
export class PackagesMissing extends Error {}

/**
 * From a `node_modules` in or above `dir`, or else beside a `componentize-qjs` or `jco` on PATH.
 * @param {string} dir
 */
export async function loadPackages(dir) {
  const bins = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const programs = bins.flatMap((bin) =>
    // On Windows, npm puts a script beside `node_modules` where other systems get a link into it.
    ["componentize-qjs", "node_modules/@bytecodealliance/jco/package.json", "jco"].map((name) =>
      resolve(bin, name),
    ),
  );
  const places = [
    join(dir, "package.json"),
    ...programs.filter(existsSync).map((path) => realpathSync(path)),
  ];

  /** @type {Map<object, string>} */
  const paths = new Map();
  /** @type {(names: string[], accept?: (loaded: object) => boolean) => Promise<unknown>} */
  const load = async (names, accept = () => true) => {
    for (const path of places.flatMap((place) => names.flatMap((name) => find(place, name)))) {
      /** @type {object} */
      const loaded = path.endsWith(".mjs")
        ? await import(pathToFileURL(path).href)
        : createRequire(path)(path);
      paths.set(loaded, path);
      if (accept(loaded)) return loaded;
    }
    throw new PackagesMissing(installCommand());
  };
  const qjs = /** @type {typeof import("componentize-qjs")} */ (await load(["componentize-qjs"]));
  return {
    qjs,
    /** The file that has the version of the engine. */
    engine: String(packageFiles(String(paths.get(qjs)))[0]),
    rolldown: /** @type {typeof import("rolldown")} */ (await load(["rolldown"])),
    // TypeScript 7 has no compiler API, so jco carries version 6 under a second name.
    ts: /** @type {typeof import("typescript")} */ (
      await load(["typescript", "typescript-compiler-api"], (loaded) => "createProgram" in loaded)
    ),
  };
}

/**
 * Each `package.json` above a file, nearest first.
 * @param {string} file
 */
export function packageFiles(file) {
  const found = [];
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    found.push(join(folder, "package.json"));
  }
  return found.filter(existsSync);
}

/**
 * @param {string} place
 * @param {string} name
 */
function find(place, name) {
  try {
    return [createRequire(place).resolve(name)];
  } catch {
    return [];
  }
}

function installCommand() {
  /** @type {{ devDependencies: Record<string, string> }} */
  const { devDependencies: versions } = JSON.parse(readFileSync(join(SDK, "package.json"), "utf8"));
  const pinned = ["componentize-qjs", "rolldown", "typescript"].map(
    (name) => `${name}@${String(versions[name])}`,
  );
  return `npm install --ignore-scripts --save-dev --save-exact ${pinned.join(" ")}`;
}
