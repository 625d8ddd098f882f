/* Leads a module's calls of other modules through gates. The GOT stays as it is, so addresses
 * compare as before and the loader binds as it would. Needs the host's lock. */
#ifndef PRELOAD_PATCH_IMPORTS_H
#define PRELOAD_PATCH_IMPORTS_H

#include "patch/image.h"
#include "patch/interface.h"

/* The modules that are taken from now on were loaded together with this one. */
void imports_begin_group(const struct link_map *first);

bool imports_have_hooks(const Image *image);

/* Before any of its functions is patched. Reports to the host, which is all that it does with a
 * `refusal`. Leaves `redirects` filled. */
void imports_take(const Image *image, bool has_hooks, FtPatchRefusal refusal);

#endif
