// Reads what a plugin exports, and each tool's description from its signature and doc comment.

import { basename, join } from "node:path";

import { objectSchema, schemaOf, Unsupported } from "./schema.js";
import { BuildError, SDK } from "./setup.js";

/**
 * @import TS from "typescript"
 * @import { Field, Reader } from "./schema.js"
 * @typedef {object} Tool The `Signature` of `runtime/exports.ts`.
 * @property {string} name
 * @property {string} description
 * @property {object} schema
 * @property {boolean} readonly
 * @property {object} options
 * @property {string[] | null} parameters
 * @typedef {{ interfaces: string[], tools: Tool[], files: string[] }} Description `files` were read for their types.
 */

/** Exports that are an interface of the same name. */
const INTERFACES = ["skills", "hooks", "loader", "extractor"];
/** The interfaces of `reigner:reading`. A function with one of these names is a tool, and not the interface. */
export const READING = ["container", "ocr"];
const EXPECTED = "Export a function for each tool, or `skills`, `hooks`, `loader` or `extractor`.";

/**
 * @param {typeof TS} ts
 * @param {string} file
 * @returns {Description}
 */
export function describe(ts, file) {
  const program = ts.createProgram([file], {
    allowJs: true,
    allowImportingTsExtensions: true,
    strict: true,
    noEmit: true,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    lib: ["lib.esnext.d.ts"],
    types: [],
    paths: { "reigner-sdk": [join(SDK, "src/index.ts")] },
  });
  const source = program.getSourceFile(file);
  if (!source) throw new BuildError(`${file} cannot be read`);
  const [syntax] = program.getSyntacticDiagnostics(source);
  if (syntax)
    throw new BuildError(
      `${place(source, syntax.start)}: ${ts.flattenDiagnosticMessageText(syntax.messageText, "\n")}`,
    );

  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(source);
  const read = program.getSourceFiles().filter((each) => !program.isSourceFileDefaultLibrary(each));
  /** @type {Description} */
  const plugin = { interfaces: [], tools: [], files: read.map((each) => each.fileName) };
  for (const exported of module ? checker.getExportsOfModule(module) : []) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const { name } = exported;
    if (
      !(symbol.flags & ts.SymbolFlags.Value) ||
      symbol.flags & ts.SymbolFlags.Enum ||
      name === "checkConfig"
    )
      continue;
    try {
      const isFunction = checker.getTypeOfSymbol(symbol).getCallSignatures().length > 0;
      const isInterface = INTERFACES.includes(name) || (READING.includes(name) && !isFunction);
      if (!isInterface) plugin.tools.push(tool({ ts, checker }, name, symbol));
      else if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Function)) {
        throw new Unsupported("must be an object. For a class, export an instance of it.");
      } else plugin.interfaces.push(name);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      const node = symbol.valueDeclaration ?? source;
      throw new BuildError(`${place(node.getSourceFile(), node.getStart())}: \`${name}\` ${error.message}`);
    }
  }
  if (plugin.tools.length > 0) plugin.interfaces.push("tools");
  if (plugin.interfaces.length === 0) throw new BuildError(`${basename(file)} exports nothing. ${EXPECTED}`);
  return plugin;
}

/**
 * @param {Reader} reader
 * @param {string} name
 * @param {TS.Symbol} symbol
 * @returns {Tool}
 */
function tool(reader, name, symbol) {
  const { ts, checker } = reader;
  const [signature, ...overloads] = checker.getTypeOfSymbol(symbol).getCallSignatures();
  if (!signature || name === "default")
    throw new Unsupported(`is not something that a plugin exports. ${EXPECTED}`);
  if (overloads.length > 0) throw new Unsupported("has overloads. A tool has one signature.");
  const description = ts.displayPartsToString(symbol.getDocumentationComment(checker)).trim();
  if (!description)
    throw new Unsupported("has no description for the model. Put a /** doc comment */ above it.");

  const tags = new Map(
    symbol.getJsDocTags(checker).map((tag) => [tag.name, ts.displayPartsToString(tag.text)]),
  );
  const budget = tags.get("truncateChars")?.trim();
  if (budget !== undefined && !/^[1-9]\d*$/.test(budget))
    throw new Unsupported("needs a whole number after @truncateChars.");
  if (tags.has("cache") && !tags.has("readonly")) throw new Unsupported("has @cache, which needs @readonly.");
  const options = {
    cache: tags.has("cache"),
    ...(budget !== undefined && { truncate_chars: Number(budget) }),
  };
  return { name, description, readonly: tags.has("readonly"), options, ...inputs(reader, signature) };
}

/**
 * @param {Reader} reader
 * @param {TS.Signature} signature
 */
function inputs(reader, { parameters }) {
  const { ts, checker } = reader;
  const [only] = parameters;
  const pattern = /** @type {TS.ParameterDeclaration | undefined} */ (only?.valueDeclaration)?.name;
  if (only && parameters.length === 1 && pattern && ts.isObjectBindingPattern(pattern)) {
    const schema = schemaOf(reader, checker.getTypeOfSymbol(only), "its argument");
    if (schema.type !== "object")
      throw new Unsupported("takes its argument apart, so its type must be one object type.");
    return { schema, parameters: null };
  }
  const fields = parameters.map((symbol) => parameter(reader, symbol));
  return { schema: objectSchema(reader, fields), parameters: parameters.map(({ name }) => name) };
}

/**
 * @param {Reader} reader
 * @param {TS.Symbol} symbol
 * @returns {Field}
 */
function parameter({ ts, checker }, symbol) {
  const node = /** @type {TS.ParameterDeclaration} */ (symbol.valueDeclaration);
  if (node.dotDotDotToken || !ts.isIdentifier(node.name)) {
    throw new Unsupported("is called by name, so it takes named parameters or one destructured object.");
  }
  const initial = node.initializer && checker.getTypeAtLocation(node.initializer);
  const literal = initial?.isStringLiteral() || initial?.isNumberLiteral() ? initial.value : undefined;
  const flag =
    initial && initial.flags & ts.TypeFlags.BooleanLiteral
      ? checker.typeToString(initial) === "true"
      : undefined;
  return {
    symbol,
    label: `\`${symbol.name}\``,
    optional: checker.isOptionalParameter(node) || Boolean(initial),
    initial: literal ?? flag,
  };
}

/**
 * @param {TS.SourceFile} source
 * @param {number} position
 */
function place(source, position) {
  return `${basename(source.fileName)}:${source.getLineAndCharacterOfPosition(position).line + 1}`;
}
