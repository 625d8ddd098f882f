/* Run under the shim. Asks for stubs until there are no more, and checks every answer. */
#include "find_patcher.h"

#include <stdio.h>
#include <stdlib.h>

/* One function, twice as long as the index, so that addresses in it collide. */
__asm__(".bss\n"
        "room: .cfi_startproc\n .skip 0x2000000\n .cfi_endproc\n"
        ".text");
extern char room[];

static inline __attribute__((always_inline)) uintptr_t address(long number) {
    return (uintptr_t)room + 1 + number / 2 * 12 + number % 2 * (PATCH_INDEX_MASK + 4);
}

__attribute__((noipa)) static int late(int n) {
    return n * n + 1;
}

int main(int argument_count, char **arguments) {
    const Patcher *patcher = find_patcher(arguments[1]);
    uintptr_t heap = (uintptr_t)malloc(16);
    if (patcher->find_stub(heap).status != PATCH_STUB_UNKNOWN ||
        patcher->make_stub(heap).status != PATCH_STUB_NO_UNWIND_ENTRY ||
        patcher->find_stub(heap).status != PATCH_STUB_NO_UNWIND_ENTRY)
        return 1;
    long count = 0;
    while (patcher->make_stub(address(count)).status == PATCH_STUB_FOUND)
        count++;
    long first = (patcher->find_stub(address(0)).address - patcher->stubs) / PATCH_STUB_SIZE;
    for (long i = 0; i < count; i++) {
        uintptr_t stub = patcher->find_stub(address(i)).address;
        if (patch_real_return(patcher, stub + PATCH_STUB_RETURN) != address(i) ||
            stub != patcher->stubs + (first + i) * PATCH_STUB_SIZE)
            return 2;
    }
    printf("%ld %d\n", first - 1 + count,
           patcher->find_stub(address(count)).status == PATCH_STUB_TABLE_FULL);
    return late(late(1)) != 5;
}
