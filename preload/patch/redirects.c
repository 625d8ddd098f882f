#include "patch/redirects.h"

List redirects;

/* NULL if none ends after `address`. */
static const Redirect *first_after(uintptr_t address) {
    const Redirect *all = redirects.items;
    size_t low = 0, high = redirects.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < redirects.count ? &all[low] : NULL;
}

uintptr_t redirects_target(uintptr_t end, uintptr_t target) {
    const Redirect *redirect = first_after(end - 1);
    return redirect && redirect->end == end ? redirect->target : target;
}

void redirects_read(uint8_t *bytes, uintptr_t address, size_t size) {
    for (size_t i = 0; i < size; i++, address++) {
        const Redirect *redirect = first_after(address);
        size_t place = redirect ? address + REDIRECT_SIZE - redirect->end : REDIRECT_SIZE;
        bytes[i] = place < REDIRECT_SIZE
                       ? (uint8_t)((redirect->target - redirect->end) >> 8 * place)
                       : *(const uint8_t *)address;
    }
}
