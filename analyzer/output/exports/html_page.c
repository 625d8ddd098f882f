#include "output/exports/html_page.h"

#include "output/exports/page.h"
#include "output/text.h"
#include "profile/edges.h"

void html_page_text(const HtmlPage *page, const char *key, const char *text) {
    g_autofree char *safe = text_safe(text);
    json_string(page->json, key, safe);
}

HtmlPage html_page_begin(const Output *output, const Profile *profile, const char *title) {
    fputs((const char *)page_before_data, output->stream);
    HtmlPage page = {output, json_new(output->stream, true), labels_new(output, profile),
                     &profile->run};
    json_begin_object(page.json, NULL);
    html_page_text(&page, "title", title);
    return page;
}

/* Sets `key` if the function is among `names`, which have ", " between them. */
static void write_if_listed(Json *json, const char *key, const Function *function,
                            const char *names) {
    g_auto(GStrv) list = g_strsplit(names, ", ", -1);
    if (g_strv_contains((const char *const *)list, function->qualified_name))
        json_bool(json, key, true);
}

static void write_kind(const HtmlPage *page, const Function *function) {
    static const char *const kinds[] = {[FUNCTION_TRACED] = "traced",
                                        [FUNCTION_SAMPLED] = "sampled",
                                        [FUNCTION_LABEL] = "region",
                                        [FUNCTION_UNKNOWN] = "unknown"};
    bool is_call = function->kind == FUNCTION_TRACED && function->is_library_call;
    json_string(page->json, "kind", is_call ? "call" : kinds[function->kind]);
    if (function->calls_are_partial)
        json_bool(page->json, "partial", true);
    if (is_call && page->run->libcall_modules) {
        write_if_listed(page->json, "untimed", function, page->run->untimed_libcalls);
        write_if_listed(page->json, "escaping", function, page->run->escaping_libcalls);
    }
}

static void write_functions(const HtmlPage *page) {
    const GPtrArray *labels = labels_all(page->labels);
    json_begin_array(page->json, "functions");
    for (guint id = 0; id < labels->len; id++) {
        const Label *label = labels->pdata[id];
        json_begin_object(page->json, NULL);
        json_string(page->json, "short", label->text);
        json_string(page->json, "unscoped", label->unscoped);
        write_kind(page, label->function);
        html_page_text(page, "name", label->function->name);
        html_page_text(page, "module", label->function->module->name);
        html_page_text(page, "file", label->function->file);
        json_integer(page->json, "line", label->function->line);
        json_end_object(page->json);
    }
    json_end_array(page->json);
}

void html_page_end(HtmlPage *page, const GPtrArray *warnings) {
    write_functions(page);
    json_begin_array(page->json, "warnings");
    for (guint i = 0; i < warnings->len; i++)
        html_page_text(page, NULL, warnings->pdata[i]);
    json_end_array(page->json);
    json_end_object(page->json);
    json_free(page->json);
    labels_free(page->labels);
    fputs((const char *)page_after_data, page->output->stream);
}

void html_page_function(const HtmlPage *page, const char *key, const Function *function) {
    json_integer(page->json, key, labels_get(page->labels, function)->id);
}

/* What a node's ancestors already have: nothing, its function, or its caller's call of it too. */
typedef enum { REPEATS_NOTHING, REPEATS_FUNCTION, REPEATS_EDGE } Repeats;

/* page/model.js reads the row, and takes what is missing at its end for 0. */
static void write_node(const HtmlPage *page, const Node *node, bool repeats_edge,
                       const PathChange *change) {
    Json *json = page->json;
    Repeats repeats = node->recursive ? REPEATS_FUNCTION : REPEATS_NOTHING;
    json_begin_array(json, NULL);
    json_integer(json, NULL, node->parent);
    html_page_function(page, NULL, node->function);
    json_integer(json, NULL, node->calls);
    json_integer(json, NULL, node->self_ns);
    json_integer(json, NULL, repeats_edge ? REPEATS_EDGE : repeats);
    if (node->blocked_ns || node->preempted_ns || change) {
        json_integer(json, NULL, node->blocked_ns);
        json_integer(json, NULL, node->preempted_ns);
    }
    if (change) {
        json_integer(json, NULL, change->ns);
        json_real(json, NULL, change->colour);
    }
    json_end_array(json);
}

void html_page_begin_part(const HtmlPage *page, const char *key, const char *label,
                          const Profile *profile, const PathChange *changes) {
    g_autofree bool *repeated = profile_repeated_edges(profile);
    json_begin_object(page->json, NULL);
    json_string(page->json, "key", key);
    json_string(page->json, "label", label);
    json_begin_array(page->json, "nodes");
    for (uint32_t i = 1; i < profile->nodes->len; i++)
        write_node(page, profile_node(profile, i), repeated[i], changes ? &changes[i] : NULL);
    json_end_array(page->json);
}
