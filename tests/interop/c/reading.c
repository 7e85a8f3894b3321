// A container and an OCR engine, for `test_c.py` to add to the loader template.

#include "support.h"

static plugin_list_u8_t opened;
static int handed;

bool exports_reigner_reading_container_open(exports_reigner_reading_container_source_t *origin,
                                            plugin_list_u8_t *bytes,
                                            exports_reigner_reading_container_failure_t *err) {
    opened = *bytes;
    return true;
}

bool exports_reigner_reading_container_next(exports_reigner_reading_container_option_child_t *ret,
                                            exports_reigner_reading_container_failure_t *err) {
    ret->is_some = opened.len > 0 && opened.ptr[0] == '+' && handed < 2;
    if (!ret->is_some) return true;
    ret->val.content.is_err = handed++ == 1;
    if (ret->val.content.is_err) {
        ret->val.name = format("lost.txt");
        ret->val.content.val.err = format("it is torn");
    } else {
        plugin_string_t text = format("%.*s", (int)opened.len - 1, (const char *)opened.ptr + 1);
        ret->val.name = format("card.txt");
        ret->val.content.val.ok = (plugin_list_u8_t){text.ptr, text.len};
    }
    return true;
}

bool exports_reigner_reading_ocr_recognize(exports_reigner_reading_ocr_picture_t *page,
                                           exports_reigner_reading_ocr_json_t *options,
                                           exports_reigner_reading_ocr_list_list_word_t *ret,
                                           exports_reigner_reading_ocr_failure_t *err) {
    exports_reigner_reading_ocr_word_t *word = malloc(sizeof *word);
    *word = (exports_reigner_reading_ocr_word_t){
        .text = format("eng:%zu", page->pixels.len),
        .right = page->width,
        .bottom = page->height,
        .confidence = 0.5,
    };
    ret->len = 1;
    ret->ptr = malloc(sizeof *ret->ptr);
    ret->ptr[0] = (exports_reigner_reading_ocr_list_word_t){word, 1};
    return true;
}
