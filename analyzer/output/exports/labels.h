/* Names and numbers for functions in other people's formats. Viewers merge whatever has the same
 * name, so two functions never share a label. */
#ifndef EXPORTS_LABELS_H
#define EXPORTS_LABELS_H

#include "output/output.h"
#include "profile/profile.h"

typedef struct {
    const Function *function;
    uint32_t id;          /* from 0, without gaps */
    char *text;           /* made safe by text_safe() */
    const char *unscoped; /* the end of `text`, without namespaces and classes */
} Label;

typedef struct Labels Labels;

/* Starts with the functions of `profile`, whose ids are their places in Profile.functions. */
Labels *labels_new(const Output *output, const Profile *profile);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

/* Adds the function if it is new. */
const Label *labels_get(Labels *labels, const Function *function);

/* Every Label so far, by its id. */
const GPtrArray *labels_all(const Labels *labels);

/* A safe text with the name, entry function and id: "server: accept_loop (tid 412)". */
char *label_of_thread(const ThreadInfo *thread);

#endif
