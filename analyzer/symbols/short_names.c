/* Functions with one qualified name are rivals. Their lists of template arguments and parameters
 * are compared side by side, outer lists before inner ones. The first list in which they differ is
 * shown and splits them into smaller sets of rivals, which go on from there. */
#include "symbols/short_names.h"

#include "symbols/cxx_name.h"
#include "symbols/function.h"
#include "symbols/names.h"
#include "symbols/rust_name.h"

enum {
    MAX_DETAIL = 44,          /* bytes that a short name may add to the qualified name */
    MAX_NUMBERED_DETAIL = 16, /* the same, when it needs a number all the same */
    MAX_COMPARISONS = 32,     /* for one function; a number is better than what lies deeper */
};

typedef struct List List;

/* A function's name, or an item in one of its lists. */
typedef struct {
    CxxName *parsed;
    List *lists; /* one for each of parsed->lists */
} Term;

struct List {
    const CxxList *text;
    Span unread;
    GPtrArray *items; /* the Terms read so far, or NULL */
    bool visible;
    size_t shown; /* how many of its first items */
    List *outer;  /* the list that holds this list's term, or NULL */
    size_t index_in_outer;
};

typedef struct {
    Function *function;
    Term *term;
    GQueue waiting; /* the Lists yet to compare */
    size_t item;    /* the next to compare in the first of them */
    GString *key;   /* what it is being compared by; in the end, its short name */
} Rival;

/* A set of rivals: a part of an array. */
typedef struct {
    Rival *first;
    size_t count;
} Rivals;

/* ---- Terms, which are parsed only as deep as they are looked at ---- */

static Term *term_new(CxxName *parsed, List *outer, size_t index_in_outer) {
    Term *term = g_new(Term, 1);
    *term = (Term){parsed, g_new(List, parsed->lists->len)};
    for (size_t i = 0; i < parsed->lists->len; i++) {
        const CxxList *text = &g_array_index(parsed->lists, CxxList, i);
        term->lists[i] = (List){.text = text,
                                .unread = text->contents,
                                .outer = outer,
                                .index_in_outer = index_in_outer};
    }
    return term;
}

static void term_free(void *data) {
    Term *term = data;
    for (size_t i = 0; i < term->parsed->lists->len; i++)
        g_clear_pointer(&term->lists[i].items, g_ptr_array_unref);
    cxx_name_free(term->parsed);
    g_free(term->lists);
    g_free(term);
}

static Term *list_item(List *list, size_t index) {
    if (!list->items)
        list->items = g_ptr_array_new_with_free_func(term_free);
    for (Span text; list->items->len <= index && cxx_list_take_item(&list->unread, &text);)
        g_ptr_array_add(list->items, term_new(cxx_name_of_item(text), list, list->items->len));
    return index < list->items->len ? list->items->pdata[index] : NULL;
}

/* Template arguments are shown up to the one that matters; parameters all or not at all. */
static void list_show(List *list, size_t index) {
    for (; list; index = list->index_in_outer, list = list->outer) {
        list->visible = list->text->bracket == '(' || list_item(list, 0);
        list->shown = list->text->bracket == '(' ? SIZE_MAX : MAX(list->shown, index + 1);
    }
}

static void append_term(GString *text, const Term *term);

/* What the standard library fills in by default, so that source code does not spell it either. */
static bool is_default_argument(const Term *item) {
    static const char *const defaults[] = {
        "allocator", "char_traits", "default_delete", "equal_to", "hash", "less", NULL};
    return item->parsed->lists->len == 1 && g_strv_contains(defaults, item->parsed->outline->str);
}

static bool omits_arguments(List *list, size_t shown) {
    while (list_item(list, shown) && is_default_argument(list_item(list, shown)))
        shown++;
    return list_item(list, shown) != NULL;
}

static void append_list(GString *text, List *list, size_t count) {
    if (list->text->bracket == '<' && g_str_has_suffix(text->str, "<"))
        g_string_append_c(text, ' ');
    g_string_append_c(text, list->text->bracket);
    for (size_t i = 0; i < count && list_item(list, i); i++) {
        if (i > 0)
            g_string_append(text, ", ");
        append_term(text, list_item(list, i));
    }
    if (list->text->bracket == '<' && omits_arguments(list, count))
        g_string_append(text, OMITTED_ARGUMENTS);
    g_string_append_c(text, list->text->bracket == '<' ? '>' : ')');
    Span qualifiers = list->text->qualifiers;
    g_string_append_len(text, qualifiers.start, qualifiers.end - qualifiers.start);
}

