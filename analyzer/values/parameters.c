#include "values/parameters.h"

#include "ftrace_record_format.h"
#include "values/candidates.h"
#include "values/convention.h"
#include "values/result_use.h"

typedef struct {
    bool is_gcc;
    bool is_clone;     /* gcc's, with a signature of its own */
    bool is_optimised; /* by LLVM, whose callers do not pass what is not used */
    bool is_internal;  /* that too, and all callers are known, so that its signature may differ */
    bool is_foreign;   /* of another language or calling convention */
} Build;

/* ---- How it was built ---- */

static bool is_like_c(int language) {
    enum { LANGUAGE_CXX_17 = 0x2a, LANGUAGE_C_17 = 0x2c };
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_C_plus_plus ||
           language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14 ||
           (language >= LANGUAGE_CXX_17 && language <= LANGUAGE_C_17);
}

static bool is_gcc_clone(const char *symbol) {
    return strstr(symbol, ".isra") || strstr(symbol, ".constprop") || strstr(symbol, ".part") ||
           strstr(symbol, "._omp") || strstr(symbol, ".simdclone");
}

static Build build_of(Dwarf_Die *function, const Symbol *symbol) {
    Dwarf_Die origin = die_origin(*function), unit = {0};
    Dwarf_Attribute attribute;
    dwarf_diecu(function, &unit, NULL, NULL);
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    Build build = {.is_gcc = producer && g_str_has_prefix(producer, "GNU "),
                   .is_clone = is_gcc_clone(symbol->name)};
    build.is_optimised = !build.is_gcc && (dwarf_hasattr(function, DW_AT_call_all_calls) ||
                                           dwarf_hasattr(function, DW_AT_GNU_all_call_sites));
    build.is_internal = !die_flag(function, DW_AT_external) || symbol->traits & FT_SYMBOL_LOCAL ||
                        strchr(symbol->name, '.') != NULL;
    Dwarf_Die source_unit;
    int language =
        dwarf_diecu(&origin, &source_unit, NULL, NULL) ? dwarf_srclang(&source_unit) : -1;
    build.is_foreign = !is_like_c(language > 0 ? language : dwarf_srclang(&unit)) ||
                       die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
    return build;
}

/* ---- Judging the usual places ---- */

static bool is_in_usual_register(const Candidate *candidate) {
    const char *const *own = candidate->location.registers, *const *usual =
                                                                candidate->usual.registers;
    return (own[0] || own[1]) && (!own[0] || g_strcmp0(own[0], usual[0]) == 0) &&
           (!own[1] || g_strcmp0(own[1], usual[1]) == 0);
}

static bool contradicts_convention(const Candidate *candidate) {
    const EntryLocation *location = &candidate->location;
    bool is_empty = candidate->usual.kind == OBJECT_IN_REGISTERS && !candidate->usual.registers[0];
    if (candidate->usual.kind == OBJECT_UNKNOWN || is_empty)
        return false;
    if (location->kind == LOCATION_STACK)
        return candidate->usual.bit_offset != 8 * location->number;
    return location->kind == LOCATION_REGISTERS && !is_in_usual_register(candidate);
}

/* LLVM says where a parameter is only if the function uses it. */
static bool is_passed(const Candidate *candidate) {
    return candidate->location.kind == LOCATION_FRAME || is_in_usual_register(candidate);
}

static bool keeps_convention(const GArray *candidates, Build build) {
    bool is_kept = !build.is_clone && !build.is_foreign;
    if (build.is_optimised && !build.is_internal) /* LLVM names any other convention */
        return is_kept;
    for (guint i = 0; is_kept && i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        bool may_be_split = type_is_class(&candidate->usual.type) && !candidate->is_indirect &&
                            !is_in_usual_register(candidate);
        is_kept = !contradicts_convention(candidate) &&
                  !(build.is_optimised && (!is_passed(candidate) || may_be_split));
    }
    return is_kept;
}

/* After `a = b` as a first statement, LLVM says that both are in one register. */
static bool is_in_order(const GArray *candidates, guint index) {
    const char *own = g_array_index(candidates, Candidate, index).location.registers[0];
    for (guint i = 0; own && i < candidates->len; i++) {
        const EntryLocation *other = &g_array_index(candidates, Candidate, i).location;
        const char *name = other->registers[0];
        if (i != index && other->kind == LOCATION_REGISTERS && name &&
            (*name == 'x') == (*own == 'x') &&
            (convention_rank(name) - convention_rank(own)) * (i < index ? -1 : 1) <= 0)
            return false;
    }
    return true;
}

