#include "output/top/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

enum { ESCAPE = 27, DELETE = 127, ESCAPE_WAIT_MS = 50, SGR_BOLD = 1, SGR_DIM = 2, SGR_BLACK = 30 };

struct Screen {
    SCREEN *curses;
    FILE *keyboard;
};

/* A stdin that is no terminal is the traced program's input. */
static FILE *open_keyboard(void) {
    return isatty(STDIN_FILENO) ? fdopen(dup(STDIN_FILENO), "r") : fopen("/dev/tty", "re");
}

bool screen_is_possible(void) {
    int problem = 0;
    if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return false;
    bool moves_cursor = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    FILE *keyboard = open_keyboard();
    if (keyboard)
        fclose(keyboard);
    return moves_cursor && keyboard;
}

static void restore_terminal(void) {
    if (stdscr)
        endwin();
}

Screen *screen_open(bool colour) {
    /* Reports are UTF-8 in every locale. */
    if (MB_CUR_MAX == 1)
        setlocale(LC_CTYPE, "C.UTF-8");
    Screen *screen = g_new(Screen, 1);
    screen->keyboard = open_keyboard();
    screen->curses = newterm(NULL, stdout, screen->keyboard);
    at_quick_exit(restore_terminal);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    curs_set(0);
    if (colour && start_color() == OK && use_default_colors() == OK)
        for (short shade = COLOR_RED; shade <= COLOR_YELLOW; shade++)
            init_pair(shade, shade, -1);
    return screen;
}

void screen_close(Screen *screen) {
    endwin();
    delscreen(screen->curses);
    if (screen->keyboard)
        fclose(screen->keyboard);
    g_free(screen);
}

unsigned screen_width(void) {
    return (unsigned)MAX(COLS, 1);
}

unsigned screen_height(void) {
    return (unsigned)MAX(LINES, 1);
}

static attr_t attribute_of(long code) {
    if (code > SGR_BLACK)
        return COLOR_PAIR(code - SGR_BLACK);
    return code == SGR_BOLD ? A_BOLD : code == SGR_DIM ? A_DIM : A_NORMAL;
}

/* Names have been made safe, so each escape is the start of a style from text_put(): "\033[31m". */
static void draw_line(int y, const char *line, bool highlighted) {
    move(y, 0);
    clrtoeol();
    while (*line && getcury(stdscr) == y) {
        int length = (int)strcspn(line, "\033");
        addnstr(line, length);
        line += length;
        if (*line) {
            char *end = NULL;
            attrset(attribute_of(strtol(line + 2, &end, 10)));
            line = end + 1;
        }
    }
    attrset(A_NORMAL);
    if (highlighted)
        mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
}

void screen_show(const char *body, int highlighted, const char *foot) {
    g_auto(GStrv) body_lines = g_strsplit(body, "\n", -1);
    g_auto(GStrv) foot_lines = g_strsplit(foot, "\n", -1);
    int body_count = (int)g_strv_length(body_lines);
    int foot_top = LINES - ((int)g_strv_length(foot_lines) - 1);
    for (int y = 0; y < LINES; y++) {
        if (y >= foot_top)
            draw_line(y, foot_lines[y - foot_top], false);
        else
            draw_line(y, y < body_count ? body_lines[y] : "", y == highlighted);
    }
    refresh();
}

static Input input_of(wint_t key, bool is_function_key) {
    static const struct {
        bool is_function_key;
        wint_t key;
        Input input;
    } known[] = {
        {true, KEY_UP, INPUT_UP},         {true, KEY_DOWN, INPUT_DOWN},
        {true, KEY_LEFT, INPUT_LEFT},     {true, KEY_RIGHT, INPUT_RIGHT},
        {true, KEY_PPAGE, INPUT_PAGE_UP}, {true, KEY_NPAGE, INPUT_PAGE_DOWN},
        {true, KEY_HOME, INPUT_HOME},     {true, KEY_END, INPUT_END},
        {true, KEY_ENTER, INPUT_ENTER},   {true, KEY_BACKSPACE, INPUT_BACKSPACE},
        {false, '\n', INPUT_ENTER},       {false, '\b', INPUT_BACKSPACE},
        {false, DELETE, INPUT_BACKSPACE}, {false, ESCAPE, INPUT_ESCAPE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].is_function_key == is_function_key && known[i].key == key)
            return known[i].input;
    return is_function_key ? INPUT_NONE : (Input)key;
}

Input screen_input(Screen *screen, int timeout_ms) {
    wint_t key = 0;
    int kind = get_wch(&key);
    if (kind == ERR) {
        struct pollfd keyboard = {.fd = fileno(screen->keyboard), .events = POLLIN};
        if (poll(&keyboard, 1, timeout_ms) > 0 && keyboard.revents & (POLLHUP | POLLERR))
            return INPUT_HANGUP;
        kind = get_wch(&key);
    }
    return kind == ERR ? INPUT_NONE : input_of(key, kind == KEY_CODE_YES);
}
