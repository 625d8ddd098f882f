#include "cli/report.h"

#include "base/error.h"
#include "calls/function_match.h"
#include "cli/console.h"
#include "cli/parts.h"
#include "output/views/view.h"

static bool write_report(const Arguments *arguments, const Writer *writer, Report *report,
                         GError **error) {
    const OutputRequest *request = &arguments->invocation.output;
    if (writer->flags & WRITER_NEEDS_LOCATIONS)
        symbols_locate_functions(report->symbols);
    if (request->format == FORMAT_TEXT)
        symbols_shorten_names(report->symbols);
    g_autoptr(Destination) destination =
        destination_open(request, writer->flags & WRITER_BINARY, &report->output, error);
    if (!destination)
        return false;
    bool written = arguments->per ? parts_write(report, writer, arguments->per, error)
                                  : writer->write(report, error);
    return written && destination_commit(destination, error);
}

/* Sets idle threads aside where the selection says so, unless that leaves nothing. With --per, it
 * is the parts that do. */
static Profile *make_profile(const Arguments *arguments, Sources *sources, Selection *selection,
                             GError **error) {
    Selection whole = *selection;
    whole.without_idle &= !arguments->per;
    Profile *profile = sources_profile(sources, &whole, error);
    if (!profile || !profile->idle || view_whole_ns(profile) > 0)
        return profile;
    profile_free(profile);
    selection->without_idle = false;
    return sources_profile(sources, selection, error);
}

bool report_on(const Arguments *arguments, const char *const *paths, GError **error) {
    const Invocation *invocation = &arguments->invocation;
    const Writer *writer = arguments->view ? arguments->view : invocation->export;
    if (!destination_spare_inputs(invocation->output.path, paths, error))
        return false;
    g_autoptr(Symbols) symbols = symbols_new((const char *const *)invocation->symbol_directories);
    g_autoptr(Sources) sources = sources_open(paths, symbols, console_progress, error);
    if (!sources)
        return false;
    if (writer->flags & WRITER_NEEDS_TRACE && !sources_profiler(sources))
        return fail(
            error,
            "%s%s needs each call's time, and a saved profile holds only sums. Give it the trace.",
            arguments->view ? "--" : "--export ", writer->name);
    Selection selection = invocation->selection;
    selection.without_idle = writer->flags & WRITER_SETS_IDLE_ASIDE && !arguments->function &&
                             invocation->output.format == FORMAT_TEXT &&
                             !invocation->output.pruning.with_idle;
    g_autoptr(Profile) profile = make_profile(arguments, sources, &selection, error);
    if (!profile)
        return false;
    g_autoptr(GPtrArray) functions = arguments->function ? profile_function_list(profile) : NULL;
    g_autofree char *function =
        functions ? function_pattern_complete(functions, arguments->function) : NULL;

    Report report = {.profile = profile,
                     .sources = sources,
                     .profiler = sources_profiler(sources),
                     .symbols = symbols,
                     .selection = &selection,
                     .argument = function,
                     .value_name = arguments->value_name};
    bool written = write_report(arguments, writer, &report, error);
    if (written)
        symbols_warn_of_lines(symbols, profile->warnings);
    console_warnings(profile->warnings);
    return written;
}
