// Reads `.notes` files: one block for each line that is not blank.

#include <locale.h>

#include "support.h"

void exports_reigner_plugin_loader_extensions(plugin_list_string_t *ret) {
    ret->len = 1;
    ret->ptr = malloc(sizeof *ret->ptr);
    ret->ptr[0] = format("notes");
}

bool exports_reigner_plugin_loader_load(exports_reigner_plugin_loader_source_t *origin, plugin_list_u8_t *bytes,
                                        exports_reigner_plugin_loader_document_t *ret,
                                        exports_reigner_plugin_loader_failure_t *err) {
    // Returning a string that is not UTF-8 would trap.
    char *rest = (char *)format("%.*s", SPAN(*bytes)).ptr;
    setlocale(LC_CTYPE, "C.UTF-8");
    if (strlen(rest) != bytes->len || mbstowcs(NULL, rest, 0) == (size_t)-1) {
        return invalid_input(err, format("%.*s is not UTF-8. Save it in that encoding.", SPAN(origin->name)));
    }
    if (strncmp(rest, "\xEF\xBB\xBF", 3) == 0) rest += 3;

    size_t lines = 1;
    for (const char *at = rest; *at; at++) lines += *at == '\n';
    *ret = (exports_reigner_plugin_loader_document_t){.meta = format("{}")};
    ret->blocks.ptr = calloc(lines, sizeof *ret->blocks.ptr);
    if (!ret->blocks.ptr) abort();

    for (size_t number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        size_t length = strlen(line);
        if (strspn(line, " \t\r\f\v") == length) continue;
        ret->blocks.ptr[ret->blocks.len++] = (reigner_plugin_documents_block_t){
            .text = format("%.*s", (int)length - (line[length - 1] == '\r'), line),
            .locator = format("{\"line\": %zu}", number),
        };
    }
    return true;
}
