#include "compare/numbered.h"

#include <math.h>

/* Each branch ends where a number starts. In turn: g++ ({lambda()#2}, {unnamed type#1}), clang
 * ($_3, 'lambda1', 'unnamed2'), g++'s ._anon_4, OpenMP, blocks, Java and Go. */
#define NUMBER_PATTERN                                                                             \
    "(?:#|\\$_|'lambda|'unnamed|\\._anon_|\\._|\\._omp_fn\\.|omp_outlined[._]+|_block_invoke_|"    \
    "lambda\\$\\w+\\$|\\$Lambda\\$|\\.func)\\K\\d+"

/* A family with more pairs than this keeps its numbers. */
enum { MOST_CANDIDATES = 1 << 20 };

/* Times below this say little about which function is which. */
#define VAGUE_NS 100e3

/* What another number weighs against a difference in the logarithms of calls and time. If both
 * builds have the same numbers, most likely nothing has moved. Otherwise it only breaks ties. */
#define MOVE_AMONG_THE_SAME 0.5
#define MOVE_BY_ONE_PLACE 0.001

typedef struct Member {
    char *key;
    double calls;
    double ns;
    const struct Member *twin;
    char *new_key; /* of one that only the head has */
} Member;

/* The functions whose keys differ only in their numbers. */
typedef struct {
    GPtrArray *members[SIDES];
    bool is_paired;
} Family;

struct Numbered {
    GHashTable *families;
    GHashTable *members[SIDES];
};

static const GRegex *numbers(void) {
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new(NUMBER_PATTERN, G_REGEX_RAW, 0, NULL);
    return regex;
}

bool name_is_numbered(const char *name) {
    return strpbrk(name, "#$'.") && g_regex_match(numbers(), name, 0, NULL);
}

static void free_member(void *member) {
    g_free(((Member *)member)->key);
    g_free(((Member *)member)->new_key);
    g_free(member);
}

static void free_family(void *family) {
    for (Side side = BASE; side < SIDES; side++)
        g_ptr_array_unref(((Family *)family)->members[side]);
    g_free(family);
}

Numbered *numbered_new(void) {
    Numbered *numbered = g_new(Numbered, 1);
    numbered->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_family);
    for (Side side = BASE; side < SIDES; side++)
        numbered->members[side] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_member);
    return numbered;
}

void numbered_free(Numbered *numbered) {
    g_hash_table_unref(numbered->families);
    for (Side side = BASE; side < SIDES; side++)
        g_hash_table_unref(numbered->members[side]);
    g_free(numbered);
}

static Family *family_of(Numbered *numbered, const char *key) {
    g_autofree char *plain = g_regex_replace_literal(numbers(), key, -1, 0, "", 0, NULL);
    Family *family = g_hash_table_lookup(numbered->families, plain ? plain : key);
    if (!family) {
        family =
            g_memdup2(&(Family){.members = {g_ptr_array_new(), g_ptr_array_new()}}, sizeof *family);
        g_hash_table_insert(numbered->families, g_strdup(plain ? plain : key), family);
    }
    return family;
}

void numbered_add(Numbered *numbered, Side side, const char *key, double calls, double ns) {
    Member *member = g_hash_table_lookup(numbered->members[side], key);
    if (!member) {
        member = g_memdup2(&(Member){.key = g_strdup(key)}, sizeof *member);
        g_hash_table_insert(numbered->members[side], member->key, member);
        g_ptr_array_add(family_of(numbered, key)->members[side], member);
    }
    member->calls += calls;
    member->ns += ns;
}

/* ---- Pairing ---- */

typedef struct {
    Member *members[SIDES];
    double distance;
} Candidate;

/* By their numbers, since all else in them is the same. */
static int compare_members(const void *left, const void *right) {
    return strverscmp((*(Member *const *)left)->key, (*(Member *const *)right)->key);
}

static int compare_candidates(const void *left, const void *right) {
    double a = ((const Candidate *)left)->distance, b = ((const Candidate *)right)->distance;
    return (a > b) - (a < b);
}

static bool has_same_numbers(const Numbered *numbered, const Family *family) {
    bool same = family->members[BASE]->len == family->members[HEAD]->len;
    for (guint i = 0; same && i < family->members[HEAD]->len; i++)
        same = g_hash_table_contains(numbered->members[BASE],
                                     ((const Member *)family->members[HEAD]->pdata[i])->key);
    return same;
}

static double distance_between(const Member *base, const Member *head) {
    return fabs(log((head->calls + 1) / (base->calls + 1))) +
           fabs(log((head->ns + VAGUE_NS) / (base->ns + VAGUE_NS)));
}

/* The most alike go together first. */
static void pair_family(const Numbered *numbered, Family *family) {
    GPtrArray *base = family->members[BASE], *head = family->members[HEAD];
    g_ptr_array_sort(base, compare_members);
    g_ptr_array_sort(head, compare_members);
    double move = has_same_numbers(numbered, family) ? MOVE_AMONG_THE_SAME : 0;
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < base->len; i++) {
        for (guint j = 0; j < head->len; j++) {
            Candidate candidate = {{base->pdata[i], head->pdata[j]},
                                   distance_between(base->pdata[i], head->pdata[j])};
            candidate.distance += i == j ? 0 : move + MOVE_BY_ONE_PLACE * fabs((double)i - j);
            g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++) {
        Member **members = g_array_index(candidates, Candidate, i).members;
        if (!members[BASE]->twin && !members[HEAD]->twin) {
            members[BASE]->twin = members[HEAD];
            members[HEAD]->twin = members[BASE];
        }
    }
    family->is_paired = true;
}

const char *numbered_base_key(Numbered *numbered, const char *head_key) {
    Family *family = family_of(numbered, head_key);
    Member *member = g_hash_table_lookup(numbered->members[HEAD], head_key);
    if ((uint64_t)family->members[BASE]->len * family->members[HEAD]->len > MOST_CANDIDATES)
        return member->key;
    if (!family->is_paired)
        pair_family(numbered, family);
    if (!member->twin && !member->new_key)
        member->new_key = g_strconcat(member->key, "\nadded", NULL);
    return member->twin ? member->twin->key : member->new_key;
}
