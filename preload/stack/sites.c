#include "stack/sites.h"

#include "base/settings.h"
#include "names/modules.h"
#include "record/tree.h"
#include "stack/stack.h"
#include "store/records.h"

/* What is known of a function: its id, and above that what the filters say of its name. */
#define FUNCTION_EXCLUDED (UINT64_C(1) << 32)
#define FUNCTION_FOCUSED (UINT64_C(1) << 33)

/* A scope is all that the filters need to know of a frame's ancestors. */
enum { SCOPE_IN_FOCUS = 1, SCOPE_LEVEL = 2 };
#define VALUE_PRESENT (UINT64_C(1) << 63)

/* Keeps the kinds of keys in one table apart. No node has such an address. */
enum { KEY_LABEL = 1, KEY_FUNCTION = 2, KEY_ADDRESS = 3 };

SiteCache site_cache;
Table sites_facts;

static uint32_t last_function, last_address;
static volatile int unloading;
static volatile bool stale;

/* The salt itself says whether recording is paused, so that an answer always fits its key. */
enum { SALT_ODD = 1, SALT_PAUSED = 2 };

static uint64_t current_salt(void) {
    return __atomic_load_n(&site_cache.salt, __ATOMIC_RELAXED);
}

/* Going back to an old salt brings back what was known under it. */
static void update_salt(bool paused) {
    uint64_t salt = table_tag(modules_unloads + 1, paused) & ~(uint64_t)SALT_PAUSED;
    __atomic_store_n(&site_cache.salt, salt | SALT_ODD | (paused ? SALT_PAUSED : 0),
                     __ATOMIC_RELAXED);
}

bool sites_begin(void) {
    last_function = last_address = 0;
    unloading = 0;
    sites_facts = site_cache.table = NULL;
    update_salt(sites_paused());
    return table_renew(&sites_facts, false) && table_renew(&site_cache.table, false);
}

void sites_remember(Thread *thread, Table *table, uint64_t tag, uint64_t value) {
    static bool exhausted;
    if (table_is_full(*table) && !exhausted) {
        uint64_t since = thread_pause();
        lock_acquire();
        bool forget = table != &sites_facts && stale;
        exhausted = !table_renew(table, forget);
        stale &= !forget;
        lock_release();
        thread_resume(thread, since);
    }
    if (!table_is_full(*table))
        table_add(*table, tag, value);
}

static uint64_t filter_verdicts(const char *name) {
    return (patterns_match(&settings.exclude, name) ? FUNCTION_EXCLUDED : 0) |
           (patterns_match(&settings.focus, name) ? FUNCTION_FOCUSED : 0);
}

/* Gives a function or an address its id, the same one however often its module is reloaded. */
static uint64_t define(Thread *thread, int kind, uintptr_t address, uintptr_t site) {
    uint64_t since = thread_pause();
    lock_acquire();
    bool function = kind == KEY_FUNCTION;
    Location location = function ? modules_locate_function(address, site) : modules_locate(address);
    uint64_t tag = table_tag(table_tag(kind, location.module_id), location.offset);
    uint64_t facts = table_find(sites_facts, tag);
    uint32_t *last_id = function ? &last_function : &last_address;
    if (!facts && *last_id < FT_OPERAND_MASK) {
        const char *name = modules_name(location);
        FtAddressRecord record = {++*last_id, location.module_id, location.offset};
        RECORD(function ? FT_RECORD_FUNCTION : FT_RECORD_ADDRESS, record, NULL);
        facts = record.id | (function ? filter_verdicts(name) : 0);
        sites_remember(thread, &sites_facts, tag, facts);
    }
    lock_release();
    thread_resume(thread, since);
    return facts;
}

static uint64_t look_up(Thread *thread, int kind, uintptr_t address, uintptr_t site) {
    uint64_t tag = table_tag(table_tag(kind, modules_unloads), address);
    uint64_t facts = table_find(site_cache.table, tag);
    if (!facts && (facts = define(thread, kind, address, site)) && !unloading)
        sites_remember(thread, &site_cache.table, tag, facts);
    return facts;
}

uint32_t sites_address(Thread *thread, uintptr_t address) {
    return (uint32_t)look_up(thread, KEY_ADDRESS, address, 0);
}

