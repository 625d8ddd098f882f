#include "life/process.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/settings.h"
#include "entry/calibrate.h"
#include "names/modules.h"
#include "names/perf_map.h"
#include "record/log.h"
#include "sampling/sampler.h"
#include "stack/sites.h"
#include "store/pack.h"
#include "store/records.h"
#include "store/run.h"

long process_pid;
uint64_t process_start_realtime_ns;

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static void prepare(void) {
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    SYSTEM_CALL(madvise, &fork_wiped, sizeof fork_wiped, MADV_WIPEONFORK);
    run_join();
    threads_prepare();
    sites_pause(settings.start_paused);
}

void process_prepare(void) {
    section_begin();
    lock_acquire();
    prepare();
    lock_release();
    section_end();
}

static void describe_command(void) {
    static char text[64 * 1024];
    long size = system_read_file("/proc/self/cmdline", text, sizeof text);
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
    for (size_t i = 0; i < settings.filter_count; i++)
        RECORD_TEXT(FT_RECORD_FILTER, settings.filters[i].variable, settings.filters[i].value);
}

static Variant choose_variant(void) {
    if (in_summary_mode())
        return VARIANT_SUMMARY;
    if (clock_in_use != FT_CLOCK_CYCLES || settings.focus.count || settings.max_depth ||
        settings.min_time_ns)
        return VARIANT_GENERAL;
    return settings.sample_hz || settings.switches ? VARIANT_SAMPLED : VARIANT_PLAIN;
}

bool process_begin(void) {
    if (fork_wiped.variant != VARIANT_UNSET)
        return fork_wiped.variant != VARIANT_OFF;
    prepare();
    process_pid = SYSTEM_CALL(getpid);
    process_start_realtime_ns = clock_ns(CLOCK_REALTIME_COARSE); /* as files are stamped */
    threads_begin();
    records_begin();
    modules_begin();
    pack_begin();
    if (!file_begin() || !sites_begin()) {
        fork_wiped.variant = VARIANT_OFF;
        section_activate(NULL);
        return false;
    }
    describe();
    calibration_describe();
    log_min_ticks = clock_ticks_in(clock_rate(clock_sync()), settings.min_time_ns);
    __atomic_store_n(&fork_wiped.variant, choose_variant(), __ATOMIC_RELEASE);
    return true;
}

void process_finish(void) {
    Variant variant = fork_wiped.variant;
    if (variant == VARIANT_UNSET || variant == VARIANT_OFF || section_depth() > 0 ||
        SYSTEM_CALL(getpid) != process_pid)
        return;
    section_begin();
    lock_acquire();
    FtClockSync end = clock_sync();
    threads_finish();
    if (settings.sample_hz)
        perf_map_copy();
    RECORD(FT_RECORD_EXIT, end, NULL);
    records_flush();
    file_finish();
    lock_release();
    section_end();
}

static void finish_at_exit(void *unused) {
    (void)unused;
    process_finish();
}

/* With FTRACE_SAMPLE a program is recorded from its start, whether or not it ever calls a hook. */
static void start_sampling(void) {
    if (settings.sample_hz)
        thread_for_event(CALLER_STACK_POINTER());
}

static void begin_child(void) {
    task_forget_guests();
    /* An emulator may not have wiped it. If an earlier handler of the program made a call, we have
     * begun. */
    if (process_pid != SYSTEM_CALL(getpid)) {
        memset(&fork_wiped, 0, offsetof(ForkWiped, arena_left) + sizeof fork_wiped.arena_left);
        if (own_thread())
            sampler_disown(own_thread());
    }
    start_sampling();
}

/* Hooks may have run before this, from other constructors. */
__attribute__((constructor(101))) static void load(void) {
    section_begin();
    clock_prepare();
    lock_acquire();
    prepare();
    run_publish();
    lock_release();
    pthread_atfork(NULL, NULL, begin_child);
    /* Tied to no library and registered before the loader's own, it runs after every destructor. */
    __cxa_atexit(finish_at_exit, NULL, NULL);
    section_end();
    start_sampling();
}
