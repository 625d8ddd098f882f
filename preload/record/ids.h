/* The numbers that events use for functions, labels and sampled addresses. Each is defined in the
 * trace when it is first asked for. Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_IDS_H
#define PRELOAD_IDS_H

#include "record/thread.h"

/* What is known of a function or a label by its name. */
typedef union {
    struct {
        uint32_t id; /* 0 if there was no room for one */
        bool is_excluded, is_focused, starts_recording, is_timed;
    };
    uint64_t bits;
} Facts;

/* For a new process. Only inside a section, with the lock held. */
bool ids_begin(void);

/* Of a hooked or a patched frame. */
Facts ids_of_function(Thread *thread, const Frame *frame);

uint32_t ids_of_address(Thread *thread, uintptr_t address);

/* A region or a mark, or NULL. It lasts, whatever becomes of `name`. */
const Label *ids_label(Thread *thread, const char *name);

static inline Facts ids_of_label(const Label *label) {
    return (Facts){.bits = label ? label->facts : 0};
}

/* A module has been unloaded. With the lock held. */
void ids_forget_addresses(void);

#endif
