/* Files by their build id from the servers in DEBUGINFOD_URLS, through libdw, which caches them. */
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "symbols/binary.h"

typedef enum { FETCH_DEBUG_FILE, FETCH_BINARY } Fetch;

bool debuginfod_is_set(void);

/* NULL if no server is set, or none has a file with that build id. */
Binary *debuginfod_fetch(Fetch what, const char *build_id);

#endif
