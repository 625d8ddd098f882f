#include "record/ids.h"

#include "base/arena.h"
#include "base/lock.h"
#include "record/filters.h"
#include "record/libcalls.h"
#include "record/pause.h"
#include "store/records.h"

typedef enum { ID_HOOKED, ID_PATCHED, ID_ADDRESS, ID_LABEL } IdKind;

/* A program may put a number in the name of each region. */
enum { MOST_LABELS = 100000 };
#define OTHER_LABELS "[other regions and marks]"

/* The first holds while modules are known; the second, until one is unloaded. */
static Table by_definition, by_address;
static Table labels; /* only once there is one */
static uint32_t last_function, last_address;
static uint32_t forks; /* a look-up that a forking handler has interrupted may yet add its id */
static volatile uint32_t label_count;

bool ids_begin(void) {
    last_function = last_address = label_count = 0;
    forks++;
    return table_begin(&by_definition) && table_begin(&by_address);
}

void ids_forget_addresses(void) {
    by_address.is_stale = true;
}

static TableKey key_of(IdKind kind, uint32_t among, uint64_t which) {
    return table_key((uint64_t)kind << 32 | among, which);
}

static Facts facts_of(uint32_t id, Matches matches) {
    Facts facts = {.bits = id};
    facts.is_excluded = matches.is_excluded;
    facts.is_focused = matches.is_focused;
    facts.starts_recording = matches.starts_recording;
    facts.is_timed = matches.is_timed;
    return facts;
}

/* A function that is defined a second time only has two ids. */
static void note_forgotten_modules(void) {
    static uint32_t noted;
    by_definition.is_stale |= noted != modules_forgotten;
    noted = modules_forgotten;
}

/* Gives a function or an address its id, the same one however often its module is reloaded. */
static Facts define(Thread *thread, IdKind kind, uintptr_t address, uintptr_t site) {
    uint64_t since = pause_begin();
    lock_acquire();
    bool function = kind != ID_ADDRESS;
    Location location =
        kind == ID_HOOKED ? modules_locate_function(address, site) : modules_locate(address);
    TableKey key = key_of(kind, location.module_id, location.offset);
    Facts facts = {.bits = table_find(&by_definition, key)};
    uint32_t *last_id = function ? &last_function : &last_address;
    if (!facts.id && *last_id < FT_OPERAND_MASK) {
        modules_record_names(location);
        FtAddressRecord record = {++*last_id, location.module_id, location.offset};
        RECORD(function ? FT_RECORD_FUNCTION : FT_RECORD_ADDRESS, record, NULL);
        FtEntryRecord entry = {record.id, FT_ENTRY_PATCHED};
        if (kind == ID_PATCHED)
            RECORD(FT_RECORD_ENTRY, entry, NULL);
        const char *called =
            kind == ID_PATCHED ? libcalls_describe_function(record.id, address, location) : NULL;
        facts = facts_of(record.id, called     ? filters_match_called(location, called)
                                    : function ? filters_match_function(location)
                                               : (Matches){0});
        note_forgotten_modules();
        pause_add_to_table(thread, &by_definition, key, facts.bits);
    }
    lock_release();
    pause_end(thread, since);
    return facts;
}

static Facts look_up(Thread *thread, IdKind kind, uintptr_t address, uintptr_t site) {
    TableKey key = key_of(kind, modules_unloads + forks, address);
    Facts facts = {.bits = table_find(&by_address, key)};
    if (!facts.id && (facts = define(thread, kind, address, site)).id && !modules_unloading)
        pause_add_to_table(thread, &by_address, key, facts.bits);
    return facts;
}

Facts ids_of_function(Thread *thread, const Frame *frame) {
    IdKind kind = frame->traits.kind == FRAME_PATCHED ? ID_PATCHED : ID_HOOKED;
    return look_up(thread, kind, frame->function, frame->site);
}

uint32_t ids_of_address(Thread *thread, uintptr_t address) {
    return look_up(thread, ID_ADDRESS, address, 0).id;
}

/* Leaves in `key` where the label is, or where it belongs. Names with one hash take turns. */
static Label *find_label(const char *name, TableKey *key) {
    uint64_t hash = text_hash(name);
    for (uint32_t turn = 0;; turn++) {
        *key = key_of(ID_LABEL, turn, hash);
        Label *label = label_count ? (Label *)(uintptr_t)table_find(&labels, *key) : NULL;
        if (!label || strcmp(label->name, name) == 0)
            return label;
    }
}

const Label *ids_label(Thread *thread, const char *name) {
    TableKey key;
    Label *label = find_label(name, &key);
    if (label)
        return label;
    if (label_count >= MOST_LABELS && strcmp(name, OTHER_LABELS) != 0)
        return ids_label(thread, OTHER_LABELS);
    uint64_t since = pause_begin();
    lock_acquire();
    if (!(label = find_label(name, &key)) && last_function < FT_OPERAND_MASK &&
        (label_count || table_begin(&labels)) &&
        (label = arena_allocate(sizeof *label + strlen(name) + 1))) {
        FtAddressRecord record = {.id = ++last_function};
        RECORD(FT_RECORD_LABEL, record, name);
        label->facts = facts_of(record.id, filters_match_label(name)).bits;
        memcpy(label->name, name, strlen(name) + 1);
        pause_add_to_table(thread, &labels, key, (uintptr_t)label);
        if (__atomic_add_fetch(&label_count, 1, __ATOMIC_RELEASE) > MOST_LABELS)
            RECORD_NOTE_ONCE("Regions and marks had over 100,000 names; the later ones are "
                             "all " OTHER_LABELS ".");
    }
    lock_release();
    pause_end(thread, since);
    return label;
}
