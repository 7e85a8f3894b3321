// Package abi lays values out in memory as the component model's canonical ABI asks.
//
// Each field of the plugin interface takes one or more 32-bit words. Nothing is freed, since every call runs in a
// fresh instance.
package abi

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unsafe"
)

// Words is a value in memory. A record is its fields in order, and a variant is its case and then its payload.
type Words []uint32

// Failure is the interface's `failure`.
type Failure struct {
	Kind    uint32
	Message string
}

// The kinds of Failure, in the interface's order.
const (
	InvalidInput = iota
	Denied
	Transient
	Failed
)

func (f *Failure) Error() string { return f.Message }

// The collector cannot see addresses inside Words, so this keeps what they point to.
var lent []unsafe.Pointer

//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

// The host may call this before Go's heap exists, and at times when the collector must not run.
//
//go:wasmexport cabi_realloc
func realloc(old unsafe.Pointer, oldSize, align, size uintptr) unsafe.Pointer {
	if size+align > spareSize {
		spareSize = (size + align + pageSize) &^ (pageSize - 1)
		spare = uintptr(sbrk(spareSize))
	}
	padding := -spare & (align - 1)
	block := unsafe.Add(nil, spare+padding)
	spare += padding + size
	spareSize -= padding + size
	copy(unsafe.Slice((*byte)(block), size), unsafe.Slice((*byte)(old), oldSize))
	return block
}

const pageSize = 1 << 16

// What is left of the last memory that realloc took. `sbrk` gives only whole pages.
var spare, spareSize uintptr

func lend(data unsafe.Pointer) uint32 {
	lent = append(lent, data)
	return uint32(uintptr(data))
}

// Address is where the host finds the words.
func (w Words) Address() unsafe.Pointer {
	data := unsafe.Pointer(unsafe.SliceData(w))
	lend(data)
	return data
}

// Record joins fields.
func Record(fields ...Words) Words { return slices.Concat(fields...) }

// String replaces whatever is not UTF-8, at which the host would trap.
func String(text string) Words {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return Words{lend(unsafe.Pointer(unsafe.StringData(text))), uint32(len(text))}
}

func Bool(value bool) Words {
	if value {
		return Words{1}
	}
	return Words{0}
}

func List[T any](items []T, lower func(T) Words) Words {
	var all Words
	for _, item := range items {
		all = append(all, lower(item)...)
	}
	return Words{lend(all.Address()), uint32(len(items))}
}

// Marshal is JSON text. A nil map is an empty object.
func Marshal(value any) (string, error) {
	if object, ok := value.(map[string]any); ok && object == nil {
		return "{}", nil
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// JSON panics on a value that has no JSON form, which is a mistake in the plugin.
func JSON(value any) Words {
	text, err := Marshal(value)
	if err != nil {
		panic(err)
	}
	return String(text)
}

// OptionalJSON is none for nil.
func OptionalJSON(value any) Words {
	if text, err := json.Marshal(value); err == nil && string(text) == "null" {
		return Words{0, 0, 0}
	}
	return Record(Words{1}, JSON(value))
}

// Return is a `result<T, failure>` that holds value.
func Return(value Words) unsafe.Pointer { return Record(Words{0}, value).Address() }

// Fail is a `result<T, failure>` that holds err.
func Fail(err error) unsafe.Pointer {
	failure := &Failure{Kind: Failed}
	errors.As(err, &failure)
	return Record(Words{1, failure.Kind}, String(err.Error())).Address()
}

// Reader takes a value that the host wrote, one field at a time.
type Reader struct{ next unsafe.Pointer }

func Read(address unsafe.Pointer) *Reader { return &Reader{address} }

func (r *Reader) Word() uint32 {
	word := *(*uint32)(r.next)
	r.next = unsafe.Add(r.next, 4)
	return word
}

// Case is a variant's case. Only the first byte of its word is set.
func (r *Reader) Case() uint32 { return r.Word() & 0xff }

func (r *Reader) Bytes() []byte {
	data := (*byte)(unsafe.Add(nil, r.Word()))
	return unsafe.Slice(data, r.Word())
}

func (r *Reader) Text() string {
	bytes := r.Bytes()
	return unsafe.String(unsafe.SliceData(bytes), len(bytes))
}

// Object reads a JSON object. The host sends only valid ones.
func (r *Reader) Object() map[string]any { return Object(r.Text()) }

// Object parses a JSON object from the host.
func Object(text string) (object map[string]any) {
	_ = json.Unmarshal([]byte(text), &object)
	return object
}

// Items returns a list's length, and a reader of its items.
func (r *Reader) Items() (uint32, *Reader) {
	items := Read(unsafe.Add(nil, r.Word()))
	return r.Word(), items
}

func (r *Reader) Texts() (texts []string) {
	count, items := r.Items()
	for range count {
		texts = append(texts, items.Text())
	}
	return texts
}

// Call runs an import that writes a `result<T, failure>`, and returns a reader of the T.
func Call(function func(result unsafe.Pointer)) (*Reader, error) {
	address := make(Words, 8).Address()
	function(address)
	result := Read(address)
	if result.Case() == 0 {
		return result, nil
	}
	return nil, &Failure{Kind: result.Case(), Message: result.Text()}
}
