/* What one ELF file does with the hooks of -finstrument-functions. */
#ifndef CHECK_HOOKS_H
#define CHECK_HOOKS_H

#include <gelf.h>
#include <stdbool.h>

#define ENTER_HOOK "__cyg_profile_func_enter"
#define INSTRUMENT_FLAG "-finstrument-functions"

typedef enum {
    HOOKS_ABSENT,
    HOOKS_EMPTY,  /* glibc's, or others that only return */
    HOOKS_OWN,    /* another profiler's, or the program's */
    HOOKS_FTRACE, /* libftrace.a is linked in, or this is libftrace.so */
} HookDefinition;

typedef struct {
    bool imports;        /* its code calls hooks that the loader or the linker is to choose */
    bool calls_directly; /* its code calls its own definition */
    HookDefinition definition;
    bool exports;
    bool uses_api;   /* of ftrace.h */
    bool uses_gprof; /* compiled with -pg */
    bool uses_dlopen;
    bool uses_asan;
    bool sets_asan_options; /* exports __asan_default_options */
    bool has_symbol_table;
} Hooks;

Hooks hooks_examine(Elf *elf);

#endif
