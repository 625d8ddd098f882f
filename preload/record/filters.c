#include "record/filters.h"

#include "base/fork_wiped.h"
#include "base/settings.h"
#include "store/records.h"

static void record_patterns(const Patterns *patterns, const char *variable, bool all) {
    if (!patterns->count || !(all || patterns->states[patterns->count]))
        return;
    patterns->states[patterns->count] = false;
    const char *glob = patterns->globs;
    for (size_t i = 0; i < patterns->count; i++, glob += strlen(glob) + 1) {
        uint8_t *state = &patterns->states[i];
        FtPatternRecord record = {.has_matched = *state != PATTERN_UNMATCHED};
        if (all || *state == PATTERN_NEWLY_MATCHED)
            RECORD(FT_RECORD_PATTERN, record, variable, glob);
        *state = record.has_matched ? PATTERN_MATCHED : PATTERN_UNMATCHED;
    }
}

static void record_lists(bool all) {
    record_patterns(&settings.exclude, "FTRACE_EXCLUDE", all);
    record_patterns(&settings.focus, "FTRACE_FOCUS", all);
    record_patterns(&settings.start_at, "FTRACE_START_AT", all);
    record_patterns(&settings.timed, "FTRACE_SNAPSHOT_IF", all);
    record_patterns(&settings.args, "FTRACE_ARGS", all);
}

void filters_begin(void) {
    static bool has_listed;
    record_lists(!has_listed);
    has_listed = true;
}

void filters_record_matches(void) {
    if (fork_wiped.stage == STAGE_RECORDING)
        record_lists(false);
}

Matches filters_match_function(Location location) {
    Matches matches = {
        modules_match(location, &settings.exclude), modules_match(location, &settings.focus),
        modules_match(location, &settings.start_at), modules_match(location, &settings.timed)};
    filters_record_matches();
    return matches;
}

Matches filters_match_label(const char *name) {
    Matches matches = {patterns_match_symbol(&settings.exclude, name),
                       patterns_match_symbol(&settings.focus, name),
                       patterns_match_symbol(&settings.start_at, name),
                       patterns_match_symbol(&settings.timed, name)};
    filters_record_matches();
    return matches;
}

Matches filters_match_called(Location location, const char *name) {
    Matches own = filters_match_function(location), called = filters_match_label(name);
    return (Matches){own.is_excluded || called.is_excluded, own.is_focused || called.is_focused,
                     own.starts_recording || called.starts_recording,
                     own.is_timed || called.is_timed};
}
