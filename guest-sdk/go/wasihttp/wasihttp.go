// Package wasihttp sends the requests of net/http through the host, to the origins in the `http` grant.
//
//	import _ "reigner/sdk/wasihttp"
//
// That makes it http.DefaultTransport. Bodies are not streamed, and a request blocks every goroutine until it is done.
package wasihttp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"reigner/sdk"
	"reigner/sdk/internal/abi"
)

// Transport is an http.RoundTripper. Its errors keep their kind, such as Denied, when a tool returns them.
type Transport struct{}

func init() { http.DefaultTransport = Transport{} }

const (
	// The most that one `blocking-write-and-flush` takes.
	writeBytes = 4096
	readBytes  = 1 << 16
)

func (Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	content, err := readAndClose(request.Body)
	if err = cmp.Or(err, request.Context().Err()); err != nil {
		return nil, err
	}
	outgoing, err := newOutgoing(request, len(content))
	if err != nil {
		return nil, err
	}
	body := child(requestBody, outgoing)
	sent := newResult()
	hasOptions, options := timeouts(request.Context())
	handle(outgoing, hasOptions, options, sent.address())
	if sent.failed(0) {
		dropOutgoingBody(body)
		return nil, failure(sent[2:])
	}
	pending := sent[2]
	defer dropFuture(pending)
	write(body, content)

	ready := subscribe(pending)
	block(ready)
	dropPollable(ready)
	// An `option<result<result<incoming-response, error-code>>>`, each level of which takes two words.
	outcome := newResult()
	futureGet(pending, outcome.address())
	if outcome.failed(4) {
		return nil, failure(outcome[6:])
	}
	return read(outcome[6], request)
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	defer body.Close()
	return io.ReadAll(body)
}

func newOutgoing(request *http.Request, length int) (uint32, error) {
	method := cmp.Or(request.Method, http.MethodGet)
	header := http.Header{}
	for name, values := range request.Header {
		header[name] = values
	}
	if length > 0 || slices.Contains([]string{"POST", "PUT", "PATCH"}, method) {
		header.Set("Content-Length", strconv.Itoa(length))
	}
	fields := newFields()
	for name, values := range header {
		for _, value := range values {
			added := newResult()
			// The host traps at a string that is not UTF-8.
			if utf8.ValidString(name) {
				appendField(fields, name, value, added.address())
			}
			if !utf8.ValidString(name) || added.failed(0) {
				dropFields(fields)
				return 0, fmt.Errorf("the header %q is malformed, or is one that only the host sets", name)
			}
		}
	}

	const some, otherMethod = 1, 9
	outgoing := newRequest(fields)
	scheme := slices.Index([]string{"http", "https"}, request.URL.Scheme)
	path := request.URL.RequestURI()
	if scheme < 0 || !utf8.ValidString(method+request.URL.Host+path) ||
		setMethod(outgoing, otherMethod, method) != 0 ||
		setScheme(outgoing, some, uint32(scheme), "") != 0 ||
		setAuthority(outgoing, some, request.URL.Host) != 0 ||
		setPath(outgoing, some, path) != 0 {
		dropRequest(outgoing)
		return 0, fmt.Errorf("the method or URL is not valid for HTTP")
	}
	return outgoing, nil
}

// timeouts is an `option<request-options>` with the context's deadline, which is also where http.Client puts its own.
func timeouts(ctx context.Context) (isSome, options uint32) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0, 0
	}
	options = newOptions()
	left := uint64(max(time.Until(deadline), 0))
	setFirstByteTimeout(options, 1, left)
	setBetweenBytesTimeout(options, 1, left)
	return 1, options
}

// write ignores failures: if the host stops reading, the response says why.
func write(body uint32, content []byte) {
	stream := child(bodyWrite, body)
	written := newResult()
	for chunk := range slices.Chunk(content, writeBytes) {
		if streamWrite(stream, unsafe.Pointer(&chunk[0]), uint32(len(chunk)), written.address()); written.failed(0) {
			break
		}
	}
	dropOutputStream(stream)
	finishBody(body, 0, 0, written.address())
}

func read(incoming uint32, request *http.Request) (*http.Response, error) {
	defer dropResponse(incoming)
	fields := responseHeaders(incoming)
	listed := newResult()
	fieldEntries(fields, listed.address())
	dropFields(fields)
	header := http.Header{}
	count, entries := abi.Read(listed.address()).Items()
	for range count {
		header.Add(entries.Text(), entries.Text())
	}

	body := child(responseBody, incoming)
	defer dropIncomingBody(body)
	stream := child(bodyStream, body)
	defer dropInputStream(stream)
	var content bytes.Buffer
	chunk := newResult()
	for {
		if streamRead(stream, readBytes, chunk.address()); chunk.failed(0) {
			break
		}
		content.Write(abi.Read(chunk[1:].address()).Bytes())
	}
	const closed = 1
	if byte(chunk[1]) != closed {
		return nil, sdk.Transient("the response was cut short")
	}

	status := int(responseStatus(incoming))
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode:    status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        header,
		Body:          io.NopCloser(&content),
		ContentLength: int64(content.Len()),
		Request:       request,
	}, nil
}

// failure reads an `error-code`. The cases that have no wording here are reported by their number.
func failure(code result) error {
	const dnsError, refused, terminated, denied, timeout, internal = 1, 6, 7, 15, 33, 38
	switch byte(code[0]) {
	case denied:
		return sdk.Denied("not granted. It needs `http` in plugin.toml and in the entry's `grant:`")
	case dnsError:
		return sdk.Transient("the name could not be resolved")
	case refused:
		return sdk.Transient("connection refused")
	case terminated:
		return sdk.Transient("connection terminated")
	case timeout:
		return sdk.Transient("response timeout")
	case internal:
		if hasText := byte(code[2]) == 1; hasText {
			return fmt.Errorf("%s", abi.Read(code[3:].address()).Text())
		}
	}
	return fmt.Errorf("wasi:http error code %d", byte(code[0]))
}

// result is room for what an import returns. The largest takes 56 bytes, aligned to 8.
type result []uint32

func newResult() result { return unsafe.Slice((*uint32)(unsafe.Pointer(new([7]uint64))), 14) }

func (r result) address() unsafe.Pointer { return unsafe.Pointer(&r[0]) }

// failed says whether the `result` that starts at this word is an error. Only the word's first byte is set.
func (r result) failed(word int) bool { return byte(r[word]) != 0 }

// child takes a resource's body or stream, which fails only if it is taken twice.
func child(take func(uint32, unsafe.Pointer), parent uint32) uint32 {
	taken := newResult()
	take(parent, taken.address())
	return taken[1]
}
