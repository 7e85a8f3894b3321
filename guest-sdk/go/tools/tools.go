// Package tools exports functions that the agent may call.
package tools

import (
	"encoding/json"
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

// Tool is what the model sees.
type Tool struct {
	Name        string
	Description string
	// A JSON Schema for an object. The host checks the arguments against it.
	Schema   string
	ReadOnly bool
	// "cache" and "truncate_chars".
	Options map[string]any
}

var (
	listed    []Tool
	functions = map[string]func(args string, context sdk.Context) (any, error){}
)

// Add registers a tool. Its arguments are decoded from JSON, and its result must encode as an object.
func Add[Args, Result any](tool Tool, run func(Args, sdk.Context) (Result, error)) {
	listed = append(listed, tool)
	functions[tool.Name] = func(text string, context sdk.Context) (any, error) {
		var args Args
		if err := json.Unmarshal([]byte(text), &args); err != nil {
			return nil, sdk.InvalidInput("%v", err)
		}
		return run(args, context)
	}
}

//go:wasmexport reigner:plugin/tools@1.0.0#list-tools
func list() unsafe.Pointer {
	return abi.Return(abi.List(listed, func(tool Tool) abi.Words {
		texts := abi.Record(abi.String(tool.Name), abi.String(tool.Description), abi.String(tool.Schema))
		return abi.Record(texts, abi.Bool(tool.ReadOnly), abi.JSON(tool.Options))
	}))
}

//go:wasmexport reigner:plugin/tools@1.0.0#call
func call(name, args, contextJSON string) unsafe.Pointer {
	function, ok := functions[name]
	if !ok {
		return abi.Fail(sdk.InvalidInput("there is no tool named `%s`", name))
	}
	var context sdk.Context
	if err := json.Unmarshal([]byte(contextJSON), &context); err != nil {
		return abi.Fail(err)
	}
	result, err := function(args, context)
	if err != nil {
		return abi.Fail(err)
	}
	return abi.Return(abi.JSON(result))
}
