/* What the private copy of libiberty's demanglers asks of libc, and the shim must not: see --wrap
 * in meson.build. */
#include <stdarg.h>
#include <string.h>

#include "base/text.h"

/* Only Rust names that are not ASCII need memory. They stay mangled. */
void *__wrap_malloc(size_t size) {
    (void)size;
    return NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    (void)memory, (void)size;
    return NULL;
}

void __wrap_free(void *memory) {
    (void)memory;
}

/* Every format is one integer, such as "%d" or "%llx". */
static int print_number(char *chars, const char *format, va_list arguments) {
    enum { LONGEST = 21 };
    size_t longs = strspn(format + 1, "l");
    char conversion = format[1 + longs];
    long long number = longs == 0   ? (long long)va_arg(arguments, int)
                       : longs == 1 ? (long long)va_arg(arguments, long)
                                    : va_arg(arguments, long long);
    bool is_negative = conversion == 'd' && number < 0;
    Text text = {.chars = text_emptied(chars), .capacity = LONGEST};
    TEXT_ADD(&text, is_negative ? "-" : "");
    text_add_number(&text, is_negative ? -(uint64_t)number : (uint64_t)number,
                    conversion == 'x' ? 16 : 10);
    return (int)text.length;
}

#define DEFINE_PRINTER(name, ...)                                                                  \
    int __wrap_##name(char *chars, __VA_ARGS__, ...) {                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        int length = print_number(chars, format, arguments);                                       \
        va_end(arguments);                                                                         \
        return length;                                                                             \
    }

#define UNUSED __attribute__((unused))

DEFINE_PRINTER(sprintf, const char *format)
DEFINE_PRINTER(snprintf, UNUSED size_t size, const char *format)
DEFINE_PRINTER(__sprintf_chk, UNUSED int flag, UNUSED size_t room, const char *format)
DEFINE_PRINTER(__snprintf_chk, UNUSED size_t size, UNUSED int flag, UNUSED size_t room,
               const char *format)
