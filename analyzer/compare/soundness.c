#include "compare/soundness.h"

#include <math.h>

#include "compare/library.h"
#include "sources/merge.h"

/* Where both sides leave processes unfinished, the head must still make this share of the calls. */
#define ENOUGH_OF_THE_CALLS 0.9

#define NO_EXIT "has no recorded exit: it crashed, was killed, called exec or is still running"

static bool check_endings(DigestSet *const sets[SIDES], const Match *total, Look look,
                          GPtrArray *warnings) {
    unsigned most[SIDES] = {0}, least[SIDES] = {G_MAXUINT, G_MAXUINT};
    bool first[SIDES] = {false};
    for (Side side = BASE; side < SIDES; side++) {
        for (guint i = 0; i < sets[side]->runs->len; i++) {
            const Digest *run = digest_set_at(sets[side], i);
            most[side] = MAX(most[side], run->unfinished);
            least[side] = MIN(least[side], run->unfinished);
            first[side] |= run->first_is_unfinished;
        }
    }
    if (!most[BASE] && !most[HEAD])
        return true;
    /* Whoever runs the commands sees their status. Other processes may be stopped on purpose. */
    bool first_failed = look.uses_rules_of_thumb && (first[BASE] || first[HEAD]);
    if (!first_failed && most[BASE] == most[HEAD] && least[BASE] == least[HEAD] &&
        series_least(total->calls[HEAD]) >=
            ENOUGH_OF_THE_CALLS * series_least(total->calls[BASE])) {
        warnings_add(warnings,
                     "On both sides a process " NO_EXIT ". That is taken to be intended.");
        return true;
    }
    Side side = most[BASE] > most[HEAD] || least[BASE] > least[HEAD] ? BASE : HEAD;
    warnings_add(warnings, "The %s did not finish, so it cannot be judged. %s " NO_EXIT ".",
                 side_name(side), first[side] ? "Its process" : "One of its processes");
    return false;
}

/* The program's own functions, by their Presence, without those that every program has. */
typedef struct {
    unsigned count[REMOVED + 1];
    double ns[REMOVED + 1];
    double calls[REMOVED + 1];
    double nameless_ns; /* of the added and removed */
    bool hides_counts;  /* one of those has no name, and a limit on its calls */
} Kinship;

static Kinship kinship_of(const Matching *matching) {
    Kinship kinship = {0};
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        Side side = match->presence == ADDED ? HEAD : BASE;
        double calls = series_median(match->calls[side]);
        double ns = series_typical(match->judged_ns[side]);
        if (match->is_helper || is_start_up_code(match->function))
            continue;
        kinship.count[match->presence]++;
        kinship.ns[match->presence] += ns;
        kinship.calls[match->presence] += calls;
        if (match->function->nameless && match->presence != IN_BOTH && !match->limits.ignore) {
            kinship.nameless_ns += ns;
            kinship.hides_counts |= calls > 0 && (isfinite(match->limits.calls_increase) ||
                                                  isfinite(match->limits.calls));
        }
    }
    return kinship;
}

static bool are_unrelated(const Kinship *kinship, const Match *total) {
    const unsigned *count = kinship->count;
    bool is_renamed = count[ADDED] == count[REMOVED] &&
                      kinship->calls[ADDED] == kinship->calls[REMOVED] &&
                      kinship->calls[ADDED] > count[ADDED];
    if (is_renamed || count[IN_BOTH] >= MAX(count[ADDED], count[REMOVED]) ||
        kinship->ns[IN_BOTH] >= kinship->ns[REMOVED])
        return false;
    if (count[ADDED])
        return count[IN_BOTH] < MIN(count[ADDED], count[REMOVED]) || kinship->ns[IN_BOTH] == 0;
    /* Functions only went. If their time went too, they were not inlined: the head stopped early.
     */
    return !count[IN_BOTH] &&
           series_typical(total->charged_ns[HEAD]) < series_typical(total->charged_ns[BASE]) / 10;
}

static bool check_kinship(const Matching *matching, GPtrArray *warnings) {
    Kinship kinship = kinship_of(matching);
    const Series *whole = matching->total->judged_ns;
    if (kinship.hides_counts ||
        kinship.nameless_ns > (series_typical(whole[BASE]) + series_typical(whole[HEAD])) / 2) {
        warnings_add(warnings,
                     "The builds are stripped, so their functions cannot be matched or judged. "
                     "Compare them before stripping, or pass --symbols DIR.");
        return false;
    }
    if (!are_unrelated(&kinship, matching->total))
        return true;
    warnings_add(warnings,
                 "The sides do not seem to be one program doing the same work, so they cannot be "
                 "judged: of their own functions, %u are in both, %u only in the base and %u only "
                 "in the head.",
                 kinship.count[IN_BOTH], kinship.count[REMOVED], kinship.count[ADDED]);
    return false;
}

void soundness_check(Conditions *conditions, DigestSet *const sets[SIDES], const Matching *matching,
                     Look look, GPtrArray *warnings) {
    if (!conditions->calls_comparable)
        return;
    if (!check_endings(sets, matching->total, look, warnings) || !check_kinship(matching, warnings))
        conditions_refuse(conditions, warnings);
}
