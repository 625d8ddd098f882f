#include "output/top/browser.h"

#include "output/top/page.h"

/* What going back returns to. */
typedef struct {
    PageKind kind;
    const Function *function;
    guint cursor;
    uintptr_t cursor_id; /* the row that the cursor follows when the order changes, or 0 */
    guint first_shown;
} Position;

struct Browser {
    Page *page;
    Output output;
    GArray *rows; /* as last drawn */
    guint rows_shown;
    Position at;
    GArray *history; /* Position */
    GString *search;
    bool typing; /* keys go into the search */
    bool paused;
};

Browser *browser_new(Page *page) {
    Browser *browser = g_new(Browser, 1);
    *browser = (Browser){.page = page,
                         .output = *page->output,
                         .at = {.kind = page->kind},
                         .history = g_array_new(FALSE, FALSE, sizeof(Position)),
                         .search = g_string_new(NULL)};
    browser->output.colour = true; /* the screen decides what styles look like */
    page->output = &browser->output;
    page->folds = folds_new();
    return browser;
}

void browser_free(Browser *browser) {
    folds_free(browser->page->folds);
    g_clear_pointer(&browser->rows, g_array_unref);
    g_array_unref(browser->history);
    g_string_free(browser->search, TRUE);
    g_free(browser);
}

bool browser_is_paused(const Browser *browser) {
    return browser->paused;
}

static Row *row_at(const Browser *browser, guint index) {
    return index < browser->rows->len ? &g_array_index(browser->rows, Row, index) : NULL;
}

/* ---- Drawing ---- */

static void make_rows(Browser *browser) {
    Page *page = browser->page;
    Position *at = &browser->at;
    bool follows_end =
        at->kind == PAGE_OUTPUT && browser->rows && at->cursor + 1 >= browser->rows->len;
    page->kind = at->kind;
    page->function = at->function;
    page->search = browser->search->str;
    g_clear_pointer(&browser->rows, g_array_unref);
    browser->rows = rows_of_page(page);

    guint count = browser->rows->len;
    for (guint i = 0; at->cursor_id && i < count; i++)
        if (row_at(browser, i)->id == at->cursor_id)
            at->cursor = i;
    if (follows_end || at->cursor >= count)
        at->cursor = count ? count - 1 : 0;
}

static void scroll_to_cursor(Browser *browser) {
    Position *at = &browser->at;
    guint count = browser->rows->len, shown = browser->rows_shown;
    at->first_shown = MIN(at->first_shown, MIN(at->cursor, count > shown ? count - shown : 0));
    if (at->cursor >= at->first_shown + shown)
        at->first_shown = at->cursor + 1 - shown;
}

static const char *why_empty(const Page *page) {
    if (*page->search)
        return "Nothing matches the search. Esc drops it.";
    if (page->kind == PAGE_OUTPUT)
        return page->program_output ? "It has written nothing yet."
                                    : "Only a program that --run started has its output here.";
    if (page->kind == PAGE_STACKS)
        return "No thread is inside a traced function.";
    if (!monitor_is_open(page->monitor))
        return "Waiting for the first instrumented call.";
    return "Nothing was recorded in this time. w shows where each thread is.";
}

static void write_body(Browser *browser) {
    const Position *at = &browser->at;
    page_write_heading(browser->page);
    page_write_rows(browser->page, NULL, row_at(browser, at->first_shown),
                    MIN(browser->rows->len - at->first_shown, browser->rows_shown));
    if (browser->rows->len == 0)
        text_line(&browser->output, STYLE_DIM, "%s", why_empty(browser->page));
}

/* Keys that do not fit are left out, from the last. */
static void write_keys(const Browser *browser, const char *quit_hint) {
    const char *const keys[] = {
        "? help",     browser->paused ? "p go on" : "p pause",
        "/ search",   browser->at.kind == PAGE_FUNCTIONS ? "c tree" : "f functions",
        "w stacks",   "t threads",
        "s sort",     browser->page->since_start ? "i interval" : "i since start",
        "Enter open", browser->page->program_output ? "o output" : NULL,
        NULL,
    };
    g_autoptr(GString) line = g_string_new(browser->paused ? "PAUSED  " : "");
    g_string_append_printf(line, "q %s", quit_hint);
    for (size_t i = 0; keys[i] && line->len + 2 + strlen(keys[i]) <= browser->output.width; i++)
        g_string_append_printf(line, "  %s", keys[i]);
    text_line(&browser->output, browser->paused ? STYLE_YELLOW : STYLE_DIM, "%s", line->str);
}

static bool shows_warning(const Browser *browser) {
    return browser->page->monitor->warnings->len > 0 && browser->at.kind != PAGE_HELP;
}

static void write_foot(const Browser *browser, const char *quit_hint) {
    const Output *output = &browser->output;
    const GPtrArray *warnings = browser->page->monitor->warnings;
    if (shows_warning(browser)) {
        g_autofree char *text = g_strdup_printf("Warning 1 of %u (? for all): %s", warnings->len,
                                                (const char *)warnings->pdata[0]);
        g_autofree char *safe = text_safe(text);
        g_autofree char *start = text_fit_start(safe, output->width);
        text_line(output, STYLE_YELLOW, "%s", start);
    }
    if (browser->typing)
        text_line(output, STYLE_BOLD, "Search: %s_", browser->search->str);
    else
        write_keys(browser, quit_hint);
}