static void append_term(GString *text, const Term *term) {
    const char *outline = term->parsed->outline->str;
    size_t written = 0;
    for (size_t i = 0; i < term->parsed->lists->len; i++) {
        List *list = &term->lists[i];
        if (!list->visible)
            continue;
        g_string_append_len(text, outline + written, (gssize)(list->text->position - written));
        written = list->text->position;
        append_list(text, list, list->shown);
    }
    g_string_append(text, outline + written);
}

/* ---- Telling rivals apart ---- */

static int by_key(const void *left, const void *right) {
    const Rival *a = left, *b = right;
    return strcmp(a->key->str, b->key->str);
}

/* Moves the leading rivals that have one key out of a sorted set. */
static Rivals take_equals(Rivals *rest) {
    Rivals equals = {rest->first, 1};
    while (equals.count < rest->count && by_key(equals.first, &equals.first[equals.count]) == 0)
        equals.count++;
    *rest = (Rivals){rest->first + equals.count, rest->count - equals.count};
    return equals;
}

static void queue_lists(Rival *rival, const Term *term) {
    for (size_t i = 0; term && i < term->parsed->lists->len; i++)
        g_queue_push_tail(&rival->waiting, &term->lists[i]);
}

static bool same_text(Span a, Span b) {
    return a.end - a.start == b.end - b.start && memcmp(a.start, b.start, a.end - a.start) == 0;
}

static bool next_lists_are_equal(Rivals rivals) {
    const List *model = g_queue_peek_head(&rivals.first->waiting);
    for (size_t i = 0; i < rivals.count; i++) {
        const List *list = g_queue_peek_head(&rivals.first[i].waiting);
        if (!list || !same_text(list->text->contents, model->text->contents) ||
            !same_text(list->text->qualifiers, model->text->qualifiers))
            return false;
    }
    return true;
}

static void next_list(Rival *rival) {
    g_queue_pop_head(&rival->waiting);
    rival->item = 0;
}

/* The key is the outline of the next template argument, or of all the parameters. */
static void set_key(Rival *rival) {
    List *list = g_queue_peek_head(&rival->waiting);
    g_string_truncate(rival->key, 0);
    if (list && list->text->bracket == '(')
        append_list(rival->key, list, SIZE_MAX);
    else if (list && list_item(list, rival->item))
        append_term(rival->key, list_item(list, rival->item));
}

static void advance(Rival *rival, bool show) {
    List *list = g_queue_peek_head(&rival->waiting);
    if (!list)
        return;
    if (show)
        list_show(list, rival->item);
    if (list->text->bracket == '<' && list_item(list, rival->item)) {
        queue_lists(rival, list_item(list, rival->item++));
        return;
    }
    for (size_t i = 0; list->text->bracket == '(' && list_item(list, i); i++)
        queue_lists(rival, list_item(list, i));
    next_list(rival);
}

static void show_differences(Rivals rivals, int comparisons) {
    if (rivals.count < 2 || comparisons == MAX_COMPARISONS)
        return;
    while (next_lists_are_equal(rivals))
        for (size_t i = 0; i < rivals.count; i++)
            next_list(&rivals.first[i]);

    bool exhausted = true;
    for (size_t i = 0; i < rivals.count; i++) {
        exhausted &= g_queue_is_empty(&rivals.first[i].waiting);
        set_key(&rivals.first[i]);
    }
    if (exhausted)
        return;
    qsort(rivals.first, rivals.count, sizeof(Rival), by_key);
    bool differ = by_key(rivals.first, &rivals.first[rivals.count - 1]) != 0;
    for (size_t i = 0; i < rivals.count; i++)
        advance(&rivals.first[i], differ);
    while (rivals.count > 0)
        show_differences(take_equals(&rivals), comparisons + 1);
}

