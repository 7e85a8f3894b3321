// Strings, failures and just enough JSON for a small plugin.
//
// The bindings free whatever an export returns, so all of it must be on the heap. Nothing else needs
// freeing: each call runs in a fresh instance.

#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

// The two arguments that `%.*s` takes. The bindings' strings do not end in a NUL.
#define SPAN(string) (int)(string).len, (const char *)(string).ptr

// A new string, as `printf` would write it.
__attribute__((format(printf, 1, 2))) static inline plugin_string_t format(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text;
    int length = vasprintf(&text, pattern, values);
    va_end(values);
    if (length < 0) abort();
    return (plugin_string_t){(uint8_t *)text, (size_t)length};
}

// For `return invalid_input(err, format(...))`.
static inline bool invalid_input(reigner_plugin_common_failure_t *err, plugin_string_t message) {
    err->tag = REIGNER_PLUGIN_COMMON_FAILURE_INVALID_INPUT;
    err->val.invalid_input = message;
    return false;
}

// Finds the string member `key` of a JSON object as the host writes it: valid, with no spaces between tokens.
// `value` keeps its escapes and loses its quotes, so it can go straight into other JSON.
static inline bool json_string(plugin_string_t object, const char *key, plugin_string_t *value) {
    int depth = 0;
    bool wanted = false;
    for (size_t at = 0; at < object.len; at++) {
        uint8_t mark = object.ptr[at];
        if (mark == '{' || mark == '[') depth++;
        if (mark == '}' || mark == ']') depth--;
        if (mark != '"') continue;

        size_t start = ++at;
        while (object.ptr[at] != '"') at += object.ptr[at] == '\\' ? 2 : 1;
        *value = (plugin_string_t){object.ptr + start, at - start};
        if (wanted) return true;
        wanted = depth == 1 && object.ptr[at + 1] == ':' && object.ptr[at + 2] == '"' &&
                 value->len == strlen(key) && memcmp(value->ptr, key, value->len) == 0;
    }
    return false;
}
