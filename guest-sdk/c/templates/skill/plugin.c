// The model always sees a skill's description, and loads its instructions when that fits the question.

#include "support.h"

bool exports_reigner_plugin_skills_list_skills(exports_reigner_plugin_skills_list_skill_t *ret,
                                               exports_reigner_plugin_skills_failure_t *err) {
    ret->len = 1;
    ret->ptr = malloc(sizeof *ret->ptr);
    ret->ptr[0] = (exports_reigner_plugin_skills_skill_t){
        .name = format("house_style"),
        .description = format("Use when an answer reports a figure, to word it in the house style."),
        .options = format("{}"),
    };
    return true;
}

bool exports_reigner_plugin_skills_instructions(plugin_string_t *name, plugin_string_t *ret,
                                                exports_reigner_plugin_skills_failure_t *err) {
    *ret = format("Lead with the figure, then give one sentence of context.\n"
                  "If the documents do not have the figure, say so and do not estimate.");
    return true;
}
