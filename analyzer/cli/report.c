#include "cli/report.h"

#include "base/error.h"
#include "cli/console.h"
#include "cli/parts.h"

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
    g_autoptr(Profile) profile = sources_profile(sources, &invocation->selection, error);
    if (!profile)
        return false;

    Report report = {.profile = profile,
                     .sources = sources,
                     .profiler = sources_profiler(sources),
                     .symbols = symbols,
                     .selection = &invocation->selection,
                     .argument = arguments->function};
    bool written = write_report(arguments, writer, &report, error);
    if (written)
        symbols_warn_of_lines(symbols, profile->warnings);
    console_warnings(profile->warnings);
    return written;
}
