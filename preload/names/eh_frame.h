/* A module's unwind tables, as they lie in memory: where its functions are, and where each keeps
 * its frame. Nothing here takes a lock, allocates or reads outside the given bounds, so all of it
 * is safe in a signal handler. */
#ifndef PRELOAD_EH_FRAME_H
#define PRELOAD_EH_FRAME_H

#include "names/eh_cursor.h"

/* DWARF's numbers for the stack pointer and the frame pointer. */
#if defined(__x86_64__)
enum { EH_REGISTER_SP = 7, EH_REGISTER_FP = 6 };
#elif defined(__i386__)
enum { EH_REGISTER_SP = 4, EH_REGISTER_FP = 5 };
#else
enum { EH_REGISTER_SP = 31, EH_REGISTER_FP = 29 };
#endif

typedef struct {
    uintptr_t begin, end; /* what may be read */
    uintptr_t header, table;
    size_t count; /* of functions */
} EhFrame;

/* One FDE, with what its CIE says. */
typedef struct {
    uintptr_t start, size;
    uintptr_t lsda; /* its table of landing pads, or 0 */
    EhCursor common_program, program;
    int16_t data_factor;
    uint8_t code_factor, return_register, address_encoding;
    bool is_signal_frame;
    bool has_own_personality; /* one of its own module's, which takes no table of landing pads */
} EhFunction;

typedef enum {
    EH_CFA_UNKNOWN,
    EH_CFA_REGISTER, /* base + offset */
    EH_CFA_SAVED,    /* the word at base + offset, in a frame that has realigned the stack */
} EhCfaKind;

typedef enum {
    EH_RETURN_ELSEWHERE, /* on aarch64, nearly always */
    EH_RETURN_BELOW_CFA, /* in the word below the CFA, where an x86 call puts it */
    EH_RETURN_UNDEFINED, /* the outermost frame */
} EhReturnPlace;

enum { EH_FP_UNCHANGED = 0, EH_FP_ELSEWHERE = 1 };

/* How to find the CFA: the stack pointer as it was just before the function was called. A rule of
 * all zeros knows nothing. */
typedef union {
    struct {
        int32_t offset;
        int16_t fp_offset; /* from the CFA to the caller's frame pointer, or an EH_FP_ value */
        uint8_t base;      /* a register, by DWARF's number */
        uint8_t kind : 2;  /* EhCfaKind */
        uint8_t return_place : 2; /* EhReturnPlace */
        bool is_signal_frame : 1;
    };
    uint64_t bits;
} EhRule;

/* `header` is a .eh_frame_hdr. False if it is damaged or has no search table. */
bool eh_frame_open(EhFrame *frame, uintptr_t header, uintptr_t begin, uintptr_t end);

/* By rising address, for `index` below `count`. False if the entry is damaged. */
bool eh_frame_function(const EhFrame *frame, size_t index, EhFunction *function);

/* How many functions start at or below `pc`. */
size_t eh_frame_count_up_to(const EhFrame *frame, uintptr_t pc);

/* The function that holds `pc`: in one module's tables, or in whatever is loaded there. */
bool eh_frame_find(const EhFrame *frame, uintptr_t pc, EhFunction *function);
bool eh_frame_find_loaded(uintptr_t pc, EhFunction *function);

/* A function's rows, in order. `rule` holds from `start` up to `end`. */
typedef struct {
    uintptr_t start, end;
    EhRule rule;

    const EhFunction *function;
    EhCursor program;
    int32_t register_offset;
    uint8_t first_return_place, depth;
    EhRule remembered[4];
} EhRows;

/* The rows cover the whole function; from a damaged instruction on, the rule is unknown. */
void eh_rows_begin(EhRows *rows, const EhFunction *function);
bool eh_rows_next(EhRows *rows);

/* The rule before the instruction at `pc` runs. For a return address, pass that address less 1. */
EhRule eh_frame_rule_in(const EhFunction *function, uintptr_t pc);
EhRule eh_frame_rule(uintptr_t pc);

/* The value of the register that the rule starts from, or 0 if that is neither of these. */
static inline uintptr_t eh_rule_origin(EhRule rule, uintptr_t sp, uintptr_t fp) {
    return rule.base == EH_REGISTER_SP ? sp : rule.base == EH_REGISTER_FP ? fp : 0;
}

/* False if the rule is unknown or needs another register. May read the frame's own memory. */
static inline bool eh_rule_apply(EhRule rule, uintptr_t sp, uintptr_t fp, uintptr_t *cfa) {
    if (rule.kind == EH_CFA_UNKNOWN || (rule.base != EH_REGISTER_SP && rule.base != EH_REGISTER_FP))
        return false;
    uintptr_t address = (rule.base == EH_REGISTER_SP ? sp : fp) + (uintptr_t)(intptr_t)rule.offset;
    *cfa = rule.kind == EH_CFA_SAVED ? *(const uintptr_t *)address : address;
    return true;
}

#endif
