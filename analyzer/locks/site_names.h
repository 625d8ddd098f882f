/* Finds the function of the program in a site's stack, past std::mutex::lock() and its like. */
#ifndef LOCKS_SITE_NAMES_H
#define LOCKS_SITE_NAMES_H

#include "calls/process.h"
#include "locks/lock_wait.h"

typedef struct SiteNames SiteNames;

SiteNames *site_names_new(Symbols *symbols);
void site_names_free(SiteNames *names);

/* Never NULL. Sites that look alike give the same, which belongs to `names`. */
const LockSite *site_names_find(SiteNames *names, const Process *process, uint32_t site);

#endif