/* Hides the last and innermost item. False if none is shown. */
static bool hide_one_item(const Term *term) {
    for (size_t i = term->parsed->lists->len; i-- > 0;) {
        List *list = &term->lists[i];
        if (!list->visible)
            continue;
        size_t count = MIN(list->shown, list->items ? list->items->len : 0);
        for (size_t item = count; item-- > 0;)
            if (hide_one_item(list_item(list, item)))
                return true;
        list->visible = list->text->bracket == '<' && count > 1;
        list->shown = count - 1;
        return true;
    }
    return false;
}

static void write_name(Rival *rival, size_t max_detail) {
    g_string_assign(rival->key, rival->function->name);
    if (!rival->term)
        return;
    do {
        g_string_truncate(rival->key, 0);
        append_term(rival->key, rival->term);
    } while (rival->key->len > rival->term->parsed->outline->len + max_detail &&
             hide_one_item(rival->term));
}

/* ---- What the lists cannot tell apart ---- */

static int by_identity(const void *left, const void *right) {
    const Function *a = ((const Rival *)left)->function, *b = ((const Rival *)right)->function;
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->unit, b->unit);
    return order ? order : strcmp(a->symbol, b->symbol);
}

static void settle_tie(Rivals tied, size_t *last_number) {
    qsort(tied.first, tied.count, sizeof(Rival), by_identity);
    size_t longest = 0;
    for (size_t i = 0; i < tied.count; i++) {
        g_string_assign(tied.first[i].key, tied.first[i].function->name);
        longest = MAX(longest, tied.first[i].key->len);
    }
    bool full_names_fit = longest <= strlen(tied.first->function->qualified_name) + MAX_DETAIL;

    for (Rivals rest = tied; rest.count > 0;) {
        Rivals twins = take_equals(&rest);
        bool needs_number = twins.count < tied.count && !full_names_fit;
        *last_number += needs_number;
        for (Rival *rival = twins.first; rival < twins.first + twins.count; rival++) {
            if (needs_number) {
                write_name(rival, MAX_NUMBERED_DETAIL);
                g_string_append_printf(rival->key, " #%zu", *last_number);
            } else if (twins.count == tied.count) {
                write_name(rival, MAX_DETAIL);
            }
        }
    }
}

static void name_rivals(const GPtrArray *functions, GStringChunk *strings) {
    g_autofree Rival *all = g_new0(Rival, functions->len);
    Rivals rivals = {all, functions->len};
    for (size_t i = 0; i < rivals.count; i++) {
        Function *function = functions->pdata[i];
        bool is_cxx = !g_str_equal(function->name, function->qualified_name) &&
                      !rust_is_symbol(function->symbol, symbol_plain_length(function->symbol));
        all[i].function = function;
        all[i].key = g_string_new("");
        all[i].term = is_cxx ? term_new(cxx_name_of_function(function->name), NULL, 0) : NULL;
        queue_lists(&all[i], all[i].term);
    }
    show_differences(rivals, 0);
    for (size_t i = 0; i < rivals.count; i++)
        write_name(&all[i], MAX_DETAIL);

    size_t last_number = 0;
    qsort(all, rivals.count, sizeof(Rival), by_key);
    for (Rivals rest = rivals; rest.count > 0;) {
        Rivals tied = take_equals(&rest);
        if (tied.count > 1)
            settle_tie(tied, &last_number);
    }
    for (size_t i = 0; i < rivals.count; i++) {
        all[i].function->short_name = g_string_chunk_insert_const(strings, all[i].key->str);
        g_string_free(all[i].key, TRUE);
        g_queue_clear(&all[i].waiting);
        g_clear_pointer(&all[i].term, term_free);
    }
}

void short_names_assign(GPtrArray *functions, GStringChunk *strings) {
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < functions->len; i++) {
        Function *function = functions->pdata[i];
        function->short_name = function->qualified_name;
        GPtrArray *group = g_hash_table_lookup(groups, function->qualified_name);
        if (!group) {
            group = g_ptr_array_sized_new(1);
            g_hash_table_insert(groups, (void *)function->qualified_name, group);
        }
        g_ptr_array_add(group, function);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (GPtrArray *group; g_hash_table_iter_next(&iterator, NULL, (void **)&group);)
        if (group->len > 1)
            name_rivals(group, strings);
}
