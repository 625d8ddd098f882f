#include "values/targets.h"

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/lock.h"
#include "base/settings.h"
#include "names/modules.h"
#include "record/frames.h"
#include "record/pause.h"
#include "store/records.h"

Table targets_by_function;
const Signature *targets_signatures[TARGETS_QUICK_IDS];
static Target *targets;
static uint32_t quick_id_count; /* those that are in use lie below it */

void targets_add(uintptr_t function, const Signature *signature, TargetKind kind) {
    Table *table = &targets_by_function;
    if (!table->rows && !table_begin(table))
        return;
    Target *target = (Target *)(uintptr_t)table_find(table, table_key(function, 0));
    if (!target && (target = arena_allocate(sizeof *target))) {
        *target = (Target){.function = function, .next = targets};
        __atomic_store_n(&targets, target, __ATOMIC_RELEASE); /* another thread may fork */
        if (table_wants_room(table))
            table_make_room(table);
        table_add(table, table_key(function, 0), (uintptr_t)target);
    }
    if (target && !target->signature)
        *target = (Target){function, signature, kind, .next = target->next};
}

Target *targets_first(void) {
    return targets;
}

void targets_forget(uintptr_t begin, uintptr_t end) {
    for (Target *target = targets; target; target = target->next)
        if (target->function >= begin && target->function < end)
            target->signature = NULL;
}

void targets_begin(void) {
    fork_wiped.has_values = settings.args.count && settings.mode != FT_MODE_SUMMARY;
    if (settings.args.count && !fork_wiped.has_values)
        RECORD_TEXT(FT_RECORD_NOTE, "Summary mode keeps no single call, so the functions of "
                                    "FTRACE_ARGS were traced without their values.");
    for (Target *target = targets; target; target = target->next)
        target->described_id = 0;
    while (quick_id_count > 0)
        targets_signatures[--quick_id_count] = NULL;
}

static void describe_value(uint32_t id, uint32_t place, const Value *value) {
    FtValueRecord record = {id, (uint16_t)place, value->type};
    RECORD(FT_RECORD_VALUE, record, value->name, value->enumerators);
}

static void describe(Thread *thread, Target *target, uint32_t id) {
    uint64_t since = pause_begin();
    lock_acquire();
    const Signature *signature = target->described_id != id ? target->signature : NULL;
    for (uint32_t i = 0; signature && i < signature->count; i++)
        describe_value(id, i, &signature->arguments[i]);
    if (signature && signature->has_result)
        describe_value(id, FT_PLACE_RESULT, &signature->result);
    if (signature && id < TARGETS_QUICK_IDS && target->kind != TARGET_CLONE) {
        targets_signatures[id] = signature;
        quick_id_count = id < quick_id_count ? quick_id_count : id + 1;
    }
    __atomic_store_n(&target->described_id, id, __ATOMIC_RELEASE); /* pairs with targets_meet() */
    lock_release();
    pause_end(thread, since);
}

static const char *symbol_at(Location location) {
    const ModuleFile *file = modules_file(location);
    return file ? elf_file_name(&file->elf, elf_file_symbol_at(&file->elf, location.offset)) : "";
}

/* The hooks of a clone name its original, and those of a library may name a PLT slot. */
static bool is_hook_of(Thread *thread, const Frame *hook, uintptr_t function) {
    uint64_t since = pause_begin();
    lock_acquire();
    const char *own = symbol_at(modules_locate(function));
    const char *named = symbol_at(modules_locate_function(hook->function, hook->site));
    size_t stem = strcspn(own, ".@");
    bool is_same = stem && stem == strcspn(named, ".@") && strncmp(own, named, stem) == 0;
    lock_release();
    pause_end(thread, since);
    return is_same;
}

bool targets_meet(Thread *thread, const Frame *frame, uint32_t id) {
    if (!targets)
        return false;
    if (frame->traits.kind == FRAME_PATCHED) {
        Target *target = targets_find(frame->function);
        if (target && fork_wiped.has_values && id &&
            __atomic_load_n(&target->described_id, __ATOMIC_ACQUIRE) != id)
            describe(thread, target, id);
        return false;
    }
    const Frame *top = frames_top(thread);
    return frame->traits.kind == FRAME_HOOKED && top->traits.kind == FRAME_PATCHED &&
           top->return_address == frame->return_address && targets_find(top->function) &&
           (top->function == frame->function || is_hook_of(thread, frame, top->function));
}
