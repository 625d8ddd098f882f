/* What the shim and the analyzer share about FTRACE_ARGS. docs/why.md has its syntax.
 *
 * The shim reads no debug information, so it asks the analyzer about each module that it meets. It
 * writes "NAME PATH" and a NUL to the FIFO in the analyzer's folder, and waits for the file NAME to
 * appear there. Later processes find that file at once. Each line of this answer is one of:
 *
 *     MODULE+0xOFFSET(...)   an explicit entry
 *     =N                     the entry N of FTRACE_ARGS, counted from 0, has matched
 *     !TEXT                  a warning for the report */
#ifndef FTRACE_ARGS_H
#define FTRACE_ARGS_H

#include <stdbool.h>
#include <string.h>

#define FT_ARGS_FOLDER_VARIABLE "FTRACE_ARGS_FOLDER"
#define FT_ARGS_FIFO "questions"

/* For a process that cannot reach the folder: the answers for all of its modules. */
#define FT_ARGS_ANSWERS_VARIABLE "FTRACE_ARGS_ANSWERS"

enum { FT_ARGS_MATCHED = '=', FT_ARGS_WARNING = '!', FT_ARGS_MOST_LOADS = 6 };

/* An entry ends with its line, at a comment, or at a comma outside brackets. */
static inline const char *ft_args_end_of_entry(const char *entry) {
    const char *at = entry;
    for (int round = 0, angle = 0; *at && *at != '\n' && *at != '\r'; at++) {
        if (round <= 0 && angle <= 0 && (*at == ',' || *at == '#'))
            break;
        round += (*at == '(') - (*at == ')');
        bool opens_template = *at == '<' && at[1] != '<' && at[1] != '=' && at[1] != ',' &&
                              at[1] != '(' && round <= 0;
        angle += opens_template - (*at == '>' && angle > 0 && round <= 0);
    }
    return at;
}

/* Types follow a single colon, which no C++ name has but in an ABI tag. */
static inline bool ft_args_is_explicit(const char *entry) {
    bool is_in_tag = false;
    for (const char *at = entry; *at; at++) {
        is_in_tag = *at == '[' || (is_in_tag && *at != ']');
        if (*at == ':' && at[1] == ':')
            at++;
        else if (*at == ':' && !is_in_tag)
            return true;
    }
    return false;
}

static inline bool ft_args_has_wildcard(const char *glob) {
    return strpbrk(glob, "*?") != NULL;
}

/* Whoever writes * means the program's own functions, and not those of these modules. */
static inline bool ft_args_is_runtime(const char *file_name) {
    static const char *const names[] = {"libc.so.",     "libm.so.",  "libstdc++.so.",
                                        "libgcc_s.so.", "libc++.so", "libc++abi.so"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(file_name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

#endif
