// Compiles a document into the artifacts that `schema.yaml` declares.
// To ask the project's model, call `this.callModel(prompt, this.rawToText(job))` and request `model` in plugin.toml.

import { type Extraction, Extractor, type Job } from "reigner-sdk";

class Opening extends Extractor {
  extract(job: Job): Extraction {
    const words = this.rawToText(job).match(/\S+/g) ?? [];
    return {
      sections: { document_summary: job.document.blocks[0]?.text ?? "" },
      jsonArtifacts: { "metadata.json": { words: words.length } },
    };
  }
}

export const extractor = new Opening();
