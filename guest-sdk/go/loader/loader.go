// Package loader exports a function that turns a file's bytes into located text.
package loader

import (
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

type Loader struct {
	// In lower case, without the dot.
	Extensions []string
	Load       func(source sdk.Source, raw []byte) (sdk.Document, error)
}

var registered Loader

// Set registers the plugin's loader.
func Set(loader Loader) { registered = loader }

//go:wasmexport reigner:plugin/loader@1.0.0#extensions
func extensions() unsafe.Pointer { return abi.List(registered.Extensions, abi.String).Address() }

//go:wasmexport reigner:plugin/loader@1.0.0#load
func load(name, meta string, raw *byte, length uint32) unsafe.Pointer {
	document, err := registered.Load(sdk.Source{Name: name, Meta: abi.Object(meta)}, unsafe.Slice(raw, length))
	if err != nil {
		return abi.Fail(err)
	}
	title := abi.Record(abi.Bool(document.Title != ""), abi.String(document.Title))
	blocks := abi.List(document.Blocks, func(block sdk.Block) abi.Words {
		page := abi.Record(abi.Bool(block.Page > 0), abi.Words{block.Page})
		return abi.Record(abi.String(block.Text), page, abi.List(block.Headings, abi.String), abi.JSON(block.Locator))
	})
	return abi.Return(abi.Record(title, blocks, abi.JSON(document.Meta), abi.List(document.Warnings, abi.String)))
}
