/* From the file names in debug information to paths that can be opened. */
#ifndef SYMBOLS_SOURCE_PATHS_H
#define SYMBOLS_SOURCE_PATHS_H

/* `file` was compiled in `directory` (or NULL) for the binary at `binary_path`. Both may be
 * relative to a root that the build left out (-ffile-prefix-map=ROOT=.), which is then looked for
 * here and above the binary. The caller frees the path. */
char *source_path(const char *file, const char *directory, const char *binary_path);

#endif
