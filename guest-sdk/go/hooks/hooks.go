// Package hooks exports functions that are called at points in the agent's loop.
package hooks

import (
	"encoding/json"
	"maps"
	"slices"
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

var handlers = map[string]func(payload string, context sdk.Context) (any, error){}

// On registers the handler of a point, such as "on_final_answer". `wit/exports.wit` lists the points, with the
// payload of each and what it may return. Returning nil changes nothing.
func On[Payload, Result any](point string, handle func(Payload, sdk.Context) (*Result, error)) {
	handlers[point] = func(text string, context sdk.Context) (any, error) {
		var payload Payload
		if err := json.Unmarshal([]byte(text), &payload); err != nil {
			return nil, err
		}
		return handle(payload, context)
	}
}

//go:wasmexport reigner:plugin/hooks@1.0.0#subscriptions
func subscriptions() unsafe.Pointer {
	return abi.Return(abi.List(slices.Sorted(maps.Keys(handlers)), abi.String))
}

//go:wasmexport reigner:plugin/hooks@1.0.0#handle
func handle(point, payload, contextJSON string) unsafe.Pointer {
	var context sdk.Context
	if err := json.Unmarshal([]byte(contextJSON), &context); err != nil {
		return abi.Fail(err)
	}
	result, err := handlers[point](payload, context)
	if err != nil {
		return abi.Fail(err)
	}
	return abi.Return(abi.OptionalJSON(result))
}
