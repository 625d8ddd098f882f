/* All that is found out about a module's code before anything is decided. */
#ifndef PRELOAD_PATCH_SURVEY_H
#define PRELOAD_PATCH_SURVEY_H

#include "patch/plan.h"

enum {
    FACT_NO_ENTRY = 1 << 0,
    FACT_CONVENTION = 1 << 1,
    FACT_UNDECODABLE = 1 << 2,
    FACT_READS_RETURN = 1 << 3,
    FACT_USES_RED_ZONE = 1 << 4,
    FACT_MAY_BE_PART = 1 << 5,  /* unless something calls it, or takes its address */
    FACT_FOREIGN_LOOP = 1 << 6, /* a loop to its start that is not among `loops` */
};

typedef struct {
    uintptr_t start, end;
    uintptr_t next;                 /* where the next function starts, or its segment ends */
    uintptr_t padding, padding_end; /* what is still free of the padding after it */
    uint32_t unwind_index;
    uint16_t facts;
    uint8_t skipped;
    uint8_t after_syscall; /* the offset of a ret that follows one, or 0 */
} Function;

/* A direct branch back to the first instruction of its function. */
typedef struct {
    uintptr_t end;
    bool is_short;
} Loop;

/* A jump that leaves its function. */
typedef struct {
    Function *from;
    uintptr_t target;
    bool may_be_tail_call;
} Crossing;

/* What may be a table for an indirect jump. */
typedef struct {
    Function *user;
    uintptr_t address;
    bool is_absolute;
} JumpTable;

/* A bit for each byte of the image. */
typedef struct {
    uint8_t *bits;
    uintptr_t begin, size;
} Marks;

typedef struct {
    const Image *image;
    List functions, loops; /* by rising address */
    List crossings, tables;
    Marks reached;           /* by a jump, or perhaps by a pointer in the data */
    Marks named;             /* called, or its address is taken */
    uint32_t unlisted_count; /* of function symbols with no unwind entry */
    FtPatchRefusal refusal;
} Survey;

ALWAYS_INLINE void marks_set(Marks *marks, uintptr_t address) {
    uintptr_t offset = address - marks->begin;
    if (offset < marks->size)
        marks->bits[offset / 8] |= 1 << offset % 8;
}

ALWAYS_INLINE bool marks_have(const Marks *marks, uintptr_t address) {
    uintptr_t offset = address - marks->begin;
    return offset < marks->size && marks->bits[offset / 8] >> offset % 8 & 1;
}

ALWAYS_INLINE bool survey_is_target(const Survey *survey, uintptr_t address) {
    return marks_have(&survey->reached, address) || marks_have(&survey->named, address);
}

ALWAYS_INLINE bool survey_is_part(const Survey *survey, const Function *function) {
    return function->facts & FACT_NO_ENTRY ||
           (function->facts & FACT_MAY_BE_PART && !marks_have(&survey->named, function->start));
}

/* Surveys the given functions or, if that is NULL, the whole module. Sets `refusal` on failure. */
void survey_init(Survey *survey, const Image *image, const uintptr_t *functions, size_t count);
void survey_deinit(Survey *survey);

/* The rest are for the survey's own parts. */

/* The function that holds `address`, or NULL. */
Function *survey_function_at(const Survey *survey, uintptr_t address);

/* scan.c: decodes a function, and the code without unwind entries that follows it. */
void scan_function(Survey *survey, Function *function, const EhFunction *unwind);
void scan_gap(Survey *survey, Function *function);

/* pointers.c: marks what the data leads to. */
void pointers_mark_landing_pads(Survey *survey, const EhFunction *unwind);
void pointers_mark_jump_tables(Survey *survey);
void pointers_mark_data(Survey *survey);

/* A function's table of landing pads, which may be missing. */
typedef struct {
    EhCursor rest;
    uint8_t encoding;
    uintptr_t function, pad_base;
} CallSites;

typedef struct {
    uintptr_t start, size;
    uintptr_t pad; /* or 0 */
} CallSite;

CallSites pointers_call_sites(const Image *image, const EhFunction *unwind);
bool pointers_next_call_site(CallSites *sites, CallSite *site);

/* The end of the nops and int3s that start at `at`. */
uintptr_t scan_padding(uintptr_t at, uintptr_t end);

#endif
