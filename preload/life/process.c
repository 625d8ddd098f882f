#include "life/process.h"

#include <limits.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "names/modules.h"
#include "names/perf_map.h"
#include "record/filters.h"
#include "record/ids.h"
#include "record/libcalls.h"
#include "record/log.h"
#include "record/log_sink.h"
#include "record/patching.h"
#include "record/tree_sink.h"
#include "stack/budget.h"
#include "stack/extent.h"
#include "stack/parked.h"
#include "stack/schedule.h"
#include "stack/site_cache.h"
#include "store/pack.h"
#include "store/records.h"
#include "store/run.h"
#include "values/targets.h"

long process_pid;
uint32_t process_generation;
static uint64_t start_realtime_ns;

void process_prepare(void) {
    if (sink)
        return;
    fork_wiped_prepare();
    sandbox_prepare();
    clock_follow_namespace();
    run_join();
    sink = settings.mode == FT_MODE_SUMMARY ? &tree_sink : &log_sink;
    schedule_prepare();
}

static void describe_command(void) {
    static char text[64 * 1024];
    long size = system_read_file("/proc/self/cmdline", text, sizeof text);
    /* A service that has set its title leaves the rest empty. */
    while (late_lease && size > 1 && !text[size - 1] && !text[size - 2])
        size--;
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        RECORD_TEXT(FT_RECORD_ARGUMENT, word);
}

static void describe(void) {
    static char executable[PATH_MAX];
    static struct utsname names;
    system_read_link("/proc/self/exe", executable, sizeof executable);
    SYSTEM_CALL(uname, &names);
    FtProcessRecord record = {
        .pid = (uint32_t)process_pid,
        .parent_pid = (uint32_t)SYSTEM_CALL(getppid),
        .uid = system_user(),
        .mode = settings.mode,
        .start = clock_sync(),
    };
    RECORD(FT_RECORD_PROCESS, record, names.nodename, executable);
    describe_command();
    if (settings.locks)
        RECORD_TEXT(FT_RECORD_LOCKS, NULL);
    for (size_t i = 0; i < settings.filter_count; i++)
        RECORD_TEXT(FT_RECORD_FILTER, settings.filters[i].variable, settings.filters[i].value);
}

static Variant choose_variant(void) {
    bool is_watchful = settings.overhead_ppm || schedule_needs_watching();
    if (sink == &tree_sink)
        return is_watchful ? VARIANT_WATCHFUL_TREE : VARIANT_TREE;
    if (is_watchful || settings.timed.count || clock_in_use != FT_CLOCK_CYCLES ||
        settings.focus.count || settings.max_depth || settings.min_time_ns)
        return VARIANT_GENERAL;
    return settings.sample_hz || settings.switches ? VARIANT_SAMPLED : VARIANT_PLAIN;
}

static bool begin_tables(void) {
    return ids_begin() && site_cache_begin() && extent_begin() && (!sink->begin || sink->begin());
}

bool process_begin(void) {
    if (fork_wiped.stage != STAGE_NEW)
        return fork_wiped.stage == STAGE_RECORDING;
    process_prepare();
    clock_follow_namespace();
    process_pid = SYSTEM_CALL(getpid);
    process_generation++;
    start_realtime_ns = clock_ns(CLOCK_REALTIME_COARSE); /* as files are stamped */
    blocks_begin();
    records_begin();
    modules_begin();
    pack_begin();
    parked_begin();
    if (!file_begin() || !begin_tables()) {
        fork_wiped.stage = STAGE_OFF;
        section_activate(NULL);
        return false;
    }
    describe();
    patching_describe();
    libcalls_describe_modules();
    filters_begin();
    targets_begin();
    records_repeat_notes();
    log_min_ticks = clock_ticks_in(clock_rate(clock_sync()), settings.min_time_ns);
    fork_wiped.stage = STAGE_RECORDING;
    __atomic_store_n(&fork_wiped.variant, choose_variant(), __ATOMIC_RELEASE);
    budget_begin();
    schedule_begin();
    return true;
}

bool process_is_recording(void) {
    return fork_wiped.stage == STAGE_RECORDING && SYSTEM_CALL(getpid) == process_pid;
}

void process_end(FtClockSync end) {
    if (settings.sample_hz)
        perf_map_copy(process_pid, start_realtime_ns);
    RECORD(FT_RECORD_EXIT, end, NULL);
    records_flush();
    blocks_finish();
    file_finish();
}
