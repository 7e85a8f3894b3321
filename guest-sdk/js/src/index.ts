// What a plugin imports, as `reigner-sdk`.

export type { Block, Child, Container, Document, Loader, Source } from "./documents.ts";
export { Denied, Failed, InvalidInput, PluginError, Transient } from "./errors.ts";
export { Extractor, MapReduceExtractor } from "./extractor.ts";
export type { Extraction, Job, Schema } from "./extractor.ts";
export * as files from "./files.ts";
export type { Citation, Hooks, ToolCall, ToolOutcome } from "./hooks.ts";
export { config, context, env, library, log, span, state } from "./host.ts";
export * as http from "./http.ts";
export * as model from "./model.ts";
export type { OcrEngine, Picture, Word } from "./ocr.ts";
export type { Skill } from "./skills.ts";
export type { Context, Integer, JsonObject } from "./types.ts";
