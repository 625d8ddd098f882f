#include "patch/patcher.h"

#include "patch/apply.h"
#include "patch/cache.h"
#include "patch/imports.h"
#include "patch/known.h"
#include "patch/redirects.h"
#include "patch/stubs.h"
#include "patch/symbols.h"

#include <string.h>
#include <sys/auxv.h>
#include <unwind.h>

static bool has_soname(const Image *image, const char *prefix) {
    return strncmp(image_soname(image), prefix, strlen(prefix)) == 0;
}

static bool is_off_limits(const Image *image) {
    return image_holds(image, patch_host.enter_thunk) ||
           image_holds(image, (uintptr_t)is_off_limits) ||
           image_holds(image, getauxval(AT_SYSINFO_EHDR)) || image_holds(image, _r_debug.r_brk) ||
           has_soname(image, "libZydis.") || has_soname(image, "libZycore.");
}

static FtPatchRefusal find_plan(Plan *plan, const Image *image, bool *was_cached) {
    uint64_t fingerprint = cache_fingerprint(image);
    *was_cached = fingerprint && cache_load(plan, image, fingerprint);
    if (*was_cached)
        return FT_ACCEPTED;
    FtPatchRefusal refusal = plan_module(plan, image);
    if (!refusal && fingerprint)
        cache_store(plan, image, fingerprint);
    return refusal;
}

static bool wants_imports(bool has_hooks) {
    return patch_host.wants_imports && patch_host.wants_imports(has_hooks);
}

static Area *trace_module(Image *image, bool is_idle, bool has_values, bool *has_imports) {
    PatchReport report = {.path = image->path,
                          .map = image->map,
                          .begin = image->begin,
                          .end = image->end,
                          .refusal = known_module(image)};
    Plan plan = {0};
    Area *area = NULL;
    if (!report.refusal && machine_has_shadow_stack())
        report.refusal = FT_REFUSED_SHADOW_STACK;
    if (!report.refusal)
        report.refusal = find_plan(&plan, image, &report.was_cached);
    if (report.refusal == FT_REFUSED_HOOKS && has_values) {
        report.has_hooks = image->is_for_values = image->ignores_hooks = true;
        plan_free(&plan);
        report.refusal = find_plan(&plan, image, &report.was_cached);
    }
    /* Asked last, because a module that has hooks is traced whatever the threads do. */
    if (!report.refusal && !is_idle)
        report.refusal = FT_REFUSED_THREADS;
    *has_imports = !report.refusal && (report.has_hooks || !image->is_for_values) &&
                   wants_imports(report.has_hooks);
    if (*has_imports)
        imports_take(image, report.has_hooks, FT_ACCEPTED);
    if (!report.refusal)
        area = apply_plan(&plan, image, patch_host.enter_thunk, patch_host.wants_function, &report);
    plan_free(&plan);
    patch_host.report(&report);
    return area;
}

static void take_hooked_imports(const Image *image, bool is_idle) {
    FtPatchRefusal refusal = known_module(image);
    if (!refusal && machine_has_shadow_stack())
        refusal = FT_REFUSED_SHADOW_STACK;
    if (!refusal && !is_idle)
        refusal = FT_REFUSED_THREADS;
    imports_take(image, true, refusal);
}

static Area *take_functions(const Image *image, const uintptr_t *functions, size_t count,
                            uintptr_t thunk) {
    Plan plan = {0};
    PatchReport report = {0};
    Area *area = NULL;
    if (!machine_has_shadow_stack() && !plan_functions(&plan, image, functions, count))
        area = apply_plan(&plan, image, thunk, NULL, &report);
    plan_free(&plan);
    return area;
}

typedef struct {
    uintptr_t bias;
    uintptr_t addresses[16]; /* rising */
    size_t count;
} Askers;

static void collect_asker(const Elf64_Sym *symbol, const char *name, void *data) {
    Askers *askers = data;
    if (name[0] != 'd' || symbol->st_shndx == SHN_UNDEF ||
        known_function(name) != KNOWN_ASKS_CALLER || askers->count == COUNT_OF(askers->addresses))
        return;
    uintptr_t address = askers->bias + symbol->st_value;
    size_t place = askers->count++;
    for (; place && askers->addresses[place - 1] > address; place--)
        askers->addresses[place] = askers->addresses[place - 1];
    askers->addresses[place] = address;
}

/* A traced function that ends by jumping to dlopen() would pass a stub off as its caller. */
static Area *unwrap_loader_calls(const Image *image) {
    Askers askers = {.bias = image->bias};
    symbols_visit_dynamic(image, collect_asker, &askers);
    return take_functions(image, askers.addresses, askers.count, (uintptr_t)machine_unwrap_thunk);
}

#pragma weak _Unwind_RaiseException

/* If this unwinder may be the one that throws, it enters a landing pad by writing to the place of
 * that frame's return address. Behind a stub there is no such place. */
static void suit_nongnu_unwinder(const Image *image) {
    uintptr_t thrower = (uintptr_t)_Unwind_RaiseException;
    machine_stubs_are_two_frames = true;
    if (!thrower || image_holds(image, thrower))
        stubs_avoid_landing_pads();
}

Area *patcher_take_module(const Image *image, bool is_idle) {
    if (is_off_limits(image))
        return NULL;
    if (known_as_nongnu_unwinder(image))
        suit_nongnu_unwinder(image);
    Area *area = NULL;
    bool is_wanted = patch_host.wants_module(image->path, image->is_executable);
    bool has_values = patch_host.wants_values && patch_host.wants_values(image->map);
    bool has_imports = false;
    Image traced = *image;
    traced.is_for_values = !is_wanted;
    if (is_wanted || has_values)
        area = trace_module(&traced, is_idle, has_values, &has_imports);
    if (!has_imports && wants_imports(true) && imports_have_hooks(image))
        take_hooked_imports(image, is_idle);
    list_free(&redirects);
    if (!area && is_idle && has_soname(image, "libc.so."))
        area = unwrap_loader_calls(image);
    return area;
}

bool patcher_open_image(Image *image, uintptr_t address) {
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 &&
           image_open(image, object.dlfo_link_map);
}

bool patcher_take_function(uintptr_t function, uintptr_t thunk) {
    Image image;
    return patcher_open_image(&image, function) && take_functions(&image, &function, 1, thunk);
}
