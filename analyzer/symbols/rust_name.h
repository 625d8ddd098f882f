/* Rust's symbols and their demangled names. */
#ifndef SYMBOLS_RUST_NAME_H
#define SYMBOLS_RUST_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Of the first `length` bytes, which leave out suffixes such as .llvm.123. */
bool rust_is_symbol(const char *symbol, size_t length);

/* The name without generic arguments: <alloc::vec::Vec<u8>>::extend::<I> is
 * alloc::vec::Vec::extend. The caller frees it. */
char *rust_name_outline(const char *name);

#endif
