#include "output/source_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "output/option_values.h"
#include "symbols/binary.h"

enum { TAB_WIDTH = 4, MAX_SOURCE_MIB = 256 };

typedef struct {
    char *old;
    char *new;
} Mapping;

static GSList *mappings; /* the last one given comes first */

static OPTION_CALLBACK(add_mapping) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value)
        return fail(error, "--source-map takes OLD=NEW, such as /build/app=., not \"%s\"", value);
    Mapping mapping = {g_strndup(value, equals - value), g_strdup(equals[1] ? equals + 1 : ".")};
    mappings = g_slist_prepend(mappings, g_memdup2(&mapping, sizeof mapping));
    return TRUE;
}

const GOptionEntry source_file_options[] = {
    VALUE_OPTION("source-map", "OLD=NEW", add_mapping, "Look in NEW for sources compiled in OLD"),
    G_OPTION_ENTRY_NULL,
};

/* What follows `prefix` in `file` if that is a whole folder or the whole path, or else NULL. */
static const char *after_prefix(const char *file, const char *prefix) {
    size_t length = strlen(prefix);
    while (length > 0 && prefix[length - 1] == '/')
        length--;
    if (strncmp(file, prefix, length) == 0 && (file[length] == '/' || file[length] == '\0'))
        return file + length;
    return g_str_equal(prefix, ".") && !g_path_is_absolute(file) ? file : NULL;
}

/* The first mapped path that exists; failing that, the first that was tried. */
static char *map_path(const char *file) {
    g_autofree char *missing = NULL;
    for (const GSList *link = mappings; link; link = link->next) {
        const Mapping *mapping = link->data;
        const char *rest = after_prefix(file, mapping->old);
        g_autofree char *path = rest ? g_build_filename(mapping->new, rest, NULL) : NULL;
        if (path && g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
        if (!missing)
            missing = g_steal_pointer(&path);
    }
    bool use_original = !missing || g_file_test(file, G_FILE_TEST_EXISTS);
    return use_original ? g_strdup(file) : g_steal_pointer(&missing);
}

static char *expand_line(const char *start, const char *end) {
    GString *line = g_string_sized_new(end - start);
    for (const char *at = start; at < end; at++) {
        if (*at == '\t')
            g_string_append_printf(line, "%*s", (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
        else
            g_string_append_c(line, *at);
    }
    return g_strchomp(g_string_free(line, FALSE));
}

static void split_lines(SourceFile *source, const char *text, size_t size) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    GPtrArray *lines = g_ptr_array_new();
    size_t at = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    while (at < size) {
        const char *newline = memchr(text + at, '\n', size - at);
        const char *end = newline ? newline : text + size;
        g_ptr_array_add(lines, expand_line(text + at, end));
        at = end - text + 1;
    }
    source->line_count = lines->len;
    g_ptr_array_add(lines, NULL);
    source->lines = (char **)g_ptr_array_free(lines, FALSE);
}

static GMappedFile *map_file(const char *path, struct stat *status, GError **error) {
    int fd = open_regular_file(path, error);
    if (fd < 0)
        return NULL;
    GMappedFile *file = NULL;
    if (fstat(fd, status) != 0 || status->st_size > (off_t)MAX_SOURCE_MIB << 20)
        fail(error, "it is larger than %d MiB", MAX_SOURCE_MIB);
    else
        file = g_mapped_file_new_from_fd(fd, FALSE, error);
    close(fd);
    return file;
}

SourceFile *source_file_read(const char *file, const Module *module, GError **error) {
    g_autofree char *path = map_path(file);
    g_autoptr(GError) cause = NULL;
    struct stat status;
    g_autoptr(GMappedFile) contents = map_file(path, &status, &cause);
    if (!contents) {
        g_autofree char *folder = g_path_get_dirname(file);
        fail(error,
             "The source file %s cannot be read (%s). If it has moved, pass --source-map %s=DIR.",
             path, cause->message, folder);
        return NULL;
    }
    SourceFile *source = g_new0(SourceFile, 1);
    source->path = g_steal_pointer(&path);
    source->is_newer = module->file_size && module->file_mtime_ns &&
                       file_mtime_ns(&status) > module->file_mtime_ns;
    split_lines(source, g_mapped_file_get_contents(contents), g_mapped_file_get_length(contents));
    return source;
}

void source_file_free(SourceFile *source) {
    if (!source)
        return;
    g_free(source->path);
    g_strfreev(source->lines);
    g_free(source);
}

const char *source_file_line(const SourceFile *source, uint32_t line) {
    return source && line >= 1 && line <= source->line_count ? source->lines[line - 1] : "";
}
