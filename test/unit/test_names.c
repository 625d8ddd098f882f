/* The symbols are what gcc, clang, gfortran, gnat and rustc write for the names on their right. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "symbols/symbols.h"

enum { FUNCTION_SIZE = 16 };

typedef struct {
    const char *symbol; /* after "UNIT:" for a static function */
    const char *expected;
} Case;

static const Module *new_module(Symbols *symbols) {
    return symbols_module(symbols, &(Module){.path = "/nonexistent/app", .build_id = "abcd"});
}

static void add(Symbols *symbols, uint64_t offset, const char *symbol, const char *unit) {
    symbols_add(symbols, new_module(symbols),
                &(Symbol){{offset, FUNCTION_SIZE}, .name = symbol, .unit = unit});
}

static const Function *define(Symbols *symbols, const char *symbol) {
    const char *colon = strchr(symbol, ':');
    g_autofree char *unit = g_strndup(symbol, colon ? colon - symbol : 0);
    uint64_t offset = (symbols_functions(symbols)->len + 1) * (uint64_t)FUNCTION_SIZE;
    add(symbols, offset, colon ? colon + 1 : symbol, unit);
    return symbols_function(symbols, new_module(symbols), offset);
}

/* Defines all the cases in one program, and compares the string at `field` of each Function. */
static void check_cases(const Case *cases, size_t count, size_t field) {
    g_autoptr(Symbols) symbols = symbols_new(NULL);
    for (size_t i = 0; i < count; i++)
        define(symbols, cases[i].symbol);
    symbols_shorten_names(symbols);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(
            G_STRUCT_MEMBER(const char *, symbols_functions(symbols)->pdata[i], field),
            cases[i].expected);
}

#define CHECK(field, ...)                                                                          \
    check_cases((Case[]){__VA_ARGS__}, G_N_ELEMENTS(((Case[]){__VA_ARGS__})),                      \
                offsetof(Function, field))

static void suffixes_and_versions_are_cut(G_GNUC_UNUSED void **state) {
    CHECK(name, {"step.lto_priv.0", "step"}, {"scan.constprop.0.isra.0", "scan"},
          {"scan.part.0.cold", "scan"}, {"tick.llvm.1234567890", "tick"},
          {"_ZL4tockv.__uniq.3141592653.llvm.27", "tock()"}, {"nested.0", "nested"},
          {"memcpy@@GLIBC_2.14", "memcpy"}, {"_Z1fv@plt", "f()@plt"},
          {"main._omp_fn.1", "main._omp_fn.1"}, {"cold", "cold"}, {"blend.sse4.2.1", "blend"},
          {"blend.arch_x86_64_v3", "blend"}, {"blend.resolver", "blend.resolver"},
          {"__GI__IO_un_link.part.0", "_IO_un_link"}, {"_Z1fv$plt", "f()@plt"});
}

static void c_names_stay_as_they_are(G_GNUC_UNUSED void **state) {
    CHECK(name, {"duk__compile", "duk__compile"}, {"solve_", "solve_"}, {"i", "i"},
          {"_Zebra", "_Zebra"}, {"_Reset", "_Reset"});
}

