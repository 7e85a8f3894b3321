// Turns a TypeScript or JSDoc type into a JSON Schema.

/**
 * @import TS from "typescript"
 * @typedef {{ ts: typeof TS, checker: TS.TypeChecker, enclosing?: TS.Type[] }} Reader
 * @typedef {{ symbol: TS.Symbol, label: string, optional: boolean, initial?: unknown }} Field
 * @typedef {Record<string, unknown>} Schema
 */

/** Catches generic types that grow without end, which never meet themselves. */
const MAX_DEPTH = 32;

/** A signature that has no schema. The message is a sentence without its subject, which is the tool's name. */
export class Unsupported extends Error {}

/**
 * @param {Reader} reader
 * @param {TS.Type} type
 * @param {string} label What to call the value in a message.
 * @returns {Schema}
 */
export function schemaOf(reader, type, label) {
  const { ts, checker, enclosing = [] } = reader;
  const { TypeFlags } = ts;
  if (type.flags & TypeFlags.Any) {
    throw new Unsupported(
      `has no type for ${label}. Give it one, in TypeScript or JSDoc; \`unknown\` accepts any JSON.`,
    );
  }
  if (type.flags & TypeFlags.Unknown) return {};
  if (type.flags & TypeFlags.Null) return { type: "null" };
  if (type.flags & TypeFlags.NonPrimitive) return { type: "object" };
  if (type.isUnion()) return union(reader, type.types, label);
  if (type.isStringLiteral() || type.isNumberLiteral())
    return { type: typeof type.value, enum: [type.value] };
  if (type.flags & TypeFlags.BooleanLiteral)
    return { type: "boolean", enum: [checker.typeToString(type) === "true"] };

  const parts = type.isIntersection() ? type.types : [type];
  if (parts.some((part) => part.flags & TypeFlags.StringLike)) return { type: "string" };
  if (parts.some((part) => part.flags & TypeFlags.Number))
    return { type: type.getProperty("__integer") ? "integer" : "number" };

  if (enclosing.includes(type) || enclosing.length > MAX_DEPTH) {
    throw new Unsupported(`has a recursive type for ${label}. Use \`unknown\` where it repeats.`);
  }
  const inner = { ts, checker, enclosing: [...enclosing, type] };
  if (checker.isArrayType(type) || checker.isTupleType(type))
    return array(inner, /** @type {TS.TypeReference} */ (type), label);

  const isData =
    parts.every((part) => part.flags & TypeFlags.Object) && type.getCallSignatures().length === 0;
  if (!isData || type.isClass() || type.getProperties().some(({ flags }) => flags & ts.SymbolFlags.Method)) {
    const name = checker.typeToString(type);
    throw new Unsupported(
      `takes ${label} as \`${name}\`, which JSON cannot carry. Use strings, numbers, booleans, arrays or plain objects.`,
    );
  }
  const fields = type.getProperties().map((symbol) => ({
    symbol,
    label: `\`${symbol.name}\` in ${label}`,
    optional: Boolean(symbol.flags & ts.SymbolFlags.Optional),
  }));
  const others = type.getStringIndexType();
  if (!others) return objectSchema(inner, fields);
  return {
    ...objectSchema(inner, fields),
    additionalProperties: others.flags & TypeFlags.Any ? {} : schemaOf(inner, others, label),
  };
}

/**
 * @param {Reader} reader
 * @param {Field[]} fields
 * @returns {Schema}
 */
export function objectSchema(reader, fields) {
  const { ts, checker } = reader;
  const described = fields.map(({ symbol, label, optional, initial }) => {
    const type = checker.getTypeOfSymbol(symbol);
    const description = ts
      .displayPartsToString(symbol.getDocumentationComment(checker))
      .replace(/^\s*- /, "")
      .trim();
    return {
      name: symbol.name,
      required:
        !optional && !(type.isUnion() && type.types.some(({ flags }) => flags & ts.TypeFlags.Undefined)),
      schema: {
        ...schemaOf(reader, type, label),
        ...(description && { description }),
        ...(initial !== undefined && { default: initial }),
      },
    };
  });
  return {
    type: "object",
    properties: Object.fromEntries(described.map(({ name, schema }) => [name, schema])),
    required: described.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}

/**
 * A tuple is given as a list of its members' types, since not every provider reads `prefixItems`.
 * @param {Reader} reader
 * @param {TS.TypeReference} type
 * @param {string} label
 */
function array(reader, type, label) {
  const members = reader.checker.getTypeArguments(type);
  const schema = {
    type: "array",
    items: union(
      reader,
      members.flatMap((member) => (member.isUnion() ? member.types : [member])),
      label,
    ),
  };
  if (!reader.checker.isTupleType(type)) return schema;
  const { minLength, combinedFlags } = /** @type {TS.TupleType} */ (type.target);
  return {
    ...schema,
    minItems: minLength,
    ...(!(combinedFlags & reader.ts.ElementFlags.Variable) && { maxItems: members.length }),
  };
}

/**
 * Literals of one type are gathered into one `enum`.
 * @param {Reader} reader
 * @param {readonly TS.Type[]} members
 * @param {string} label
 * @returns {Schema}
 */
function union(reader, members, label) {
  /** @type {Schema[]} */
  const choices = [];
  for (const member of new Set(members.filter(({ flags }) => !(flags & reader.ts.TypeFlags.Undefined)))) {
    const schema = schemaOf(reader, member, label);
    const literals = choices.find((choice) => schema.enum && choice.enum && choice.type === schema.type);
    if (!literals) choices.push(schema);
    else if (schema.type === "boolean") delete literals.enum;
    else literals.enum = [literals.enum, schema.enum].flat();
  }
  const [first = {}] = choices;
  return choices.length > 1 ? { anyOf: choices } : first;
}
