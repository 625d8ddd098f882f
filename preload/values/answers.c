#include "values/answers.h"

#include <fcntl.h>
#include <limits.h>
#include <time.h>

#include "base/arena.h"
#include "base/settings.h"
#include "store/records.h"

enum { LOOK_EVERY_NS = 500000, MOST_LOOKS = 240000 };

/* A module may be loaded again and again. */
typedef struct Answer {
    const char *name;
    Entry *entries;
    struct Answer *next;
} Answer;

static const char *folder;
static Entry *given_entries;
static Answer *answers;

void entries_add(Entry **list, const Signature *signature, size_t index) {
    Entry *entry = signature ? arena_allocate(sizeof *entry) : NULL;
    if (entry) {
        *entry = (Entry){signature, index, *list};
        *list = entry;
    }
}

static Entry *read_lines(char *text) {
    Entry *entries = NULL;
    for (char *end; text && (end = strchr(text, '\n')); text = end + 1) {
        const char *rest = text + 1;
        *end = '\0';
        if (*text == FT_ARGS_MATCHED)
            patterns_note_match(&settings.args, (size_t)text_read_number(&rest, 10));
        else if (*text == FT_ARGS_WARNING)
            records_note_for_good(STRINGS(rest));
        else if (*text)
            entries_add(&entries, signature_parse(text, &rest), SIZE_MAX);
    }
    return entries;
}

bool answers_prepare(void) {
    const char *given = settings_variable(FT_ARGS_ANSWERS_VARIABLE);
    folder = given ? NULL : settings_variable(FT_ARGS_FOLDER_VARIABLE);
    given_entries = read_lines((char *)given);
    return folder || given;
}

static int open_in_folder(const char *name, int flags) {
    static char path[PATH_MAX];
    TEXT_ADD(&TEXT_IN(path), folder, "/", name);
    return system_open(path, flags | O_NONBLOCK);
}

/* With no question, only tells whether the analyzer is still there. */
static bool put_question(const char *question, size_t size) {
    int fd = open_in_folder(FT_ARGS_FIFO, O_WRONLY);
    if (fd < 0)
        return false;
    bool is_put = system_write(fd, question, size, -1) == 0;
    system_close(fd);
    return is_put;
}

static int open_answer(const char *name, const char *path) {
    static char chars[PIPE_BUF]; /* which is written in one piece */
    Text question = TEXT_IN(chars);
    TEXT_ADD(&question, name, " ", path);
    int fd = open_in_folder(name, O_RDONLY);
    for (int look = 0; fd < 0 && look < MOST_LOOKS; look++) {
        if (!put_question(chars, look ? 0 : question.length + 1))
            break;
        SYSTEM_CALL(nanosleep, &(struct timespec){.tv_nsec = LOOK_EVERY_NS}, NULL);
        fd = open_in_folder(name, O_RDONLY);
    }
    return fd;
}

static Entry *fetch(const char *name, const char *path) {
    struct statx status;
    int fd = open_answer(name, path);
    if (fd < 0) {
        records_note_for_good(STRINGS(
            "A process could not reach the analyzer, which reads the types for --args. Some "
            "of its values may be missing."));
        return NULL;
    }
    size_t size = system_fstat(fd, &status) == 0 ? (size_t)status.stx_size : 0;
    char *text = size ? system_allocate(size + 1) : NULL;
    Entry *entries = text && system_read_at(fd, text, size, 0) > 0 ? read_lines(text) : NULL;
    if (text)
        system_unmap(text, size + 1);
    system_close(fd);
    return entries;
}

const Entry *answers_about(const char *path) {
    struct statx status;
    if (!folder || system_stat(path, &status) != 0)
        return given_entries;
    char chars[128];
    Text name = TEXT_IN(chars);
    const uint64_t identity[] = {text_hash(path), status.stx_ino, status.stx_size,
                                 (uint64_t)status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec};
    for (size_t i = 0; i < COUNT_OF(identity); i++) {
        TEXT_ADD(&name, i ? "-" : "");
        text_add_number(&name, identity[i], 16);
    }
    for (const Answer *answer = answers; answer; answer = answer->next)
        if (strcmp(answer->name, chars) == 0)
            return answer->entries;
    Answer *answer = arena_allocate(sizeof *answer);
    if (!answer || !(answer->name = arena_copy(chars, name.length)))
        return NULL;
    answer->entries = fetch(chars, path);
    answer->next = answers;
    __atomic_store_n(&answers, answer, __ATOMIC_RELEASE); /* another thread may fork */
    return answer->entries;
}
