/* The terminal, through ncurses: it shows lines that output/text.h has written, and reads keys. */
#ifndef OUTPUT_TOP_SCREEN_H
#define OUTPUT_TOP_SCREEN_H

#include <glib.h>
#include <stdbool.h>

typedef struct Screen Screen;

/* Any other key is its Unicode character. */
typedef enum {
    INPUT_NONE = 0, /* time ran out, a signal came or the size changed */
    INPUT_HANGUP = -1,
    INPUT_UP = -2,
    INPUT_DOWN = -3,
    INPUT_LEFT = -4,
    INPUT_RIGHT = -5,
    INPUT_PAGE_UP = -6,
    INPUT_PAGE_DOWN = -7,
    INPUT_HOME = -8,
    INPUT_END = -9,
    INPUT_ENTER = -10,
    INPUT_BACKSPACE = -11,
    INPUT_ESCAPE = -12,
} Input;

/* Whether stdout is a terminal that can show a screen, with a keyboard to go with it. */
bool screen_is_possible(void);

/* Takes over the terminal, until screen_close() restores it. */
Screen *screen_open(bool colour);
void screen_close(Screen *screen);

unsigned screen_width(void);
unsigned screen_height(void);

/* `body` goes at the top, with the line `highlighted` (or -1) in reverse; `foot` at the bottom. */
void screen_show(const char *body, int highlighted, const char *foot);

/* Waits for a key for at most that long. */
Input screen_input(Screen *screen, int timeout_ms);

#endif
