// Compiles a document into the artifacts that `schema.yaml` declares.

#include <ctype.h>

#include "support.h"

static size_t count_words(plugin_string_t text) {
    size_t words = 0;
    for (size_t at = 0; at < text.len; at++) {
        words += !isspace(text.ptr[at]) && (at == 0 || isspace(text.ptr[at - 1]));
    }
    return words;
}

static exports_reigner_plugin_extractor_list_artifact_t one_artifact(const char *name, plugin_string_t content) {
    exports_reigner_plugin_extractor_artifact_t *artifact = malloc(sizeof *artifact);
    *artifact = (exports_reigner_plugin_extractor_artifact_t){format("%s", name), content};
    return (exports_reigner_plugin_extractor_list_artifact_t){artifact, 1};
}

// Returning none keeps the pipeline's name for the entity.
bool exports_reigner_plugin_extractor_identify(exports_reigner_plugin_extractor_source_t *origin,
                                               exports_reigner_plugin_extractor_option_json_t *ret,
                                               exports_reigner_plugin_extractor_failure_t *err) {
    ret->is_some = false;
    return true;
}

bool exports_reigner_plugin_extractor_extract(exports_reigner_plugin_extractor_input_t *job,
                                              exports_reigner_plugin_extractor_extraction_t *ret,
                                              exports_reigner_plugin_extractor_failure_t *err) {
    reigner_plugin_documents_list_block_t blocks = job->doc.blocks;
    size_t words = 0;
    for (size_t at = 0; at < blocks.len; at++) words += count_words(blocks.ptr[at].text);

    plugin_string_t opening = blocks.len > 0 ? blocks.ptr[0].text : (plugin_string_t){0};
    ret->sections = one_artifact("document_summary", opening);
    ret->json_artifacts = one_artifact("metadata.json", format("{\"words\": %zu}", words));
    ret->meta = format("{}");
    return true;
}
