#include "symbols/lines.h"

#include "symbols/explanations.h"
#include "symbols/module_state.h"

static DebugInfo *lines_of(const Module *module) {
    module_state_of(module)->wants_lines = true;
    return module_state_debug_info(module_state_of(module));
}

void lines_locate(Function *function) {
    DebugInfo *info = lines_of(function->module);
    if (info)
        debug_info_locate(info, function->offset, function);
}

const GArray *lines_at(const Module *module, uint64_t offset) {
    ModuleState *state = module_state_of(module);
    GArray *lines = g_hash_table_lookup(state->lines, &offset);
    if (lines)
        return lines;
    lines = g_array_new(FALSE, FALSE, sizeof(SourceLine));
    DebugInfo *info = lines_of(module);
    if (info)
        debug_info_lines(info, offset, lines);
    g_hash_table_insert(state->lines, g_memdup2(&offset, sizeof offset), lines);
    return lines;
}

char *lines_scoped_name(const Module *module, uint64_t offset, guint line_index) {
    DebugInfo *info = lines_of(module);
    return info ? debug_info_scoped_name(info, offset, line_index) : NULL;
}

Inlining lines_inlining(const Function *caller, const Function *callee) {
    if (caller->module != callee->module)
        return NOT_INLINED;
    DebugInfo *info = lines_of(caller->module);
    return info ? debug_info_inlining(info, caller->offset, callee->offset) : INLINING_UNKNOWN;
}

char *lines_explain_missing(const Module *module) {
    return explain_missing_lines(module_state_of(module));
}
