// Adds a footer to each answer. The plugin is called only at the points that it subscribes to.

#include "support.h"

bool exports_reigner_plugin_hooks_subscriptions(plugin_list_string_t *ret,
                                                exports_reigner_plugin_hooks_failure_t *err) {
    ret->len = 1;
    ret->ptr = malloc(sizeof *ret->ptr);
    ret->ptr[0] = format("on_final_answer");
    return true;
}

bool exports_reigner_plugin_hooks_handle(plugin_string_t *point, plugin_string_t *payload, plugin_string_t *context,
                                         exports_reigner_plugin_hooks_option_json_t *ret,
                                         exports_reigner_plugin_hooks_failure_t *err) {
    plugin_string_t text, config, footer;
    if (!json_string(*payload, "text", &text)) return invalid_input(err, format("the answer has no `text`"));
    reigner_plugin_host_config(&config);
    if (!json_string(config, "footer", &footer)) footer = format("Checked against our documents.");

    ret->is_some = true;
    ret->val = format("{\"text\": \"%.*s\\n\\n%.*s\"}", SPAN(text), SPAN(footer));
    return true;
}
