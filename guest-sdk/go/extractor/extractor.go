// Package extractor exports a function that compiles a document into the artifacts that `schema.yaml` declares.
package extractor

import (
	"maps"
	"slices"
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

type Job struct {
	Source   sdk.Source
	Raw      []byte
	Document sdk.Document
	Schema   map[string]any
}

type Extraction struct {
	Sections map[string]string
	// By file name. Each value is encoded as JSON.
	JSONArtifacts map[string]any
	Meta          map[string]any
}

type Extractor struct {
	Extract func(Job) (Extraction, error)
	// Optional. It gives a value for each `entity_path` placeholder, or nil to keep the pipeline's naming.
	Identify func(sdk.Source) (map[string]string, error)
}

var registered Extractor

// Set registers the plugin's extractor.
func Set(extractor Extractor) { registered = extractor }

//go:wasmexport reigner:plugin/extractor@1.0.0#identify
func identify(name, meta string) unsafe.Pointer {
	if registered.Identify == nil {
		return abi.Return(abi.OptionalJSON(nil))
	}
	identifiers, err := registered.Identify(sdk.Source{Name: name, Meta: abi.Object(meta)})
	if err != nil {
		return abi.Fail(err)
	}
	return abi.Return(abi.OptionalJSON(identifiers))
}

//go:wasmexport reigner:plugin/extractor@1.0.0#extract
func extract(input unsafe.Pointer) unsafe.Pointer {
	fields := abi.Read(input)
	job := Job{Source: sdk.Source{Name: fields.Text(), Meta: fields.Object()}, Raw: fields.Bytes()}
	job.Document = readDocument(fields)
	job.Schema = fields.Object()
	result, err := registered.Extract(job)
	if err != nil {
		return abi.Fail(err)
	}
	sections := artifacts(result.Sections, abi.String)
	return abi.Return(abi.Record(sections, artifacts(result.JSONArtifacts, abi.JSON), abi.JSON(result.Meta)))
}

func artifacts[T any](named map[string]T, lower func(T) abi.Words) abi.Words {
	return abi.List(slices.Sorted(maps.Keys(named)), func(name string) abi.Words {
		return abi.Record(abi.String(name), lower(named[name]))
	})
}

func readDocument(fields *abi.Reader) (document sdk.Document) {
	if fields.Case() == 1 {
		document.Title = fields.Text()
	} else {
		fields.Word()
		fields.Word()
	}
	count, items := fields.Items()
	for range count {
		block := sdk.Block{Text: items.Text()}
		if hasPage, page := items.Case() == 1, items.Word(); hasPage {
			block.Page = page
		}
		block.Headings = items.Texts()
		block.Locator = items.Object()
		document.Blocks = append(document.Blocks, block)
	}
	document.Meta = fields.Object()
	document.Warnings = fields.Texts()
	return document
}
