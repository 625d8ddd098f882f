/* A libFuzzer target: any bytes must give an error, or profiles and timelines that keep their
 * promises. */
#include <sys/mman.h>
#include <unistd.h>

#include "output/value_forms.h"
#include "profile/edges.h"
#include "profile/profiler.h"

/* Makes the checks on headers and chunks pass, so that mutations reach the parsers behind them. A
 * checksum of 0 stays live, and one of 1 stays wrong. */
static void repair_checksums(char *data, size_t size) {
    if (size < sizeof(FtFileHeader))
        return;
    FtFileHeader *header = (FtFileHeader *)data;
    if (header->checksum > 1)
        header->checksum = ft_checksum(header, offsetof(FtFileHeader, checksum), 0);
    for (size_t at = sizeof *header; at + sizeof(FtChunk) <= size; at += FT_ALIGNMENT) {
        FtChunk *chunk = (FtChunk *)(data + at);
        if (chunk->magic != FT_CHUNK_MAGIC)
            continue;
        size_t room = size - at - sizeof *chunk;
        if (chunk->checksum != 1)
            chunk->size = (uint32_t)MIN(chunk->size, room) / FT_ALIGNMENT * FT_ALIGNMENT;
        chunk->size_check = ft_size_check(chunk->size);
        if (chunk->checksum > 1)
            chunk->checksum = ft_chunk_checksum(chunk, chunk + 1);
    }
}

static void check_profile(Profile *profile) {
    if (!profile)
        return;
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        g_assert_true(node->function && node->parent < i);
        g_assert_true(node->blocked_ns >= 0 && node->preempted_ns >= 0);
        g_assert_true(node->blocked_ns + node->preempted_ns <= node->self_ns);
        g_assert_true(node->self_ns <= node->total_ns);
        g_assert_true(node->total_ns <= profile_node(profile, node->parent)->total_ns);
    }
    int64_t threads_ns = 0;
    for (guint i = 0; i < profile->threads->len; i++)
        threads_ns += ((const ThreadInfo *)profile->threads->pdata[i])->total_ns;
    g_assert_cmpint(threads_ns, ==, profile_node(profile, PROFILE_ROOT)->total_ns);
    g_array_unref(profile_edges(profile));
    profile_free(profile);
}

static void check_thread_news(void *data G_GNUC_UNUSED, const Profile *news) {
    g_assert_cmpuint(news->threads->len, ==, 1);
}

static void check_enter(void *depth, const Call *call) {
    g_assert_cmpuint(call->depth, ==, (*(uint32_t *)depth)++);
    g_assert_true(call->depth == 0 || call[-1].start_ns <= call->start_ns);
}

static void check_leave(void *depth, const Call *call) {
    g_assert_cmpuint(call->depth, ==, --*(uint32_t *)depth);
    g_assert_true(call->start_ns <= call->end_ns);
    g_autofree char *values = values_text(call->values, call->function, true);
    g_assert_true(g_utf8_validate(values, -1, NULL));
    g_assert_true(call->self_ns >= 0 && call->self_ns <= call->total_ns);
}

static void check_state(void *depth G_GNUC_UNUSED, FtState state, int64_t start, int64_t end) {
    g_assert_true(state > FT_STATE_RUNNING && state <= FT_STATE_PREEMPTED && start <= end);
}

static void check_recording(Profiler *profiler) {
    const TimelineObserver observer = {
        .enter = check_enter, .leave = check_leave, .state = check_state};
    const Selection selections[] = {
        {0},
        {.from_ns = 150, .to_ns = 900, .raw = true},
        {.focus = (char *[]){"*a*", NULL}, .hide = (char *[]){"*e", NULL}, .fold_recursion = true},
        {.threads = (char *[]){"main", NULL}, .cpu_clock = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        check_profile(profiler_profile(profiler, &selections[i], NULL));
        uint32_t depth = 0;
        profiler_walk(profiler, &selections[i], &observer, &depth, NULL);
        g_assert_cmpuint(depth, ==, 0);
    }
    check_profile(profiler_profile_news(profiler, selections, check_thread_news, NULL, NULL));
    profiler_refresh(profiler);
    check_profile(profiler_profile_news(profiler, selections, check_thread_news, NULL, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    g_autofree char *data = g_memdup2(input, size);
    repair_checksums(data, size);
    int fd = memfd_create("trace", 0);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    g_autoptr(Symbols) symbols = symbols_new(NULL);
    g_autoptr(Profiler) profiler = profiler_open((const char *[]){path, NULL}, symbols, NULL, NULL);
    if (profiler)
        check_recording(profiler);
    close(fd);
    return 0;
}