void browser_draw(Browser *browser, const char *quit_hint) {
    Output *output = &browser->output;
    unsigned other_lines = page_lines_above_rows(browser->page) + 1 + shows_warning(browser);
    output->width = screen_width();
    browser->rows_shown = MAX(screen_height(), other_lines + 1) - other_lines;
    make_rows(browser);
    scroll_to_cursor(browser);

    g_autofree char *body = NULL, *foot = NULL;
    size_t size = 0;
    output->stream = open_memstream(&body, &size);
    write_body(browser);
    fclose(output->stream);
    output->stream = open_memstream(&foot, &size);
    write_foot(browser, quit_hint);
    fclose(output->stream);
    int cursor_line =
        page_lines_above_rows(browser->page) + (int)(browser->at.cursor - browser->at.first_shown);
    screen_show(body, browser->rows->len ? cursor_line : -1, foot);
}

/* ---- Keys ---- */

/* On the first row the cursor stays there, and so keeps the top of the list in view. */
static void move_cursor(Browser *browser, int64_t index) {
    Position *at = &browser->at;
    at->cursor = (guint)MAX(MIN(index, (int64_t)browser->rows->len - 1), 0);
    at->cursor_id = at->cursor ? row_at(browser, at->cursor)->id : 0;
}

static void go_to(Browser *browser, PageKind kind, const Function *function) {
    if (kind == browser->at.kind && function == browser->at.function)
        return;
    g_array_append_val(browser->history, browser->at);
    browser->at = (Position){kind, function, .cursor = kind == PAGE_OUTPUT ? G_MAXINT : 0};
    g_string_truncate(browser->search, 0);
}

static void go_back(Browser *browser) {
    GArray *history = browser->history;
    if (browser->search->len > 0) {
        g_string_truncate(browser->search, 0);
    } else if (history->len > 0) {
        browser->at = g_array_index(history, Position, history->len - 1);
        g_array_set_size(history, history->len - 1);
    }
}

static void open_row(Browser *browser, const Row *row) {
    if (row->function) {
        go_to(browser, PAGE_NEIGHBOURS, row->function);
    } else if (row->thread || browser->at.kind == PAGE_THREADS) {
        browser->page->thread = row->thread;
        go_to(browser, PAGE_FUNCTIONS, NULL);
    }
}

static void close_node(Browser *browser, const Row *row) {
    if (row->open) {
        folds_set(browser->page->folds, row, false);
        return;
    }
    guint parent = browser->at.cursor;
    while (parent > 0 && row_at(browser, parent)->depth >= row->depth)
        parent--;
    move_cursor(browser, parent);
}

static void press_on_row(Browser *browser, Input input) {
    const Row *row = row_at(browser, browser->at.cursor);
    bool in_tree = row && browser->at.kind == PAGE_TREE;
    if (in_tree && input == INPUT_RIGHT)
        folds_set(browser->page->folds, row, true);
    else if (in_tree && input == INPUT_LEFT)
        close_node(browser, row);
    else if (input == INPUT_LEFT)
        go_back(browser);
    else if (row)
        open_row(browser, row);
}

static bool press_movement(Browser *browser, int input) {
    int64_t cursor = browser->at.cursor, screenful = browser->rows_shown;
    switch (input) {
    case INPUT_UP:
    case 'k':
        cursor--;
        break;
    case INPUT_DOWN:
    case 'j':
        cursor++;
        break;
    case INPUT_PAGE_UP:
        cursor -= screenful;
        break;
    case INPUT_PAGE_DOWN:
        cursor += screenful;
        break;
    case INPUT_HOME:
        cursor = 0;
        break;
    case INPUT_END:
        cursor = browser->rows->len;
        break;
    default:
        return false;
    }
    move_cursor(browser, cursor);
    return true;
}

static bool press_page_key(Browser *browser, int input) {
    static const char keys[] = {[PAGE_FUNCTIONS] = 'f', [PAGE_TREE] = 'c',   [PAGE_THREADS] = 't',
                                [PAGE_STACKS] = 'w',    [PAGE_OUTPUT] = 'o', [PAGE_HELP] = '?'};
    for (PageKind kind = 0; kind < sizeof keys; kind++) {
        if (keys[kind] == input) {
            go_to(browser, kind, NULL);
            return true;
        }
    }
    return false;
}

static void type(Browser *browser, Input input) {
    GString *search = browser->search;
    browser->typing = input > 0 || input == INPUT_BACKSPACE;
    if (input == INPUT_ESCAPE)
        g_string_truncate(search, 0);
    else if (input == INPUT_BACKSPACE && search->len > 0)
        g_string_truncate(search, g_utf8_prev_char(search->str + search->len) - search->str);
    else if (input > 0 && g_unichar_isprint((gunichar)input))
        g_string_append_unichar(search, (gunichar)input);
    move_cursor(browser, 0);
}

static void press_command(Browser *browser, int input) {
    Page *page = browser->page;
    switch (input) {
    case INPUT_ENTER:
    case INPUT_LEFT:
    case INPUT_RIGHT:
        press_on_row(browser, input);
        break;
    case INPUT_ESCAPE:
    case INPUT_BACKSPACE:
        go_back(browser);
        break;
    case '/':
        g_string_truncate(browser->search, 0);
        browser->typing = true;
        break;
    case 's':
        page->sort = (page->sort + 1) % SORT_ORDERS;
        move_cursor(browser, 0);
        break;
    case 'i':
        page->since_start = !page->since_start;
        break;
    case 'a':
        page->with_idle = !page->with_idle;
        break;
    case 'p':
    case ' ':
        browser->paused = !browser->paused;
        break;
    default:
        break;
    }
}

bool browser_press(Browser *browser, Input input) {
    if (input == INPUT_HANGUP || (input == 'q' && !browser->typing))
        return false;
    if (input == INPUT_NONE)
        return true;
    if (browser->typing)
        type(browser, input);
    else if (!press_movement(browser, input) && !press_page_key(browser, input))
        press_command(browser, input);
    return true;
}
