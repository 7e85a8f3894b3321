// Adds a footer to each answer. The plugin is called only at the points that it subscribes to.
package main

import (
	"reigner/sdk"
	"reigner/sdk/hooks"
)

type answer struct {
	Text string `json:"text"`
}

type settings struct {
	Footer string `json:"footer"`
}

func addFooter(final answer, _ sdk.Context) (*answer, error) {
	config := settings{Footer: "Checked against our documents."}
	if err := sdk.Config(&config); err != nil {
		return nil, err
	}
	return &answer{Text: final.Text + "\n\n" + config.Footer}, nil
}

func init() {
	hooks.On("on_final_answer", addFooter)
}

// The host calls what `init` registered, and never this.
func main() {}
