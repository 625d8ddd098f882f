/* The inverted tree. Each root is a function, and below it stand the chains of callers that its
 * time and its calls came through. */
#include "output/views/tree_table.h"

enum {
    /* Every path is followed to its end, so the work can be the square of the depth. */
    MOST_STEPS = 8 * 1000 * 1000,
    IMMEDIATE_ROWS = 20,
};

/* The cost of one node of the call tree, on its way up through its callers. */
typedef struct {
    uint32_t at;       /* in the call tree */
    uint32_t inverted; /* how far it has come in the inverted tree */
    uint64_t calls;
    int64_t ns;
} Climber;

/* For each node, the nearest ancestor of another function: a function that calls itself stands once
 * in a chain. */
static uint32_t *find_callers(const Profile *profile) {
    uint32_t *callers = g_new0(uint32_t, profile->nodes->len);
    for (uint32_t i = PROFILE_ROOT + 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        bool calls_itself = profile_node(profile, node->parent)->function == node->function;
        callers[i] = calls_itself ? callers[node->parent] : node->parent;
    }
    return callers;
}

/* A climber for each node of a `chosen` function, or of every function if that is NULL. Each moment
 * belongs to the innermost chosen frame, so no time is counted twice. */
static GArray *place_climbers(const Profile *profile, GHashTable *chosen) {
    GArray *climbers = g_array_new(FALSE, FALSE, sizeof(Climber));
    uint32_t *owners = g_new0(uint32_t, profile->nodes->len); /* climbers, from 1 */
    for (uint32_t i = PROFILE_ROOT + 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        owners[i] = owners[node->parent];
        if (!chosen || g_hash_table_contains(chosen, node->function)) {
            Climber climber = {.at = i, .inverted = PROFILE_ROOT, .calls = node->calls};
            g_array_append_val(climbers, climber);
            owners[i] = climbers->len;
        }
        if (owners[i])
            g_array_index(climbers, Climber, owners[i] - 1).ns += node->self_ns;
    }
    g_free(owners);
    return climbers;
}

/* Moves every climber one level on, and drops those that arrive. */
static void climb(const Profile *profile, const uint32_t *callers, GArray *climbers,
                  Profile *inverted, bool last_level) {
    guint kept = 0;
    for (guint i = 0; i < climbers->len; i++) {
        Climber climber = g_array_index(climbers, Climber, i);
        const Function *function = profile_node(profile, climber.at)->function;
        climber.inverted = profile_add_node(inverted, climber.inverted, function);
        climber.at = callers[climber.at];
        Node *node = profile_node(inverted, climber.inverted);
        node->calls += climber.calls;
        if (climber.at == PROFILE_ROOT || last_level)
            node->self_ns += climber.ns;
        else
            g_array_index(climbers, Climber, kept++) = climber;
    }
    g_array_set_size(climbers, kept);
}

static Profile *invert(Profile *profile, GHashTable *chosen, unsigned wanted_depth) {
    g_autofree uint32_t *callers = find_callers(profile);
    g_autoptr(GArray) climbers = place_climbers(profile, chosen);
    Profile *inverted = profile_new();
    size_t steps = 0;
    for (unsigned level = 1; climbers->len > 0; level++) {
        steps += climbers->len;
        bool exhausted = steps > MOST_STEPS && level > 1;
        if (exhausted && (!wanted_depth || level < wanted_depth))
            g_ptr_array_add(profile->warnings,
                            g_strdup_printf("the tree is too large to invert in full, so chains of "
                                            "callers end after %u levels. Narrow it with --callers "
                                            "FUNCTION, --focus or --fold-recursion.",
                                            level));
        climb(profile, callers, climbers, inverted, exhausted);
    }
    profile_finish(inverted);
    return inverted;
}

static bool has_competing_chains(const Profile *inverted) {
    size_t immediate = 0, further = 0;
    for (uint32_t i = 0; i < inverted->nodes->len; i++) {
        immediate += profile_node(inverted, i)->depth == 2;
        further += profile_node(inverted, i)->depth > 2;
    }
    return immediate > 1 && further > 0;
}

/* In the whole tree, the chains above the first caller could push the others off the screen. */
static void write_immediate_callers(const Report *report, const Profile *inverted) {
    const Output *output = &report->output;
    Report immediate = *report;
    immediate.output.pruning.depth = 2;
    immediate.output.pruning.limit = MIN(output_row_limit(output, IMMEDIATE_ROWS), G_MAXUINT);
    text_line(output, STYLE_BOLD, "Immediate callers");
    tree_table_write(&immediate, NULL, inverted, TREE_OF_FIRST_CALLERS);
    view_blank_line(output);
    text_line(output, STYLE_BOLD, "Chains of callers");
}

static bool write_callers(Report *report, GError **error) {
    const Output *output = &report->output;
    g_autoptr(GHashTable) chosen = NULL;
    if (report->argument && !(chosen = view_chosen_functions(report, error)))
        return false;
    g_autoptr(Profile) inverted = invert(report->profile, chosen, output->pruning.depth);

    Json *json = view_begin(report);
    if (output->format == FORMAT_TEXT && chosen && !output->pruning.depth &&
        has_competing_chains(inverted))
        write_immediate_callers(report, inverted);
    tree_table_write(report, json, inverted, TREE_OF_CALLERS);
    view_note(output,
              "Each row has the %s time and the calls of the outermost function above it that "
              "came through that caller.",
              chosen ? "total" : "self");
    view_end(report, json);
    return true;
}

const Writer callers_view = {
    .name = "callers",
    .summary = "The inverted tree: who is responsible",
    .flags = WRITER_TAKES_ARGUMENT | WRITER_SETS_IDLE_ASIDE,
    .write = write_callers,
};
