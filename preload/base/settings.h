/* The FTRACE_* variables, read once. docs/recording.md describes them. */
#ifndef PRELOAD_SETTINGS_H
#define PRELOAD_SETTINGS_H

#include "base/patterns.h"
#include "ftrace_format.h"

typedef struct {
    const char *variable;
    const char *value;
} FilterSetting;

enum { MAX_FILTERS = 7, MAX_DEPTH_LIMIT = 1000000 };

typedef struct {
    const char *directory; /* where the run began */
    bool may_complain;     /* only the first process of a run does */
    const char *output;
    FtMode mode;
    uint64_t max_size;
    uint64_t ring_size;
    Patterns patch;
    bool libcalls;
    Patterns args; /* the entries of FTRACE_ARGS */
    Patterns exclude;
    Patterns focus;
    uint64_t max_depth; /* 0: any */
    uint64_t min_time_ns;
    uint64_t sample_hz;
    bool budget_chose_rate;
    bool sample_by_timer;
    bool switches;
    bool locks;
    bool monotonic_clock;
    bool start_paused;
    uint64_t overhead_ppm; /* 0: any */
    uint64_t delay_ns, duration_ns;
    Patterns start_at;
    Patterns timed; /* a call of one that takes longer than `slow_ns` keeps a snapshot */
    uint64_t slow_ns;
    FilterSetting filters[MAX_FILTERS]; /* those that leave calls out, as they were typed */
    size_t filter_count;
} Settings;

extern Settings settings;

/* From now on the variables are these, each NAME=value and a NUL, and not the environment's. */
void settings_take_from(char *variables, size_t size);

/* A copy of a variable's value; NULL if it is unset or empty, and always in a setuid program. Only
 * inside a section. */
const char *settings_variable(const char *name);

/* Whether a variable is set that may need the patcher, before the settings are read. Only inside a
 * section. */
bool settings_may_need_patcher(void);

/* Only inside a section. A bad value leaves the default and, with `complain`, a line on stderr.
 * Files of patterns are looked for in `directory`. */
void settings_read(const char *directory, bool complain);

#endif
