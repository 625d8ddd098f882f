#include "symbols/names.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "symbols/cxx_name.h"
#include "symbols/rust_name.h"

/* The demangler's stack use grows with its input, and its output can grow exponentially. A symbol
 * past either limit stays mangled. */
enum { MAX_MANGLED_LENGTH = 8 << 10, MAX_DEMANGLED_LENGTH = 256 << 10 };

/* Each may be followed by a number. Clones share the code of one function among several symbols;
 * renamings keep static functions of one name apart. */
static const char *const clone_suffixes[] = {"cold",       "isra",        "constprop", "part",
                                             "localalias", "specialized", "clone",     NULL};
/* The versions of a function for several processors. These and the prefixes below are theirs. */
static const char *const target_suffixes[] = {"default", "popcnt",     "mmx", "aes",   "pclmul",
                                              "gfni",    "vpclmulqdq", "xop", "ssse3", NULL};
static const char *const target_prefixes[] = {
    "avx", "sse", "arch_", "arch=", "fma", "bmi", "_M", NULL};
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

/* clang numbers the versions and keeps the dot of a name such as sse4.2. */
static size_t without_target(const char *symbol, size_t length) {
    size_t end = without_number(symbol, without_number(symbol, length));
    const char *dot = memrchr(symbol, '.', end);
    for (size_t i = 0; dot && dot > symbol && target_prefixes[i]; i++)
        if (g_str_has_prefix(dot + 1, target_prefixes[i]))
            return dot - symbol;
    return without_suffix(symbol, length, target_suffixes);
}

/* libbfd names a PLT slot in the first way, and mold in the others. */
bool symbol_is_slot(const char *symbol) {
    return g_str_has_suffix(symbol, "@plt") || g_str_has_suffix(symbol, "$plt") ||
           g_str_has_suffix(symbol, "$pltgot");
}

size_t symbol_stem_length(const char *symbol) {
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    if (symbol_is_slot(symbol) && !symbol[length])
        length = strrchr(symbol, '$') ? (size_t)(strrchr(symbol, '$') - symbol) : length;
    if (!memchr(symbol, '.', length))
        return length;
    for (size_t shorter; (shorter = without_suffix(symbol, length, clone_suffixes)) < length;)
        length = shorter;
    return without_target(symbol, length);
}

size_t symbol_plain_length(const char *symbol) {
    size_t length = symbol_stem_length(symbol), before;
    do {
        before = length;
        length = without_suffix(symbol, length, renaming_suffixes);
        length = without_target(symbol, without_suffix(symbol, length, clone_suffixes));
    } while (length < before);

    /* A bare number marks a nested or renamed function, but in main._omp_fn.0 it is the name. */
    size_t unnumbered = without_number(symbol, length);
    return memchr(symbol, '.', unnumbered) ? length : unnumbered;
}

Variant symbol_variant(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_Z") || strlen(symbol) > MAX_MANGLED_LENGTH)
        return VARIANT_PLAIN;
    /* A thunk is _ZT, its offsets, and then the rest of its function's symbol. */
    const char *scopes = g_str_has_prefix(symbol, "_ZT") ? strstr(symbol, "_N") : NULL;
    g_autofree char *whole = scopes ? g_strconcat("_Z", scopes + 1, NULL) : g_strdup(symbol);
    whole[symbol_plain_length(whole)] = '\0';
    enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(whole);
    if (destructor == gnu_v3_deleting_dtor)
        return VARIANT_DELETING;
    return destructor == gnu_v3_base_object_dtor ||
                   is_gnu_v3_mangled_ctor(whole) == gnu_v3_base_object_ctor
               ? VARIANT_BASE
               : VARIANT_PLAIN;
}

bool unit_is_source_file(const char *unit) {
    return *unit && *unit != '<' && !g_str_has_prefix(unit, "ld-temp.o") &&
           !strstr(unit, ".ltrans") && !strstr(unit, "-cgu.");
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

/* Each Q may refer back to all that comes before it, and this demangler cannot be stopped. */
static char *demangle_d(const char *symbol) {
    enum { MOST_REFERENCES = 32 };
    size_t references = 0;
    for (const char *at = symbol; (at = strchr(at, 'Q')); at++)
        references++;
    bool is_safe = references <= MOST_REFERENCES && strlen(symbol) <= MAX_MANGLED_LENGTH;
    return is_safe ? dlang_demangle(symbol, DMGL_DLANG | DMGL_PARAMS) : NULL;
}

static bool is_d(const char *symbol) {
    return g_str_has_prefix(symbol, "_D") &&
           (g_ascii_isdigit(symbol[2]) || g_str_equal(symbol, "_Dmain"));
}

/* g++ names the code that sets up a file's globals after the first symbol that the file defines:
 * _GLOBAL__sub_I_SYMBOL, with a priority before the symbol if there is one. */
static const char *key_of_initializer(const char *symbol) {
    const char *key = g_str_has_prefix(symbol, "_GLOBAL__") ? strstr(symbol + 9, "__Z") : NULL;
    return key ? key + 1 : NULL;
}

static char *demangle(const char *symbol, bool may_be_ada) {
    if (is_d(symbol))
        return demangle_d(symbol);
    if (rust_is_symbol(symbol, strlen(symbol)))
        return run_demangler(rust_demangle_callback, symbol, 0);
    /* Its own limit would refuse symbols of over 1024 bytes, which templates often have. */
    if (g_str_has_prefix(symbol, "_Z"))
        return run_demangler(cplus_demangle_v3_callback, symbol, DMGL_NO_RECURSE_LIMIT);
    return may_be_ada ? demangle_ada(symbol) : demangle_fortran(symbol);
}

Names names_from_symbol(const char *symbol, const char *unit, bool in_ada_program,
                        GStringChunk *strings) {
    /* glibc puts this before the names by which it calls its own functions. */
    if (g_str_has_prefix(symbol, "__GI_") && symbol[strlen("__GI_")])
        symbol += strlen("__GI_");
    g_autofree char *plain = g_strndup(symbol, symbol_plain_length(symbol));
    const char *key = key_of_initializer(plain), *mangled = key ? key : plain;
    g_autofree char *demangled = demangle(mangled, *unit ? unit_is_ada(unit) : in_ada_program);
    g_autofree char *name =
        g_strdup_printf("%.*s%s%s", (int)(mangled - plain), plain, demangled ? demangled : mangled,
                        symbol_is_slot(symbol) ? "@plt" : "");
    Names names = {.name = g_string_chunk_insert(strings, name)};
    names.qualified_name = names.name;
    if (demangled && rust_is_symbol(mangled, strlen(mangled))) {
        g_autofree char *outline = rust_name_outline(names.name);
        names.qualified_name = g_string_chunk_insert_const(strings, outline);
    } else if (demangled && (is_d(plain) || g_str_has_prefix(mangled, "_Z"))) {
        g_autoptr(CxxName) parsed = cxx_name_of_function(names.name);
        names.qualified_name = g_string_chunk_insert_const(strings, parsed->outline->str);
    }
    return names;
}

bool symbol_is_defined_as(const char *symbol, const char *defined) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1024);
    Names own = names_from_symbol(symbol, "", false, strings);
    Names wanted = names_from_symbol(defined, "", false, strings);
    /* gcc gives a C++ function with internal linkage only its last name. */
    g_autofree char *last = g_strdup_printf("::%.*s", (int)strcspn(defined, "<"), defined);
    return g_str_equal(own.name, wanted.name) || g_str_equal(own.qualified_name, last + 2) ||
           g_str_has_suffix(own.qualified_name, last);
}
