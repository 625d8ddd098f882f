/* Where patching did less than was asked for. */
#ifndef PROFILE_PATCH_WARNINGS_H
#define PROFILE_PATCH_WARNINGS_H

#include "profile/profile.h"

/* A program that is running may yet load what a glob is meant for. */
void add_patch_warnings(Profile *profile, const Patching *patching, bool is_running);

#endif
