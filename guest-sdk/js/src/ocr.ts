// Plugins that find the words in a picture.

import type { Awaitable } from "./types.ts";

/** A grey picture of a page. */
export interface Picture {
  width: number;
  height: number;
  /** A byte for each, row by row from the top left. 0 is black. */
  pixels: Uint8Array;
  /** Pixels to the inch, if that is known. */
  dpi?: number;
}

/** A word in a picture. The sides of its box are in pixels from the top left. */
export interface Word {
  text: string;
  left: number;
  top: number;
  right: number;
  bottom: number;
  /** From 0 to 1. */
  confidence: number;
}

/** Reads scans in place of Tesseract. Export one as `ocr`. */
export interface OcrEngine {
  /** The lines of words, in reading order. `languages` are the pipeline's. */
  recognize(picture: Picture, languages: string[]): Awaitable<Word[][]>;
}
