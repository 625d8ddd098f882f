/* What each page of --top lists. */
#ifndef OUTPUT_TOP_ROWS_H
#define OUTPUT_TOP_ROWS_H

#include "output/text.h"
#include "output/top/monitor.h"

typedef enum {
    PAGE_FUNCTIONS,
    PAGE_NEIGHBOURS, /* the callers and callees of one function */
    PAGE_TREE,
    PAGE_THREADS,
    PAGE_STACKS,
    PAGE_OUTPUT,
    PAGE_HELP,
} PageKind;

typedef enum { SORT_SELF, SORT_TOTAL, SORT_CALLS, SORT_NAME, SORT_ORDERS } SortOrder;

/* Which nodes of the tree are open. It knows them by their paths, which outlast any one profile. */
typedef struct Folds Folds;

/* All that decides what is shown. */
typedef struct {
    Monitor *monitor;
    const Output *output;
    const char *state;          /* of the program: "running", "exited with status 0" */
    bool live;                  /* more may yet be written */
    const char *program_output; /* the file that catches it, or NULL */
    PageKind kind;
    const Function *function; /* of PAGE_NEIGHBOURS */
    WatchedThread *thread;    /* NULL for all */
    bool since_start;
    bool with_idle; /* threads */
    SortOrder sort;
    const char *search; /* "" for none */
    Folds *folds;
} Page;

typedef struct {
    char *text; /* a line of its own, or the label of a thread; NULL for a function */
    Style style;
    bool has_costs;
    uintptr_t id; /* the same for this row after a refresh; 0 if it has no such identity */
    const Function *function;
    WatchedThread *thread;
    uint64_t calls;
    int64_t self_ns;
    int64_t total_ns;
    uint32_t depth; /* in the tree, like the next two */
    bool has_children;
    bool open;
} Row;

/* An array of Rows, which point into the monitor until its next publication. */
GArray *rows_of_page(const Page *page);

const Profile *page_profile(const Page *page);
uint64_t page_idle_threads(const Page *page); /* how many its profile leaves out */

Folds *folds_new(void);
void folds_free(Folds *folds);
void folds_set(Folds *folds, const Row *row, bool open);

/* ---- For the files that make rows ---- */

void rows_add_tree(GArray *rows, const Page *page);
void rows_add_stacks(GArray *rows, const Page *page);
void rows_add_output(GArray *rows, const Page *page);
void rows_add_help(GArray *rows, const Page *page);

/* Returns the new row, which moves when another is added. */
Row *rows_add_text(GArray *rows, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

bool search_finds_text(const Page *page, const char *text);
bool search_finds_function(const Page *page, const Function *function);

#endif
