#include "check/diagnosis.h"

static const char *keep(Diagnosis *diagnosis, const char *text) {
    return g_string_chunk_insert(diagnosis->strings, text);
}

Diagnosis *diagnosis_new(const FileFacts *file) {
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){.kind = file->kind,
                             .needs_preload = true,
                             .files = g_array_new(FALSE, FALSE, sizeof(CheckedFile)),
                             .findings = g_array_new(FALSE, FALSE, sizeof(Finding)),
                             .strings = g_string_chunk_new(4096)};
    diagnosis->path = keep(diagnosis, file->path);
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis) {
    if (!diagnosis)
        return;
    g_array_unref(diagnosis->files);
    g_array_unref(diagnosis->findings);
    g_string_chunk_free(diagnosis->strings);
    g_free(diagnosis);
}

void diagnosis_add_file(Diagnosis *diagnosis, const FileFacts *file, bool traced) {
    CheckedFile checked = {.path = keep(diagnosis, file->path),
                           .kind = file->kind,
                           .instrumented = is_instrumented(file),
                           .traced = traced,
                           .is_shim = defines_ftrace(file) && !is_instrumented(file) &&
                                      file->kind == FILE_LIBRARY};
    g_array_append_val(diagnosis->files, checked);
    diagnosis->traced |= traced;
}

void diagnosis_add(Diagnosis *diagnosis, Finding finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding.file = keep(diagnosis, finding.file);
    finding.message = keep(diagnosis, message);
    finding.fix = keep(diagnosis, finding.fix);
    GArray *findings = diagnosis->findings;
    size_t place = findings->len;
    while (place > 0 && g_array_index(findings, Finding, place - 1).severity > finding.severity)
        place--;
    g_array_insert_val(findings, place, finding);
}