const Label *sites_label(Thread *thread, const char *name) {
    uint64_t tag = table_tag(KEY_LABEL, text_hash(name));
    Label *label = (Label *)(uintptr_t)table_find(sites_facts, tag);
    if (label)
        return label;
    uint64_t since = thread_pause();
    lock_acquire();
    label = (Label *)(uintptr_t)table_find(sites_facts, tag);
    if (!label && last_function < FT_OPERAND_MASK &&
        (label = arena_allocate(sizeof *label + strlen(name) + 1))) {
        FtAddressRecord record = {.id = ++last_function};
        RECORD(FT_RECORD_LABEL, record, name);
        label->facts = record.id | filter_verdicts(name);
        memcpy(label->name, name, strlen(name) + 1);
        sites_remember(thread, &sites_facts, tag, (uintptr_t)label);
    }
    lock_release();
    thread_resume(thread, since);
    return label;
}

static uint64_t facts_of(Thread *thread, const Frame *frame) {
    if (!(frame->site & FRAME_REGION))
        return look_up(thread, KEY_FUNCTION, frame->function, frame_site(frame));
    const Label *label = sites_label(thread, (const char *)frame->function);
    return label ? label->facts : 0;
}

uint64_t sites_bottom_value(const Thread *thread) {
    return in_summary_mode() ? (uintptr_t)thread->tree.root : VALUE_PRESENT;
}

/* Whether the filters keep a call; moves `scope` from its caller's to its own. */
static bool is_kept(uint64_t facts, uint32_t *scope) {
    bool in_focus =
        !settings.focus.count || (facts & FUNCTION_FOCUSED) || (*scope & SCOPE_IN_FOCUS);
    bool too_deep = settings.max_depth && *scope / SCOPE_LEVEL >= settings.max_depth;
    if (!facts || !in_focus || too_deep || (facts & FUNCTION_EXCLUDED))
        return false;
    *scope |= settings.focus.count ? SCOPE_IN_FOCUS : 0;
    *scope += settings.max_depth ? SCOPE_LEVEL : 0;
    return true;
}

/* False if the call is lost: that answer must not be remembered, or the next would go uncounted. */
static bool decide(Thread *thread, uint64_t caller, uint64_t facts, uint64_t *value) {
    bool summary = in_summary_mode();
    uint32_t scope =
        summary ? value_node(caller)->scope : (uint32_t)((caller & ~VALUE_PRESENT) >> 32);
    uint32_t function = is_kept(facts, &scope) ? value_function(facts) : 0;
    if (!summary) {
        *value = VALUE_PRESENT | (uint64_t)scope << 32 | function;
        return true;
    }
    FtNode *node = function ? tree_child(thread, value_node(caller), function, scope) : NULL;
    *value = node ? (uintptr_t)node | VALUE_COUNTED : (uintptr_t)value_node(caller);
    if (function && !node)
        file_count_lost(2);
    return node || !function;
}

static uint64_t tag_of(const Thread *thread, uint64_t salt, const Frame *frame) {
    return sites_tag(fork_wiped.variant, salt, stack_top(thread), frame);
}

bool sites_recall(const Thread *thread, Frame *frame) {
    frame->value = table_find(site_cache.table, tag_of(thread, current_salt(), frame));
    return frame->value != 0;
}

/* Before the first call is left out. Logging the pause makes a hook that this has interrupted start
 * again, in the new variant. */
static void begin_filtering(Thread *thread) {
    uint64_t since = thread_pause();
    if (logs_every_call(fork_wiped.variant)) /* unless a handler has forked meanwhile */
        fork_wiped.variant = VARIANT_FILTERED;
    thread_resume(thread, since);
}

void sites_resolve(Thread *thread, Frame *frame, bool remember) {
    uint64_t salt = current_salt();
    frame->value = thread->probe_value;
    if (!frame->value) {
        uint64_t facts = facts_of(thread, frame) | (salt & SALT_PAUSED ? FUNCTION_EXCLUDED : 0);
        remember &= decide(thread, stack_top(thread)->value, facts, &frame->value);
    }
    if (logs_every_call(fork_wiped.variant) && !value_function(frame->value))
        begin_filtering(thread);
    if (remember && !unloading && salt == current_salt())
        sites_remember(thread, &site_cache.table, tag_of(thread, salt, frame), frame->value);
}

void sites_unloading(int change) {
    section_begin();
    lock_acquire();
    unloading += change;
    modules_unloads++;
    stale = true;
    update_salt(sites_paused());
    lock_release();
    section_end();
}

void sites_pause(bool paused) {
    section_begin();
    lock_acquire();
    update_salt(paused);
    lock_release();
    section_end();
}

bool sites_paused(void) {
    return current_salt() & SALT_PAUSED;
}
