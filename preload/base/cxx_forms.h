/* The shorter forms in which reports print a demangled C++ name that has no return type, such as
 * `std::vector<int, std::allocator<int> >::clear()`. */
#ifndef PRELOAD_CXX_FORMS_H
#define PRELOAD_CXX_FORMS_H

#include "base/text.h"

/* Without template arguments, parameters, ABI tags, and inline and anonymous namespaces:
 * `std::vector::clear`. */
void cxx_add_outline(Text *outline, const char *name);

/* Whether `form` is the name with any of those left out, or the last template arguments of a list,
 * or the scopes inside one: `std::vector<int>::clear`, `Box<int, ...>::open`. It may end in `*`. */
bool cxx_is_form_of(const char *form, const char *name);

/* Past the list that opens at `at` with `<`, `(` or `{`; NULL if its line does not close it. */
const char *cxx_past_list(const char *at);

/* Past the word at `at`, with its symbol if that is `operator`. */
const char *cxx_past_word(const char *at);

#endif