static void other_languages_are_decoded(G_GNUC_UNUSED void **state) {
    CHECK(name, {"__grid_MOD_relax", "grid::relax"},
          {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
          {"_RNvCs1234_5crate4main", "crate::main"}, {"_ada_hello", "hello"},
          {"stacks__push", "stacks.push"}, {"duktape.c:duk__compile", "duk__compile"});
}

static void qualified_names_have_no_return_type(G_GNUC_UNUSED void **state) {
    CHECK(qualified_name, {"_ZSt4moveIRiEONSt16remove_referenceIT_E4typeEOS2_", "std::move"},
          {"_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4sizeEv",
           "std::basic_string::size"},
          {"_Z4nameB5cxx11v", "name"}, {"_ZN12_GLOBAL__N_14stepEv", "step"},
          {"_ZltIiEb1AIT_ES2_", "operator<"}, {"_ZN1ArsEi", "A::operator>>"},
          {"_ZN1AnaEm", "A::operator new[]"}, {"_ZNK1AcvPKcEv", "A::operator char const*"},
          {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"}, {"_Z4pickIiEPFvcET_", "pick"},
          {"_Z3addIiEDTplfp_fp_ET_", "add"}, {"_Z1fILi1EENSt9enable_ifIXltT_Li3EEvE4typeEv", "f"},
          {"_ZThn8_N1B3runEv", "non-virtual thunk to B::run"});
}

static void rust_names_show_generic_arguments_only_beside_others(G_GNUC_UNUSED void **state) {
    CHECK(short_name, {"_RINvCs1234_5crate5alonedE", "crate::alone"},
          {"_RINvCs1234_5crate4sortdE", "crate::sort::<f64>"},
          {"_RINvCs1234_5crate4sorthE", "crate::sort::<u8>"},
          {"_RNvMCs1234_5crateINtB2_5StackhE4push", "crate::Stack::push"});
}

static void short_names_show_only_what_differs(G_GNUC_UNUSED void **state) {
    CHECK(short_name, {"_Z5aloneid", "alone"}, {"_Z4drawi", "draw(int)"},
          {"_Z4drawRKN3geo5PointE", "draw(Point const&)"},
          {"_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<int>::clear"},
          {"_ZNSt6vectorIdSaIdEE5clearEv", "std::vector<double>::clear"},
          {"_ZN1A3getEv", "A::get()"}, {"_ZNK1A3getEv", "A::get() const"},
          {"_Z4loadN1a6ConfigE", "load(a::Config)"}, {"_Z4loadN1b6ConfigE", "load(b::Config)"},
          {"_ZN1AD2Ev", "A::~A"}, {"_ZN1AD0Ev", "A::~A [deleting]"}, {"a.c:helper", "helper [a.c]"},
          {"b.c:helper", "helper [b.c]"}, {"scan", "scan"}, {"a.c:scan.isra.0", "scan [isra.0]"},
          {"part.c:emit.part.0", "emit [part.c] [part]"}, {"b.c:emit", "emit [b.c]"},
          {"step.lto_priv.0", "step [lto_priv.0]"}, {"step.lto_priv.1", "step [lto_priv.1]"});
}

static void many_long_instantiations_stay_short_and_distinct(G_GNUC_UNUSED void **state) {
    enum { COUNT = 2000, TYPE_LENGTH = 1500, SHORT = 40 };
    g_autoptr(Symbols) symbols = symbols_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < COUNT; i++) {
        g_autofree char *symbol =
            g_strdup_printf("_Z3runI%dT%0*dEvv", TYPE_LENGTH + 1, TYPE_LENGTH, i);
        assert_true(g_str_has_prefix(define(symbols, symbol)->name, "void run<T0"));
    }
    symbols_shorten_names(symbols);
    for (int i = 0; i < COUNT; i++) {
        const Function *function = symbols_functions(symbols)->pdata[i];
        assert_in_range(strlen(function->short_name), strlen("run"), SHORT);
        assert_true(g_hash_table_add(seen, (void *)function->short_name));
    }
}

/* Each parameter is a pair of the one before, so the name doubles 34 times. */
static void an_enormous_name_stays_mangled(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *digit; digit++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
    CHECK(name, {symbol->str, symbol->str});
}

static void clones_belong_to_their_function(G_GNUC_UNUSED void **state) {
    g_autoptr(Symbols) symbols = symbols_new(NULL);
    const Module *module = new_module(symbols);
    const Function *global = define(symbols, "parse");
    define(symbols, "a.c:step");
    const Function *second_step = define(symbols, "b.c:step");
    add(symbols, 0x1000, "parse.cold", "a.c");
    add(symbols, 0x2000, "step.isra.0", "b.c");
    add(symbols, 0x3000, "step", "c.c");

    assert_ptr_equal(symbols_function_around(symbols, module, global->offset + 1), global);
    assert_ptr_equal(symbols_function_around(symbols, module, 0x1001), global);
    assert_ptr_equal(symbols_function_around(symbols, module, 0x2001), second_step);
    const Function *copy = define(symbols, "a.c:parse.isra.0");
    add(symbols, 0x4000, "parse.isra.0.cold", "a.c");
    assert_ptr_equal(symbols_function_around(symbols, module, 0x4001), copy);
    assert_int_equal(symbols_function_around(symbols, module, 0x3001)->kind, FUNCTION_SAMPLED);
    assert_int_equal(symbols_warnings(symbols, symbols_functions(symbols))->len, 0);
    assert_string_equal(symbols_function_around(symbols, module, 0x3010)->name, "app+0x3010");
    assert_int_equal(symbols_warnings(symbols, symbols_functions(symbols))->len, 1);
}

int main(void) {
    g_unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suffixes_and_versions_are_cut),
        cmocka_unit_test(c_names_stay_as_they_are),
        cmocka_unit_test(other_languages_are_decoded),
        cmocka_unit_test(qualified_names_have_no_return_type),
        cmocka_unit_test(rust_names_show_generic_arguments_only_beside_others),
        cmocka_unit_test(short_names_show_only_what_differs),
        cmocka_unit_test(many_long_instantiations_stay_short_and_distinct),
        cmocka_unit_test(an_enormous_name_stays_mangled),
        cmocka_unit_test(clones_belong_to_their_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
