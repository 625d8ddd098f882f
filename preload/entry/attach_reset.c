#include "entry/attach_reset.h"

#include <link.h>
#include <sys/mman.h>

#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/own_code.h"
#include "base/section.h"

#pragma GCC visibility push(hidden)
extern char lasting_start[] __asm__("__start_ftrace_lasting");
extern char lasting_end[] __asm__("__stop_ftrace_lasting");
#pragma GCC visibility pop

enum { PAGE_BYTES = 4096, MOST_RANGES = 16384, HIGHEST_ERRNO = 4095 };

typedef struct {
    uintptr_t begin, end;
} Range;

typedef struct {
    Range variables;
    Range overlaid; /* the part of them that a file is mapped over */
    long pid;       /* whose mappings these are */
    size_t count;
    Range mapped[MOST_RANGES]; /* any further ones stay for good */
    uint64_t first_values[];
} Notes;

static LASTING Notes *notes;

static bool holds(Range range, uintptr_t address) {
    return address >= range.begin && address < range.end;
}

/* ---- Mappings ---- */

static Range pages_at(long address, long size) {
    return (Range){(uintptr_t)address, (uintptr_t)address + round_up((size_t)size, PAGE_BYTES)};
}

/* A child does not inherit every mapping, and the program may have filled the gaps. */
static void notice_fork(void) {
    long pid = SYSTEM_CALL(getpid);
    if (pid != notes->pid)
        notes->count = 0;
    notes->pid = pid;
}

static void append(Range range) {
    if (range.begin < range.end && notes->count < MOST_RANGES)
        notes->mapped[notes->count++] = range;
}

static void note_unmapped(Range gone) {
    for (size_t i = notes->count; i-- > 0;) {
        Range range = notes->mapped[i];
        if (range.end <= gone.begin || range.begin >= gone.end)
            continue;
        notes->mapped[i] = notes->mapped[--notes->count];
        append((Range){range.begin, gone.begin});
        append((Range){gone.end, range.end});
    }
}

static void note_mapped(Range range) {
    note_unmapped(range);
    if (holds(notes->variables, range.begin))
        notes->overlaid = range;
    else
        append(range);
}

static long map_and_note(long number, long a, long b, long c, long d, long e, long f) {
    section_begin();
    lock_acquire();
    notice_fork();
    long result = system_call_now(number, a, b, c, d, e, f);
    if (result >= 0 || result < -HIGHEST_ERRNO) {
        if (number == SYS_munmap || (number == SYS_mremap && !(d & MREMAP_DONTUNMAP)))
            note_unmapped(pages_at(a, b));
        if (number != SYS_munmap)
            note_mapped(pages_at(result, number == SYS_mmap ? b : c));
    }
    lock_release();
    section_end();
    return result;
}

static void unmap_all(void) {
    notice_fork();
    for (const Range *range = notes->mapped; range < notes->mapped + notes->count; range++)
        system_call_now(SYS_munmap, (long)range->begin, (long)(range->end - range->begin), 0, 0, 0,
                        0);
    notes->count = 0;
    Range overlaid = notes->overlaid;
    if (overlaid.begin)
        system_call_now(SYS_mmap, (long)overlaid.begin, (long)(overlaid.end - overlaid.begin),
                        PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

/* ---- Variables ---- */

static Range find_variables(void) {
    const ElfW(Ehdr) *file = (const void *)own_code_start;
    const ElfW(Phdr) *first = (const void *)(own_code_start + file->e_phoff);
    Range variables = {0};
    for (const ElfW(Phdr) *header = first; header < first + file->e_phnum; header++) {
        uintptr_t begin = (uintptr_t)file + header->p_vaddr, end = begin + header->p_memsz;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_W)) {
            variables.begin = variables.begin ? variables.begin : begin;
            variables.end = end;
        }
    }
    /* What is read-only among them never differs from its copy, and so is never written. */
    return (Range){variables.begin & -sizeof(uint64_t), round_up(variables.end, sizeof(uint64_t))};
}

/* Only words that differ are written: pages stay untouched, and a passing thread sees no change. */
static void copy_variables(volatile uint64_t *to, const volatile uint64_t *from) {
    const Range lasting = {(uintptr_t)lasting_start & -sizeof *to, (uintptr_t)lasting_end};
    for (uintptr_t at = notes->variables.begin; at < notes->variables.end;
         at += sizeof *to, to++, from++)
        if (*to != *from && !holds(lasting, at) && at != (uintptr_t)&fork_wiped.lock)
            *to = *from;
}

bool reset_prepare(void) {
    Range variables = find_variables();
    notes = system_allocate(sizeof *notes + (variables.end - variables.begin));
    if (!notes)
        return false;
    notes->variables = variables;
    system_mapper = map_and_note;
    copy_variables(notes->first_values, (const uint64_t *)variables.begin);
    return true;
}

void reset_now(void) {
    unmap_all();
    copy_variables((uint64_t *)notes->variables.begin, notes->first_values);
}
