/* Takes demangled C++ apart, one level at a time, into an outline and the lists that it omits:
 *
 *     void std::vector<int, std::allocator<int> >::push_back(int const&)
 *
 * is "std::vector::push_back" with the lists <int, std::allocator<int> > and (int const&). */
#ifndef SYMBOLS_CXX_NAME_H
#define SYMBOLS_CXX_NAME_H

#include <glib.h>
#include <stdbool.h>

/* A part of the demangled text, which must outlive everything here. */
typedef struct {
    const char *start;
    const char *end;
} Span;

/* Template arguments or parameters. */
typedef struct {
    size_t position; /* where in the outline it belongs */
    char bracket;    /* '<' or '(' */
    Span contents;   /* between the brackets */
    Span qualifiers; /* " const" and the like, after parameters */
} CxxList;

typedef struct {
    GString *outline;
    GArray *lists; /* CxxList, from left to right */
} CxxName;

/* The outline has no return type, ABI tags, or inline and anonymous namespaces. A list of template
 * arguments, empty if need be, comes before the parameters, so that overloads have equal shapes. */
CxxName *cxx_name_of_function(const char *demangled);

/* The outline of an item in a list also loses its namespaces. */
CxxName *cxx_name_of_item(Span item);

void cxx_name_free(CxxName *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxxName, cxx_name_free)

/* Moves the first item out of a list's contents. False if there is none. */
bool cxx_list_take_item(Span *contents, Span *item);

#endif
