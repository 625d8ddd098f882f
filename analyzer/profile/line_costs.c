#include "profile/line_costs.h"

#include "symbols/lines.h"

/* Finds the Function that an inlined frame stands for. Debug information leaves out the symbols of
 * some functions, and template instantiations share a place, so both are needed. A key that several
 * functions share leads to NULL. */
typedef struct {
    GHashTable *by_symbol;
    GHashTable *by_place;
} Owners;

static char *place_key(const char *file, uint32_t line) {
    return g_strdup_printf("%u %s", line, file);
}

static void add_owner(GHashTable *table, char *key, const Function *function) {
    g_hash_table_insert(table, key, g_hash_table_contains(table, key) ? NULL : (void *)function);
}

static Owners index_owners(const Profile *profile) {
    Owners owners = {g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < profile->functions->len; i++) {
        const Function *function = g_array_index(profile->functions, FunctionCost, i).function;
        add_owner(owners.by_symbol, (char *)function->symbol, function);
        if (function->line)
            add_owner(owners.by_place, place_key(function->file, function->line), function);
    }
    return owners;
}

static bool is_defined_at(const Function *function, const SourceLine *frame) {
    return function->line == frame->function_line &&
           g_str_equal(function->file, frame->function_file);
}

static const Function *find_owner(const Owners *owners, const SourceLine *frame,
                                  const Function *likely) {
    const Function *named = g_hash_table_lookup(owners->by_symbol, frame->symbol);
    if (named && (!named->line || is_defined_at(named, frame)))
        return named;
    if (likely->line && is_defined_at(likely, frame))
        return likely;
    g_autofree char *place = place_key(frame->function_file, frame->function_line);
    return g_hash_table_lookup(owners->by_place, place);
}

static int by_function_and_line(const void *left, const void *right) {
    const LineCost *a = left, *b = right;
    if (a->function != b->function)
        return a->function->index < b->function->index ? -1 : 1;
    int order = strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static LineCost cost_at(const Function *function, const SourceLine *frame) {
    bool is_known = frame && frame->line && *frame->file;
    return (LineCost){.function = function,
                      .file = is_known ? frame->file : "",
                      .line = is_known ? frame->line : 0};
}

/* A recursive function can be inlined into itself, and one sample counts once for a line. */
static void add_call(GArray *costs, size_t first_of_address, LineCost cost) {
    for (size_t i = first_of_address; i < costs->len; i++)
        if (by_function_and_line(&g_array_index(costs, LineCost, i), &cost) == 0)
            return;
    LineCost *self =
        first_of_address < costs->len ? &g_array_index(costs, LineCost, first_of_address) : NULL;
    if (self && self->function == cost.function) {
        self->inlined_samples = self->samples;
        self->inlined_ns = self->self_ns;
    }
    g_array_append_val(costs, cost);
}

/* Before a function's first hook and after its last, the open frame is still its caller's. */
static const Function *whose_code(const AddressCost *address, const GArray *lines,
                                  const Owners *owners) {
    for (size_t i = 0; address->function->kind == FUNCTION_TRACED && i < lines->len; i++) {
        const Function *owner =
            find_owner(owners, &g_array_index(lines, SourceLine, i), address->function);
        if (owner && owner->kind == FUNCTION_TRACED)
            return owner;
    }
    return address->function;
}

static void add_address(GArray *costs, const AddressCost *address, const Owners *owners) {
    const GArray *lines = lines_at(address->module, address->offset);
    const SourceLine *frames = (const SourceLine *)lines->data;
    size_t first = costs->len;
    if (!address->call) {
        LineCost cost = cost_at(whose_code(address, lines, owners), lines->len ? frames : NULL);
        cost.samples = address->samples;
        cost.self_ns = address->ns;
        g_array_append_val(costs, cost);
    }
    for (size_t i = address->call ? 0 : 1; i < lines->len; i++) {
        const Function *owner = find_owner(owners, &frames[i], address->function);
        LineCost cost = cost_at(owner, &frames[i]);
        cost.call_samples = address->samples;
        cost.call_ns = address->ns;
        if (owner && cost.line)
            add_call(costs, first, cost);
    }
}

static void sum_equal_lines(GArray *costs) {
    g_array_sort(costs, by_function_and_line);
    LineCost *all = (LineCost *)costs->data;
    size_t count = 0;
    for (size_t i = 0; i < costs->len; i++) {
        if (count == 0 || by_function_and_line(&all[count - 1], &all[i]) != 0) {
            all[count++] = all[i];
            continue;
        }
        LineCost *sum = &all[count - 1];
        sum->samples += all[i].samples;
        sum->self_ns += all[i].self_ns;
        sum->inlined_samples += all[i].inlined_samples;
        sum->inlined_ns += all[i].inlined_ns;
        sum->call_samples += all[i].call_samples;
        sum->call_ns += all[i].call_ns;
    }
    g_array_set_size(costs, count);
}

GArray *profile_line_costs(const Profile *profile, Symbols *symbols) {
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(LineCost));
    if (profile->addresses->len == 0)
        return costs;
    symbols_locate_functions(symbols);
    Owners owners = index_owners(profile);
    for (size_t i = 0; i < profile->addresses->len; i++)
        add_address(costs, &g_array_index(profile->addresses, AddressCost, i), &owners);
    g_hash_table_unref(owners.by_symbol);
    g_hash_table_unref(owners.by_place);
    sum_equal_lines(costs);
    return costs;
}

bool line_cost_is_own(const LineCost *cost) {
    return g_str_equal(cost->file, cost->function->file) && cost->line >= cost->function->line &&
           cost->line && (cost->call_samples || cost->samples > cost->inlined_samples);
}
