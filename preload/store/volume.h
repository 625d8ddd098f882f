/* What the file system under a new trace can do. Only inside a section. */
#ifndef PRELOAD_VOLUME_H
#define PRELOAD_VOLUME_H

#include "base/system.h"

/* Prepares an empty file to have shared mappings. False if it cannot have any, or if a store to one
 * could find the disk full, which is a SIGBUS. */
bool volume_prepare_mappings(int fd);

#endif
