#include "base/text.h"

#include <poll.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

void text_add_bytes(Text *text, const char *bytes, size_t count) {
    size_t room = text->capacity - 1 - text->length;
    size_t taken = count < room ? count : room;
    memcpy(text->chars + text->length, bytes, taken);
    text->length += taken;
    text->chars[text->length] = '\0';
}

void text_add_all(Text *text, const char *const *strings) {
    for (; *strings; strings++)
        text_add_bytes(text, *strings, strlen(*strings));
}

void text_add_number(Text *text, uint64_t number, unsigned base) {
    char written[20];
    size_t start = sizeof written;
    do
        written[--start] = digits[number % base];
    while (number /= base);
    text_add_bytes(text, written + start, sizeof written - start);
}

uint64_t text_read_number(const char **cursor, unsigned base) {
    uint64_t number = 0;
    for (const char *digit; (digit = memchr(digits, **cursor | (**cursor >= 'A' ? ' ' : 0), base));
         ++*cursor)
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit - digits, &number))
            number = UINT64_MAX;
    return number;
}

void text_read_lines(int fd, void (*use)(char *line, void *data), void *data) {
    static char text[32 * 1024];
    size_t kept = 0;
    for (long got; (got = SYSTEM_CALL(read, fd, text + kept, sizeof text - kept)) > 0;) {
        char *line = text, *end = text + kept + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            use(line, data);
        }
        kept = (size_t)(end - line) % sizeof text; /* the start of an overlong line is dropped */
        memmove(text, line, kept);
    }
}

const char *text_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

uint64_t text_hash(const char *text) {
    uint64_t hash = 0xCBF29CE484222325u; /* FNV-1a */
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3u;
    return hash;
}

size_t text_trimmed_length(const char *text, size_t length) {
    while (length > 0 && strchr(TEXT_BLANKS, text[length - 1]))
        length--;
    return length;
}

Text text_complaints;

void text_complain(const char *const *strings) {
    enum { LONGEST_PART = 256 };
    char line[512];
    Text text = TEXT_IN(line);
    TEXT_ADD(&text, "ftrace: ");
    for (; *strings; strings++) {
        size_t length = strlen(*strings);
        TEXT_ADD(&text, length > LONGEST_PART ? "..." : "",
                 *strings + (length > LONGEST_PART ? length - LONGEST_PART : 0));
    }
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)line[i] < ' ')
            line[i] = ' ';
    line[text.length] = '\n';
    if (text_complaints.capacity) {
        text_add_bytes(&text_complaints, line, text.length + 1);
        return;
    }
    /* Signals are blocked, and stderr may be a pipe that nobody reads. */
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec longest_wait = {.tv_nsec = NS_PER_SECOND / 4};
    if (SYSTEM_CALL(ppoll, &room, 1, &longest_wait, NULL, 0) != 0)
        system_write(STDERR_FILENO, line, text.length + 1, -1);
}
