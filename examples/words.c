/* Counts the words of a made-up text. Its hot spot is the linear search in find_entry(). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 20000, WORD_LENGTH = 4, LETTERS = 6 };

typedef struct {
    const char *word;
    int count;
} Entry;

static char text[WORDS][WORD_LENGTH + 1];
static Entry entries[WORDS];
static int entry_count;

static void make_word(char *word) {
    for (int i = 0; i < WORD_LENGTH; i++)
        word[i] = (char)('a' + rand() % LETTERS);
}

static void make_text(void) {
    for (int i = 0; i < WORDS; i++)
        make_word(text[i]);
}

static Entry *find_entry(const char *word) {
    for (int i = 0; i < entry_count; i++)
        if (strcmp(entries[i].word, word) == 0)
            return &entries[i];
    return NULL;
}

static Entry *add_entry(const char *word) {
    entries[entry_count].word = word;
    return &entries[entry_count++];
}

static void count_words(void) {
    for (int i = 0; i < WORDS; i++) {
        Entry *entry = find_entry(text[i]);
        if (!entry)
            entry = add_entry(text[i]);
        entry->count++;
    }
}

static int by_falling_count(const void *left, const void *right) {
    return ((const Entry *)right)->count - ((const Entry *)left)->count;
}

static void print_commonest(void) {
    qsort(entries, entry_count, sizeof *entries, by_falling_count);
    printf("%d different words; \"%s\" occurs %d times\n", entry_count, entries[0].word,
           entries[0].count);
}

int main(void) {
    make_text();
    count_words();
    print_commonest();
    return 0;
}
