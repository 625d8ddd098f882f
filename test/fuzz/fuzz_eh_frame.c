/* A libFuzzer target: any bytes, taken for a .eh_frame_hdr and what follows it, must be read within
 * their bounds, and give rows that cover each function exactly. */
#include "names/eh_frame.h"

#include <stdlib.h>

static void check_rows(const EhFunction *function) {
    uintptr_t covered = function->start;
    EhRows rows;
    for (eh_rows_begin(&rows, function); eh_rows_next(&rows); covered = rows.end)
        if (rows.start != covered || rows.end <= rows.start)
            abort();
    if (covered != function->start + function->size ||
        (function->size && eh_frame_rule_in(function, covered - 1).bits != rows.rule.bits))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    EhFrame frame;
    if (!eh_frame_open(&frame, (uintptr_t)data, (uintptr_t)data, (uintptr_t)data + size))
        return 0;
    for (size_t i = 0; i < frame.count; i++) {
        EhFunction function, found;
        if (!eh_frame_function(&frame, i, &function))
            continue;
        check_rows(&function);
        if (eh_frame_find(&frame, function.start, &found) &&
            function.start - found.start >= found.size)
            abort();
    }
    return 0;
}
