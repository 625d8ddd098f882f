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
    HtmlPage page = {output, json_new(output->stream, true), labels_new(output, profile)};
    json_begin_object(page.json, NULL);
    html_page_text(&page, "title", title);
    return page;
}

static void write_functions(const HtmlPage *page) {
    static const char *const kinds[] = {[FUNCTION_TRACED] = "traced",
                                        [FUNCTION_SAMPLED] = "sampled",
                                        [FUNCTION_LABEL] = "region",
                                        [FUNCTION_UNKNOWN] = "unknown"};
    const GPtrArray *labels = labels_all(page->labels);
    json_begin_array(page->json, "functions");
    for (guint id = 0; id < labels->len; id++) {
        const Label *label = labels->pdata[id];
        json_begin_object(page->json, NULL);
        json_string(page->json, "short", label->text);
        json_string(page->json, "unscoped", label->unscoped);
        json_string(page->json, "kind", kinds[label->function->kind]);
        if (label->function->calls_are_partial)
            json_bool(page->json, "partial", true);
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
