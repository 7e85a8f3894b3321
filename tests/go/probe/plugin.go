// Every export and service of the Go SDK in one component, for `test_go.py`.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"example.com/words"
	"reigner/sdk"
	"reigner/sdk/extractor"
	"reigner/sdk/hooks"
	"reigner/sdk/loader"
	"reigner/sdk/tools"
)

type object = map[string]any

func tool(name string, run func() (object, error)) {
	described := tools.Tool{Name: name, Description: "A probe.", Schema: `{"type": "object"}`}
	tools.Add(described, func(object, sdk.Context) (object, error) { return run() })
}

func init() {
	tool("greet", func() (object, error) { return object{"text": words.Greeting}, nil })
	tool("crash", func() (object, error) {
		var rows []int
		return object{"row": rows[len(os.Args)+3]}, nil
	})
	tool("ask", func() (object, error) {
		var found object
		if err := sdk.Query("bm25_search", object{"query": "rye"}, &found); err != nil {
			return nil, fmt.Errorf("searching: %w", err)
		}
		reply, err := sdk.Complete("Summarise.", fmt.Sprint(found["hits"]), nil)
		return object{"reply": reply}, err
	})
	// The host allocates in the guest many times while the collector is busy.
	tool("churn", func() (object, error) {
		for range 200 {
			before, err := sdk.GetState("log")
			if err == nil {
				err = sdk.SetState("log", append(before, strings.Repeat("é", 500)...))
			}
			if err != nil {
				return nil, err
			}
		}
		runtime.GC()
		log, err := sdk.GetState("log")
		return object{"count": strings.Count(string(log), "é")}, err
	})
	tool("read", func() (object, error) {
		text, err := os.ReadFile("/in/a.txt")
		return object{"text": string(text), "tone": os.Getenv("PROBE_TONE")}, err
	})
	tool("copy", func() (object, error) {
		short, readErr := os.ReadFile("/in/a.txt")
		shortErr := os.WriteFile("/out/a.txt", short, 0o644)
		longErr := os.WriteFile("/out/long.txt", bytes.Repeat(short, 50000), 0o644)
		long, rereadErr := os.ReadFile("/out/long.txt")
		return object{"bytes": len(long)}, errors.Join(readErr, shortErr, longErr, rereadErr)
	})
	hooks.On("before_tool_call", func(call object, _ sdk.Context) (*object, error) {
		if call["name"] == "fs_write" {
			return nil, sdk.Denied("read-only")
		}
		return nil, nil
	})
	loader.Set(loader.Loader{Extensions: []string{"cards"}, Load: func(source sdk.Source, raw []byte) (sdk.Document, error) {
		document := sdk.Document{Title: source.Name, Warnings: []string{"half \xff"}}
		for index, text := range strings.Split(string(raw), "|") {
			document.Blocks = append(document.Blocks, sdk.Block{Text: text, Page: uint32(index + 1), Headings: []string{"A", "B"}})
		}
		return document, nil
	}})
	extractor.Set(extractor.Extractor{
		Identify: func(source sdk.Source) (map[string]string, error) {
			return map[string]string{"entity_id": fmt.Sprint(source.Meta["filename"]), "version": "1"}, nil
		},
		Extract: func(job extractor.Job) (extractor.Extraction, error) {
			last := job.Document.Blocks[len(job.Document.Blocks)-1]
			summary := fmt.Sprintln(job.Document.Title, len(job.Raw), last.Text, last.Page, last.Headings, job.Schema["entity_path"])
			return extractor.Extraction{Sections: map[string]string{"summary": summary}}, nil
		},
	})
}

func main() {}
