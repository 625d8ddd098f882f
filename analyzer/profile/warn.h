/* Adds a warning to a profile. */
#ifndef PROFILE_WARN_H
#define PROFILE_WARN_H

#include "profile/profile.h"

G_GNUC_PRINTF(2, 3) static inline void warn(Profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(profile->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

#endif
