// A tool that uses net/http, for `test_go.py`.
package main

import (
	"io"
	"net/http"
	"strings"
	"time"

	"reigner/sdk"
	"reigner/sdk/tools"
	_ "reigner/sdk/wasihttp"
)

type args struct {
	Method, URL string
	Repeat      int
	Millis      time.Duration
}

func fetch(args args, _ sdk.Context) (map[string]any, error) {
	request, err := http.NewRequest(args.Method, args.URL, strings.NewReader(strings.Repeat("é", args.Repeat)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Tone", "dry")
	response, err := (&http.Client{Timeout: args.Millis * time.Millisecond}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	echoed := strings.Count(string(body), "é")
	return map[string]any{"status": response.StatusCode, "seen": response.Header.Get("X-Seen"), "echoed": echoed}, err
}

func init() {
	tools.Add(tools.Tool{Name: "fetch", Description: "Send a request.", Schema: `{"type": "object"}`}, fetch)
}

func main() {}
