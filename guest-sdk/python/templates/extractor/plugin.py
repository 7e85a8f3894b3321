"""An extractor. To ask the model, subclass `LLMExtractor` or `MapReduceExtractor`, and request `model`."""

from typing import Any

from reigner_sdk import ExtractionResult, Extractor


class Opening(Extractor):
    def extract(self, raw: bytes, meta: dict[str, Any]) -> ExtractionResult:
        texts = [block.text for block in self.document.blocks]
        return ExtractionResult(
            sections={"document_summary": texts[0] if texts else ""},
            json_artifacts={"metadata.json": {"words": sum(len(text.split()) for text in texts)}},
        )
