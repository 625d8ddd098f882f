#include "symbols/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "symbols/cxx_name.h"

/* The demangler's stack use grows with its input, and its output can grow exponentially. A symbol
 * past either limit stays mangled. */
enum { MAX_MANGLED_LENGTH = 8 << 10, MAX_DEMANGLED_LENGTH = 256 << 10 };

/* Each may be followed by a number. Clones share the code of one function among several symbols;
 * renamings keep static functions of one name apart. */
static const char *const clone_suffixes[] = {"cold",       "isra",        "constprop", "part",
                                             "localalias", "specialized", "clone",     NULL};
static const char *const renaming_suffixes[] = {"lto_priv", "llvm", "__uniq", NULL};

static size_t without_number(const char *symbol, size_t length) {
    size_t end = length;
    while (end > 0 && g_ascii_isdigit(symbol[end - 1]))
        end--;
    return end > 1 && end < length && symbol[end - 1] == '.' ? end - 1 : length;
}

static size_t without_suffix(const char *symbol, size_t length, const char *const *suffixes) {
    size_t end = without_number(symbol, length);
    for (; *suffixes; suffixes++) {
        size_t size = strlen(*suffixes);
        if (end > size + 1 && symbol[end - size - 1] == '.' &&
            memcmp(symbol + end - size, *suffixes, size) == 0)
            return end - size - 1;
    }
    return length;
}

size_t symbol_stem_length(const char *symbol) {
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    for (size_t shorter; (shorter = without_suffix(symbol, length, clone_suffixes)) < length;)
        length = shorter;
    return length;
}

static char *without_decorations(const char *symbol) {
    size_t length = symbol_stem_length(symbol), before;
    do {
        before = length;
        length = without_suffix(symbol, length, renaming_suffixes);
        length = without_suffix(symbol, length, clone_suffixes);
    } while (length < before);

    /* A bare number marks a nested or renamed function, but in main._omp_fn.0 it is the name. */
    size_t unnumbered = without_number(symbol, length);
    return g_strndup(symbol, memchr(symbol, '.', unnumbered) ? length : unnumbered);
}

typedef int Demangler(const char *symbol, int options, demangle_callbackref append, void *data);

typedef struct {
    GString *text;
    jmp_buf too_long;
} Demangling;

static void append_piece(const char *piece, size_t length, void *data) {
    Demangling *demangling = data;
    if (demangling->text->len + length > MAX_DEMANGLED_LENGTH)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->text, piece, (gssize)length);
}

/* These are the demanglers behind bfd_demangle(), which could not be stopped. */
static char *run_demangler(Demangler *demangler, const char *symbol, int options) {
    if (strlen(symbol) > MAX_MANGLED_LENGTH)
        return NULL;
    Demangling demangling = {.text = g_string_sized_new(1024)};
    if (setjmp(demangling.too_long))
        return g_string_free(demangling.text, TRUE);
    bool failed = !demangler(symbol, options | DMGL_PARAMS | DMGL_ANSI, append_piece, &demangling);
    return g_string_free(demangling.text, failed);
}

/* Rust's older mangling is that of C++, with a hash as the last scope. */
static bool is_rust(const char *symbol) {
    const size_t length = strlen(symbol), hash_length = strlen("17h0123456789abcdefE");
    if (!g_str_has_prefix(symbol, "_ZN") || length < hash_length)
        return g_str_has_prefix(symbol, "_R");
    const char *hash = symbol + length - hash_length;
    return g_str_has_prefix(hash, "17h") &&
           g_str_equal(hash + 3 + strspn(hash + 3, "0123456789abcdef"), "E");
}

/* gfortran writes __module_MOD_procedure, all else in lower case. */
static char *demangle_fortran(const char *symbol) {
    const char *separator = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!separator || !g_ascii_islower(symbol[2]))
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                           separator + strlen("_MOD_"));
}

bool symbol_is_ada(const char *symbol) {
    return g_str_has_prefix(symbol, "_ada_") || g_str_equal(symbol, "adainit");
}

static bool unit_is_ada(const char *unit) {
    return g_str_has_suffix(unit, ".adb") || g_str_has_suffix(unit, ".ads");
}

static char *demangle_ada(const char *symbol) {
    char *name = ada_demangle(symbol, DMGL_GNAT);
    if (name[0] == '<') /* how the demangler declines */
        g_clear_pointer(&name, g_free);
    return name;
}

static char *demangle(const char *symbol, bool may_be_ada) {
    if (is_rust(symbol))
        return run_demangler(rust_demangle_callback, symbol, 0);
    /* Its own limit would refuse symbols of over 1024 bytes, which templates often have. */
    if (g_str_has_prefix(symbol, "_Z"))
        return run_demangler(cplus_demangle_v3_callback, symbol, DMGL_NO_RECURSE_LIMIT);
    return may_be_ada ? demangle_ada(symbol) : demangle_fortran(symbol);
}

void names_from_symbol(Function *function, bool in_ada_program, GStringChunk *strings) {
    g_autofree char *plain = without_decorations(function->symbol);
    bool may_be_ada = *function->unit ? unit_is_ada(function->unit) : in_ada_program;
    g_autofree char *demangled = demangle(plain, may_be_ada);
    const char *name = demangled ? demangled : plain;
    g_autofree char *stub =
        g_str_has_suffix(function->symbol, "@plt") ? g_strconcat(name, "@plt", NULL) : NULL;
    function->name = g_string_chunk_insert(strings, stub ? stub : name);
    function->short_name = function->qualified_name = function->name;
    if (!g_str_has_prefix(function->symbol, "_Z") || is_rust(function->symbol))
        return;
    g_autoptr(CxxName) parsed = cxx_name_of_function(function->name);
    function->qualified_name = g_string_chunk_insert_const(strings, parsed->outline->str);
}
