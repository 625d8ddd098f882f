/* Strings without stdio, locales or the heap. */
#ifndef PRELOAD_TEXT_H
#define PRELOAD_TEXT_H

#include "base/system.h"

/* Always ends in NUL; what does not fit is dropped. */
typedef struct {
    char *chars;
    size_t capacity;
    size_t length;
} Text;

static inline char *text_emptied(char *chars) {
    chars[0] = '\0';
    return chars;
}

#define TEXT_IN(array) ((Text){.chars = text_emptied(array), .capacity = sizeof(array)})
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

void text_add_bytes(Text *text, const char *bytes, size_t count);
void text_add_all(Text *text, const char *const *strings);
#define TEXT_ADD(text, ...) text_add_all(text, STRINGS(__VA_ARGS__))
void text_add_number(Text *text, uint64_t number, unsigned base);

/* Reads digits and moves `*cursor` past them. Saturates. */
uint64_t text_read_number(const char **cursor, unsigned base);

/* Calls `use` with each line of a file, less its newline. Only with the lock held. */
void text_read_lines(int fd, void (*use)(char *line, void *data), void *data);

/* What follows the last slash. */
const char *text_file_name(const char *path);

uint64_t text_hash(const char *text);

#define TEXT_BLANKS " \t\r\n"

/* `length`, less the blanks at the end. */
size_t text_trimmed_length(const char *text, size_t length);

/* If it has room for any, complaints go here and not to stderr. */
extern Text text_complaints;

/* Prints "ftrace: ...", as one line on stderr. Signals must be blocked. */
void text_complain(const char *const *strings);
#define COMPLAIN(...) text_complain(STRINGS(__VA_ARGS__))

#endif
