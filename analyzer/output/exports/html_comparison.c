/* The page of a comparison: both sides' trees, coloured by what changed, and the verdicts. */
#include <math.h>

#include "base/units.h"
#include "output/diff/phrases.h"
#include "output/exports/exports.h"
#include "output/exports/html_page.h"

static void write_sides(Json *json, const char *key, const int64_t ns[SIDES]) {
    json_begin_object(json, key);
    for (Side side = BASE; side < SIDES; side++)
        json_integer(json, side_name(side), ns[side]);
    json_end_object(json);
}

static void write_change(const HtmlPage *page, const Change *change) {
    static const char *const presences[] = {[ADDED] = "added", [REMOVED] = "removed"};
    Json *json = page->json;
    const Interval *interval = &change->change_ns;
    g_autofree char *description = phrase_change(change);
    json_begin_object(json, NULL);
    html_page_function(page, "function", change->function);
    json_string(json, "verdict",
                change->is_helper && !change->verdict ? "library" : verdict_name(change->verdict));
    json_string(json, "presence", presences[change->presence]);
    json_bool(json, "uncertain", change->mostly_hooks);
    write_sides(json, "self", change->ns);
    write_sides(json, "judged", change->charged_ns);
    json_real(json, "corrected", interval->estimate);
    json_real(json, "margin",
              fmax(interval->high - interval->estimate, interval->estimate - interval->low));
    html_page_text(page, "description", description);
    json_end_object(json);
}

static void write_verdicts(const HtmlPage *page, const Comparison *comparison) {
    Json *json = page->json;
    g_autofree char *summary = phrase_verdict(comparison);
    g_autofree char *method = phrase_method(comparison);
    json_begin_object(json, "comparison");
    json_string(json, "verdict", verdict_name(comparison->verdict));
    html_page_text(page, "summary", summary);
    html_page_text(page, "method", method);
    json_begin_array(json, "functions");
    for (guint i = 0; i < comparison->changes->len; i++)
        write_change(page, &g_array_index(comparison->changes, Change, i));
    json_end_array(json);
    json_end_object(json);
}

static void write_side(const HtmlPage *page, Side side, const Difference *difference,
                       const Change *total) {
    Json *json = page->json;
    g_autofree char *label = g_strdup_printf("Times of the %s", side_name(side));
    html_page_begin_part(page, side_name(side), label, difference->tree, difference->changes);
    json_begin_object(json, "facts");
    json_string(json, "Base", format_duration(total->ns[BASE]).text);
    json_string(json, "Head", format_duration(total->ns[HEAD]).text);
    json_string(json, "Change", phrase_measured(total).text);
    json_end_object(json);
    json_end_object(json);
}

void html_write_comparison(const Output *output, const Comparison *comparison) {
    g_autoptr(Difference) head = difference_new(comparison, HEAD);
    g_autoptr(Difference) base = difference_new(comparison, BASE);
    const char *command = comparison->profiles[HEAD]->run.command;
    HtmlPage page = html_page_begin(output, head->tree, *command ? command : "comparison");
    json_begin_array(page.json, "parts");
    write_side(&page, HEAD, head, &comparison->total);
    write_side(&page, BASE, base, &comparison->total);
    json_end_array(page.json);
    write_verdicts(&page, comparison);
    html_page_end(&page, comparison->warnings);
}
