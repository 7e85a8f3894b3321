// Package sdk is what a reigner plugin can ask of its host, and the types that its exports share.
//
// A plugin exports an interface by importing its package (tools, skills, hooks, loader or extractor) and registering
// its functions in `init`. Everything here builds only for GOOS=wasip1.
package sdk

import (
	"encoding/json"
	"fmt"
	"strings"
	"unsafe"

	"reigner/sdk/internal/abi"
)

// Context says which run a call is part of.
type Context struct {
	SessionID string `json:"session_id"`
	Round     int    `json:"round"`
	Turn      int    `json:"turn"`
}

// Source is where a document came from.
type Source struct {
	Name string
	Meta map[string]any
}

// Block is a run of a document's own words, as Markdown. It never spans pages.
type Block struct {
	Text string
	// From 1, or 0 for none.
	Page     uint32
	Headings []string
	// Any finer position, such as "line".
	Locator map[string]any
}

type Document struct {
	Title  string
	Blocks []Block
	Meta   map[string]any
	// What could not be read.
	Warnings []string
}

// InvalidInput is an error that the model may correct. An error made any other way is a plain failure.
func InvalidInput(format string, args ...any) error { return failure(abi.InvalidInput, format, args) }

// Denied is a hook's refusal of a call.
func Denied(format string, args ...any) error { return failure(abi.Denied, format, args) }

// Transient is an error that is worth retrying unchanged.
func Transient(format string, args ...any) error { return failure(abi.Transient, format, args) }

func failure(kind uint32, format string, args []any) error {
	return &abi.Failure{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Config decodes the entry's `config:` block into target.
func Config(target any) error {
	address := make(abi.Words, 2).Address()
	hostConfig(address)
	return json.Unmarshal(abi.Read(address).Bytes(), target)
}

// Complete asks the project's model, and needs the `model` grant. With "output_schema" in options, the reply is JSON.
func Complete(prompt, input string, options map[string]any) (string, error) {
	text, err := abi.Marshal(options)
	if err != nil {
		return "", err
	}
	reply, err := abi.Call(func(result unsafe.Pointer) { modelComplete(valid(prompt), valid(input), text, result) })
	if err != nil {
		return "", err
	}
	return reply.Text(), nil
}

// Query runs a library tool such as "bm25_search", and decodes its result into target. It needs the `library` grant.
func Query(tool string, args map[string]any, target any) error {
	text, err := abi.Marshal(args)
	if err != nil {
		return err
	}
	found, err := abi.Call(func(result unsafe.Pointer) { libraryQuery(valid(tool), text, result) })
	if err != nil {
		return err
	}
	return json.Unmarshal(found.Bytes(), target)
}

// GetState returns nil for a key that is not set. It needs the `state` grant, as SetState does.
func GetState(key string) ([]byte, error) {
	value, err := abi.Call(func(result unsafe.Pointer) { stateGet(valid(key), result) })
	if err != nil || value.Case() == 0 {
		return nil, err
	}
	return append([]byte{}, value.Bytes()...), nil
}

func SetState(key string, value []byte) error {
	_, err := abi.Call(func(result unsafe.Pointer) { stateSet(valid(key), string(value), result) })
	return err
}

// The host traps at a string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

//go:wasmimport reigner:plugin/host@1.0.0 config
func hostConfig(result unsafe.Pointer)

//go:wasmimport reigner:plugin/model@1.0.0 complete
func modelComplete(prompt, input, options string, result unsafe.Pointer)

//go:wasmimport reigner:plugin/library@1.0.0 query
func libraryQuery(tool, args string, result unsafe.Pointer)

//go:wasmimport reigner:plugin/state@1.0.0 get
func stateGet(key string, result unsafe.Pointer)

//go:wasmimport reigner:plugin/state@1.0.0 set
func stateSet(key, value string, result unsafe.Pointer)