static Object located_object(const GArray *candidates, guint index, Build build) {
    Candidate *candidate = &g_array_index(candidates, Candidate, index);
    const EntryLocation *location = &candidate->location;
    Object object = {.type = candidate->usual.type};
    if (location->kind == LOCATION_REGISTERS && !candidate->is_indirect &&
        (build.is_gcc || is_in_order(candidates, index))) {
        object.kind = OBJECT_IN_REGISTERS;
        memcpy(object.registers, location->registers, sizeof object.registers);
    } else if (location->kind == LOCATION_BEHIND_REGISTER && candidate->is_indirect &&
               (build.is_gcc || build.is_optimised)) {
        object.kind = OBJECT_IN_MEMORY;
        g_strlcpy(object.address, location->registers[0], sizeof object.address);
    } else if (location->kind == LOCATION_STACK && !candidate->is_indirect) {
        object = (Object){OBJECT_IN_MEMORY, object.type, .address = "sp",
                          .bit_offset = 8 * location->number};
    } else if (location->kind == LOCATION_CONSTANT && build.is_clone) {
        object.kind = OBJECT_CONSTANT;
        object.constant = location->number;
    }
    return object;
}

static Object usual_object(const Candidate *candidate, Build build) {
    Object object = candidate->usual;
    if (build.is_optimised && !is_passed(candidate))
        object.kind = OBJECT_UNKNOWN;
    else if (build.is_optimised && candidate->location.kind == LOCATION_REGISTERS)
        memcpy(object.registers, candidate->location.registers, /* half may be unused */
               sizeof object.registers);
    if (candidate->is_indirect)
        object_follow(&object);
    return object;
}

static void place_candidates(GArray *candidates, Convention *convention, Dwarf_Die *function,
                             const Symbol *symbol, Build *build) {
    Dwarf_Die unit, type;
    int language = dwarf_diecu(function, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    bool promotes = !die_flag(function, DW_AT_prototyped) &&
                    (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        candidate->location = location_at_entry(&candidate->die, function, symbol->range.start);
        LocationKind kind = candidate->location.kind;
        build->is_optimised |=
            !build->is_gcc &&
            (kind == LOCATION_REGISTERS || kind == LOCATION_COMPUTED || kind == LOCATION_CONSTANT);
        convention->is_lost |= !type_of(&candidate->die, &type);
        if (!type_of(&candidate->die, &type))
            continue;
        candidate->usual = convention_argument(convention, &type, &candidate->is_indirect);
        if (promotes && g_str_equal(die_name(&type), "float")) { /* it arrives as a double */
            candidate->usual.kind = OBJECT_UNKNOWN;
            candidate->location = (EntryLocation){.kind = LOCATION_FRAME};
        }
    }
}

static bool keeps_result(Dwarf_Die *function, const Object *result, Build build, Elf *code) {
    if (build.is_clone || build.is_foreign)
        return false;
    if (!build.is_optimised || !build.is_internal)
        return true;
    return result->kind == OBJECT_IN_REGISTERS && result->registers[0] && !result->registers[1] &&
           result_is_used(function, code, *result->registers[0] == 'x');
}

bool parameters_find(Parameters *parameters, Dwarf_Die *function, const Symbol *symbol, Elf *code) {
    Build build = build_of(function, symbol);
    g_autoptr(GArray) candidates = candidates_list(function, build.is_clone);
    Convention convention = {0};
    Dwarf_Die type;
    uint64_t inlining = die_number(function, DW_AT_inline, DW_INL_not_inlined);
    *parameters =
        (Parameters){.list = g_array_new(false, false, sizeof(Parameter)),
                     .has_result = type_of(function, &type),
                     .is_also_inlined = !build.is_clone && (inlining == DW_INL_inlined ||
                                                            inlining == DW_INL_declared_inlined)};
    if (parameters->has_result)
        parameters->result = convention_result(&convention, &type);
    convention.is_lost |= candidates_are_too_few(candidates, symbol);
    place_candidates(candidates, &convention, function, symbol, &build);
    if (parameters->has_result && !keeps_result(function, &parameters->result, build, code))
        parameters->result.kind = OBJECT_UNKNOWN;
    bool is_usual = keeps_convention(candidates, build);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Parameter parameter = {die_name(&candidate->die),
                               die_flag(&candidate->die, DW_AT_artificial),
                               is_usual && candidate->usual.kind != OBJECT_UNKNOWN
                                   ? usual_object(candidate, build)
                                   : located_object(candidates, i, build)};
        if (candidate->usual.type.addr)
            g_array_append_val(parameters->list, parameter);
    }
    return parameters->has_result || candidates->len || unit_has_types(function);
}

void parameters_clear(Parameters *parameters) {
    g_clear_pointer(&parameters->list, g_array_unref);
}
