/* What reports know of code: modules and named functions. Plain data, for every later stage. */
#ifndef SYMBOLS_FUNCTION_H
#define SYMBOLS_FUNCTION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MODULE_BINARY,
    MODULE_VDSO,      /* the kernel's code in every process, which reads the clocks */
    MODULE_GENERATED, /* what run-time compilers made */
    MODULE_LABELS,    /* regions and marks */
    MODULE_UNKNOWN,   /* code outside every module */
} ModuleKind;

/* Strings come from traces and binaries: they are never NULL, and may hold any bytes but NUL. */
typedef struct {
    const char *path;     /* as recorded; "[jit]" and the like where there is no file */
    const char *name;     /* the last part of the path */
    const char *build_id; /* hexadecimal, or "" */
    uint64_t file_size;   /* with the next field, identifies a file that has no build id */
    uint64_t file_mtime_ns;
    ModuleKind kind;
} Module;

typedef enum {
    FUNCTION_TRACED,  /* has exact calls */
    FUNCTION_SAMPLED, /* uninstrumented or generated code, known from samples only: no call count */
    FUNCTION_LABEL,   /* a region or a mark from ftrace.h */
    FUNCTION_UNKNOWN, /* stands for frames whose identity was lost */
} FunctionKind;

typedef enum {
    ALIAS_OTHER,    /* another function with the same code, or another name that people use */
    ALIAS_INTERNAL, /* a library's own spelling of the name, such as __GI___libc_malloc */
    ALIAS_REPEAT,   /* one more symbol for a name that has come before */
} AliasKind;

/* Another symbol at a function's address. The fields are as in a Function. */
typedef struct {
    AliasKind kind;
    const char *symbol;
    const char *name;
    const char *qualified_name;
} Alias;

/* In a short name, ends a list of template arguments that goes on. */
#define OMITTED_ARGUMENTS ", ..."

typedef struct {
    uint32_t index; /* in the function list of its Symbols or Profile */
    FunctionKind kind;
    const Module *module; /* never NULL */
    uint64_t offset;
    uint64_t size;      /* of its code; 0 if unknown */
    const char *symbol; /* the ELF symbol, or "module+0xoffset" */
    const char *name;   /* demangled, without compiler suffixes */
    /* For text, where no two functions may look alike: `name` with marks such as [a.c], and the
     * same shortened. */
    const char *long_name;
    const char *short_name;
    /* `name` without return type, template arguments, parameters and inline namespaces, such as
     * "std::vector::push_back": what overloads and instantiations share. */
    const char *qualified_name;
    const char *unit; /* the source file of a static function as the symbol table has it, or "" */
    const char *file; /* "" until symbols_locate_functions(), and without debug information */
    uint32_t line;
    bool nameless;          /* it has no symbol, and is known only by its offset */
    bool calls_are_partial; /* some process stopped tracing it, so its counts are lower bounds */
    bool is_old_version;
    bool is_library_call;              /* its calls are recorded as they leave a traced module */
    const struct Signature *signature; /* of its recorded values in some process, or NULL */
    uint32_t alias_count;
    const Alias *aliases;
    const char *alias_list; /* the same as one text, for saved profiles */
} Function;

typedef struct {
    const char *file;
    uint32_t line;
    /* The function, inlined or not, that the line belongs to, and where its definition starts. */
    const char *symbol;
    const char *function_file;
    uint32_t function_line;
} SourceLine;

typedef enum { INLINING_UNKNOWN, NOT_INLINED, INLINED } Inlining;

#endif
