/* Prints the source lines of the addresses on stdin as `llvm-addr2line -i` does, with a blank line
 * after each, so that the two can be compared. */
#include <inttypes.h>
#include <stdio.h>

#include "symbols/binary.h"
#include "symbols/lines.h"
#include "symbols/symbols.h"

int main(int argc, char **argv) {
    g_autoptr(Binary) binary = argc == 2 ? binary_open(argv[1], NULL) : NULL;
    if (!binary) {
        fputs("usage: print_lines BINARY < ADDRESSES\n", stderr);
        return 2;
    }
    g_autoptr(Symbols) symbols = symbols_new(NULL);
    const Module *module =
        symbols_module(symbols, &(Module){.path = binary->path,
                                          .build_id = binary->build_id,
                                          .file_size = binary->file_size,
                                          .file_mtime_ns = binary->file_mtime_ns});
    for (uint64_t address; scanf("%" SCNx64, &address) == 1;) {
        const GArray *lines = lines_at(module, address);
        for (size_t i = 0; i < lines->len; i++) {
            const SourceLine *line = &g_array_index(lines, SourceLine, i);
            printf("%s:%u\n", line->file, line->line);
        }
        puts(lines->len ? "" : "??:0\n");
    }
    return 0;
}
