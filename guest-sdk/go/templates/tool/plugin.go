// A tool that counts working days. The host checks arguments against the schema before it calls.
package main

import (
	"time"

	"reigner/sdk"
	"reigner/sdk/tools"
)

type span struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

type count struct {
	Days int `json:"days"`
}

func workingDays(args span, _ sdk.Context) (count, error) {
	start, startErr := time.Parse(time.DateOnly, args.Start)
	end, endErr := time.Parse(time.DateOnly, args.End)
	if startErr != nil || endErr != nil {
		return count{}, sdk.InvalidInput("start and end must be dates, written as YYYY-MM-DD")
	}
	if end.Before(start) {
		return count{}, sdk.InvalidInput("end (%s) is before start (%s)", args.End, args.Start)
	}
	var total count
	for day := start; !day.After(end); day = day.AddDate(0, 0, 1) {
		if day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			total.Days++
		}
	}
	return total, nil
}

func init() {
	tools.Add(tools.Tool{
		Name:        "working_days",
		Description: "Count the working days (Monday to Friday) between two dates, inclusive.",
		Schema: `{"type": "object", "required": ["start", "end"], "properties": {
			"start": {"type": "string", "description": "The first day, such as 2026-01-05."},
			"end": {"type": "string", "description": "The last day, such as 2026-01-30."}}}`,
		ReadOnly: true,
	}, workingDays)
}

// The host calls what `init` registered, and never this.
func main() {}
