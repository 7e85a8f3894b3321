// The model always sees a skill's description, and loads its instructions when that fits the question.
package main

import "reigner/sdk/skills"

func init() {
	skills.Add(skills.Skill{
		Name:        "house_style",
		Description: "Use when an answer reports a figure, to word it in the house style.",
		Instructions: "Lead with the figure, then give one sentence of context.\n" +
			"If the documents do not have the figure, say so and do not estimate.",
	})
}

// The host calls what `init` registered, and never this.
func main() {}
