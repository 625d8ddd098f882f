#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "output/text.h"

enum { USUAL_WIDTH = 80, BAR_WIDTH = 24, PATIENCE_US = 400000, REDRAW_US = 100000 };

static struct {
    bool forbidden;
    int64_t next_draw_us; /* 0 between pieces of work */
    unsigned drawn_width;
} bar;

unsigned console_width(int descriptor) {
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void wipe_bar(void) {
    if (bar.drawn_width)
        fprintf(stderr, "\r%*s\r", (int)bar.drawn_width, "");
    bar.drawn_width = 0;
}

void console_allow_progress(bool allowed) {
    wipe_bar();
    bar.forbidden = !allowed;
}

void console_progress_labelled(const char *label, double fraction) {
    if (fraction >= 1) {
        wipe_bar();
        bar.next_draw_us = 0;
        return;
    }
    int64_t now_us = g_get_monotonic_time();
    if (!bar.next_draw_us)
        bar.next_draw_us = now_us + PATIENCE_US;
    if (bar.forbidden || now_us < bar.next_draw_us)
        return;
    bar.next_draw_us = now_us + REDRAW_US;
    unsigned width = console_width(STDERR_FILENO);
    if (!width)
        return;

    g_autofree char *filled = g_strnfill((size_t)(MAX(fraction, 0) * BAR_WIDTH), '#');
    g_autofree char *safe = text_safe(label);
    g_autofree char *line =
        g_strdup_printf("%s [%-*s] %2d%%", safe, BAR_WIDTH, filled, (int)(100 * fraction));
    g_autofree char *fitted = text_fit(line, width - 1);
    wipe_bar();
    fputs(fitted, stderr);
    bar.drawn_width = text_width(fitted);
}

void console_progress(double fraction) {
    console_progress_labelled("Reading the trace", fraction);
}

void console_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wipe_bar();
    g_auto(GStrv) lines = g_strsplit(g_strchomp(message), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = text_safe(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "ftrace-analyze: " : "", safe);
    }
}

void console_warnings(const GPtrArray *warnings) {
    for (guint i = 0; i < warnings->len; i++) {
        g_autofree char *one_line = text_safe(warnings->pdata[i]);
        console_message("warning: %s", one_line);
    }
}
