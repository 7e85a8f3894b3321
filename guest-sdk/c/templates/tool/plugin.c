// A tool that counts working days. The host checks arguments against the schema before it calls.

#include <time.h>

#include "support.h"

static const char SCHEMA[] =
    "{\"type\": \"object\", \"required\": [\"start\", \"end\"], \"properties\": {"
    "\"start\": {\"type\": \"string\", \"description\": \"The first day, such as 2026-01-05.\"},"
    "\"end\": {\"type\": \"string\", \"description\": \"The last day, such as 2026-01-30.\"}}}";

// Reads the argument `key` as days since Monday 5 January 1970.
static bool day_number(plugin_string_t args, const char *key, long *day) {
    plugin_string_t text;
    struct tm date = {0};
    if (!json_string(args, key, &text) || text.len != 10) return false;
    if (!strptime((char *)format("%.*s", SPAN(text)).ptr, "%Y-%m-%d", &date)) return false;
    *day = timegm(&date) / 86400 - 4;

    // `timegm` turns 30 February into a day in March.
    plugin_string_t again = format("%04d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
    return memcmp(again.ptr, text.ptr, text.len) == 0;
}

static long working_days_before(long day) {
    long weekday = (day % 7 + 7) % 7;
    return (day - weekday) / 7 * 5 + (weekday < 5 ? weekday : 5);
}

bool exports_reigner_plugin_tools_list_tools(exports_reigner_plugin_tools_list_tool_t *ret,
                                             exports_reigner_plugin_tools_failure_t *err) {
    ret->len = 1;
    ret->ptr = malloc(sizeof *ret->ptr);
    ret->ptr[0] = (exports_reigner_plugin_tools_tool_t){
        .name = format("working_days"),
        .description = format("Count the working days (Monday to Friday) between two dates, inclusive."),
        .input_schema = format("%s", SCHEMA),
        .readonly = true,
        .options = format("{}"),
    };
    return true;
}

bool exports_reigner_plugin_tools_call(plugin_string_t *name, plugin_string_t *args, plugin_string_t *context,
                                       plugin_string_t *ret, exports_reigner_plugin_tools_failure_t *err) {
    long start, end;
    if (!day_number(*args, "start", &start) || !day_number(*args, "end", &end)) {
        return invalid_input(err, format("start and end must be dates, written as YYYY-MM-DD"));
    }
    if (end < start) return invalid_input(err, format("end is before start"));
    *ret = format("{\"days\": %ld}", working_days_before(end + 1) - working_days_before(start));
    return true;
}
