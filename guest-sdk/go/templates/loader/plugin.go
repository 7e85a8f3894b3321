// Reads `.notes` files: one block for each line that is not blank.
package main

import (
	"strings"
	"unicode/utf8"

	"reigner/sdk"
	"reigner/sdk/loader"
)

func load(source sdk.Source, raw []byte) (sdk.Document, error) {
	var document sdk.Document
	if !utf8.Valid(raw) {
		return document, sdk.InvalidInput("%s is not UTF-8. Save it in that encoding.", source.Name)
	}
	for index, line := range strings.Split(strings.TrimPrefix(string(raw), "\uFEFF"), "\n") {
		if text := strings.TrimSpace(line); text != "" {
			document.Blocks = append(document.Blocks, sdk.Block{Text: text, Locator: map[string]any{"line": index + 1}})
		}
	}
	return document, nil
}

func init() {
	loader.Set(loader.Loader{Extensions: []string{"notes"}, Load: load})
}

// The host calls what `init` registered, and never this.
func main() {}
