#include "compare/comparison.h"

enum { TEXT_BLOCK_SIZE = 1024 };

Comparison *comparison_new(void) {
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.changes = g_array_new(false, false, sizeof(Change)),
                               .warnings = g_ptr_array_new_with_free_func(g_free),
                               .text = g_string_chunk_new(TEXT_BLOCK_SIZE)};
    return comparison;
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    g_array_unref(comparison->changes);
    profile_free(comparison->profiles[BASE]);
    profile_free(comparison->profiles[HEAD]);
    g_ptr_array_unref(comparison->warnings);
    g_string_chunk_free(comparison->text);
    g_free(comparison);
}

const Change *comparison_row(const Comparison *comparison, guint row) {
    return row ? &g_array_index(comparison->changes, Change, row - 1) : &comparison->total;
}

bool change_is_probable_growth(const Change *change) {
    return change->verdict == VERDICT_INCONCLUSIVE &&
           change->change_ns.estimate > change->limit_ns && change->change_ns.low > 0;
}

unsigned comparison_minor_doubts(const Comparison *comparison, double *ruled_out_ns) {
    unsigned count = 0;
    *ruled_out_ns = 0;
    for (guint i = 1; i <= comparison->changes->len; i++) {
        const Change *change = comparison_row(comparison, i);
        count += change->is_minor;
        if (change->is_minor)
            *ruled_out_ns = MAX(*ruled_out_ns, change->change_ns.high);
    }
    return count;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"pass", "improvement", "inconclusive", "regression"};
    return names[verdict];
}

const char *side_name(Side side) {
    return side == BASE ? "base" : "head";
}
