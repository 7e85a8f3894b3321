// Compiles a document into the artifacts that `schema.yaml` declares. To ask the model, use `sdk.Complete`.
package main

import (
	"strings"

	"reigner/sdk/extractor"
)

func extract(job extractor.Job) (extractor.Extraction, error) {
	opening := ""
	words := 0
	for index, block := range job.Document.Blocks {
		if index == 0 {
			opening = block.Text
		}
		words += len(strings.Fields(block.Text))
	}
	return extractor.Extraction{
		Sections:      map[string]string{"document_summary": opening},
		JSONArtifacts: map[string]any{"metadata.json": map[string]int{"words": words}},
	}, nil
}

func init() {
	extractor.Set(extractor.Extractor{Extract: extract})
}

// The host calls what `init` registered, and never this.
func main() {}
