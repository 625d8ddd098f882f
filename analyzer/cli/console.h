/* What goes to stderr: messages and the progress bar. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <glib.h>
#include <stdbool.h>

/* Prints "ftrace-analyze: " and the message, made safe for a terminal line by line. */
void console_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints each string of `warnings`. */
void console_warnings(const GPtrArray *warnings);

/* A ProgressFunc: draws a bar on a terminal once the work has taken a while, and wipes it at 1. */
void console_progress(double fraction);

/* The same with a label of the caller's. */
void console_progress_labelled(const char *label, double fraction);

/* Keeps the bar away while results are being written to the same terminal. */
void console_allow_progress(bool allowed);

/* The columns of the terminal at `descriptor`, or 0 if it is none. */
unsigned console_width(int descriptor);

#endif
