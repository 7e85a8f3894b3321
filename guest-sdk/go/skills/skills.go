// Package skills exports instructions that the agent loads when it needs them.
package skills

import (
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

type Skill struct {
	Name string
	// The model always sees this, and loads the instructions when it fits the question.
	Description   string
	ToolsRequired []string
	Instructions  string
}

var listed []Skill

// Add registers a skill.
func Add(skill Skill) { listed = append(listed, skill) }

//go:wasmexport reigner:plugin/skills@1.0.0#list-skills
func list() unsafe.Pointer {
	return abi.Return(abi.List(listed, func(skill Skill) abi.Words {
		required := abi.List(skill.ToolsRequired, abi.String)
		return abi.Record(abi.String(skill.Name), abi.String(skill.Description), required, abi.String("{}"))
	}))
}

//go:wasmexport reigner:plugin/skills@1.0.0#instructions
func instructions(name string) unsafe.Pointer {
	for _, skill := range listed {
		if skill.Name == name {
			return abi.Return(abi.String(skill.Instructions))
		}
	}
	return abi.Fail(sdk.InvalidInput("there is no skill named `%s`", name))
}
