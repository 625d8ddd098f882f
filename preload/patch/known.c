#include "patch/known.h"

#include "base/text.h"
#include "ftrace_runtimes.h"

#include <string.h>

/* These three lists have names without their leading underscores. */

/* They return twice, never, or on another stack. */
static const char *const odd_returns[] = {
    "setjmp",          "sigsetjmp",   "longjmp",       "siglongjmp", "longjmp_chk", "libc_longjmp",
    "libc_siglongjmp", "vfork",       "libc_vfork",    "clone",      "clone3",      "getcontext",
    "setcontext",      "swapcontext", "start_context", NULL};

/* The compiler calls them in the middle of a prologue, or in place of an instruction. */
static const char *const instrumentation[] = {"mcount",
                                              "mcount_internal",
                                              "fentry__",
                                              "return__",
                                              "morestack*",
                                              "x86_indirect_*",
                                              "x86_return_thunk",
                                              "llvm_retpoline_*",
                                              "llvm_external_retpoline_*",
                                              "llvm_lvi_thunk_*",
                                              "rust_probestack",
                                              "probestack",
                                              "chkstk*",
                                              "xray_*",
                                              "cyg_profile_func_*",
                                              NULL};

static const char *const odd_entries[] = {
    /* The loader's, which keep more registers than others. */
    "tls_get_addr*", "dl_tlsdesc_*", "dl_runtime_resolve*",
    /* A signal handler compares the program counter with their addresses. */
    "syscall_cancel_arch*", "SafeFetch*", NULL};

/* A sanitizer that is linked in runs before, and beneath, everything that the tracer relies on. */
static const char *const sanitizer_prefixes[] = {
    "__asan*",         "__hwasan*",       "__lsan*",          "__msan*",
    "__tsan*",         "__ubsan*",        "__dfsan*",         "__sanitizer*",
    "__interception*", "__interceptor_*", "___interceptor_*", NULL};

static const char *const ask_caller[] = {"dlopen", "dlmopen",         "dlsym",
                                         "dlvsym", "dl_iterate_phdr", NULL};

/* The outermost namespace of a C++ name, with whatever follows it. */
static const char *outer_scope(const char *mangled) {
    return mangled + strspn(mangled, "_ZNKL") +
           strspn(mangled + strspn(mangled, "_ZNKL"), "0123456789");
}

static bool is_part(const char *name) {
    const char *suffix = strchr(name, '.');
    return suffix && (strstr(suffix, ".cold") || strstr(suffix, ".__part."));
}

KnownFunction known_function(const char *name) {
    if (is_part(name))
        return KNOWN_PART;
    bool is_mangled = name[0] == '_' && name[1] == 'Z';
    const char *scope = is_mangled ? outer_scope(name) : name;
    if (scope[0] == '_' && ft_is_listed(scope, sanitizer_prefixes))
        return KNOWN_CONVENTION;
    if (is_mangled)
        return KNOWN_NOTHING;
    const char *bare = name + strspn(name, "_");
    if (ft_is_listed(bare, odd_returns) || ft_is_listed(bare, instrumentation) ||
        ft_is_listed(bare, odd_entries))
        return KNOWN_CONVENTION;
    return ft_is_listed(name, ask_caller) ? KNOWN_ASKS_CALLER : KNOWN_NOTHING;
}

bool known_as_plumbing(const char *name) {
    static const char *const start_up[] = {"__libc_start_main",
                                           "__cxa_finalize",
                                           "__gmon_start__",
                                           "__gxx_personality_v0",
                                           "__gcc_personality_v0",
                                           "__cxa_pure_virtual",
                                           "_ITM_registerTMCloneTable",
                                           "_ITM_deregisterTMCloneTable",
                                           NULL};
    return ft_is_listed(name, start_up) || ft_is_listed(name, sanitizer_prefixes) ||
           ft_is_listed(name + strspn(name, "_"), instrumentation);
}

bool known_to_take_three(const char *name) {
    return ft_is_listed(name, STRINGS("memcpy", "memmove", "memset", "memcmp", "bcmp", "strlen",
                                      "malloc", "calloc", "realloc", "free"));
}

FtTiming known_import_timing(const char *name) {
    /* They would show a stub, or save its place. */
    static const char *const walkers[] = {"backtrace",  "unw_*",       "_Unwind_Backtrace",
                                          "_Ux86_64_*", "_ULx86_64_*", NULL};
    static const char *const throwers[] = {"_Unwind_RaiseException", "_Unwind_Resume*",
                                           "_Unwind_ForcedUnwind", NULL};
    if (ft_is_listed(name + strspn(name, "_"), odd_returns) || ft_is_listed(name, throwers))
        return FT_UNTIMED_CONVENTION;
    return ft_is_listed(name, ask_caller) || ft_is_listed(name, walkers) ? FT_UNTIMED_READS_RETURN
                                                                         : FT_TIMED;
}

FtPatchRefusal known_module(const Image *image) {
    if (image_note(image, FT_GO_NOTE_OWNER, FT_GO_NOTE_TYPE).at)
        return FT_REFUSED_GO;
    if (ft_is_tool_file(text_file_name(image->path)))
        return FT_REFUSED_TOOL;
    if (dynamic_entry(image->map, DT_TEXTREL) || dynamic_value(image->map, DT_FLAGS) & DF_TEXTREL)
        return FT_REFUSED_TEXT_RELOCATIONS;
    return FT_ACCEPTED;
}

FtPatchRefusal known_symbol(const Elf64_Sym *symbol, const char *name) {
    if (symbol->st_shndx == SHN_UNDEF)
        return strcmp(name, "__cyg_profile_func_enter") == 0 ? FT_REFUSED_HOOKS : FT_ACCEPTED;
    return ft_refusal_by_symbol(name);
}

bool known_as_nongnu_unwinder(const Image *image) {
    const char *name = image_soname(image);
    return ft_is_listed(name, STRINGS("libunwind*")) && strcmp(name, "libunwind.so.1") != 0;
}
