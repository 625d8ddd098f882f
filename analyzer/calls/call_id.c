#include "calls/call_id.h"

#include <inttypes.h>

int call_id_compare(CallId a, CallId b) {
    if (a.thread_key != b.thread_key)
        return a.thread_key < b.thread_key ? -1 : 1;
    if (a.last != b.last)
        return a.last < b.last ? -1 : 1;
    return (a.first < b.first) - (a.first > b.first);
}

char *call_id_text(CallId id) {
    return g_strdup_printf("%u.%" PRIx64 ".%" PRIx64, id.thread_key, id.first, id.last - id.first);
}

bool call_id_parse(const char *text, CallId *id) {
    const guint64 most = (guint64)UINT32_MAX << POSITION_SLOT_BITS | END_OF_CHUNK;
    g_auto(GStrv) parts = g_strsplit(text, ".", 0);
    guint64 key = 0, first = 0, length = 0;
    if (g_strv_length(parts) != 3 ||
        !g_ascii_string_to_unsigned(g_strchug(parts[0]), 10, 1, UINT32_MAX, &key, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 16, 1, most, &first, NULL) ||
        !g_ascii_string_to_unsigned(g_strchomp(parts[2]), 16, 1, most, &length, NULL))
        return false;
    *id = (CallId){(uint32_t)key, first, first + length};
    return true;
}
