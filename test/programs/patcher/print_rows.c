/* Prints what the .eh_frame reader makes of a library: "START END CFA RETURN_PLACE" for each row.
 */
#include "names/eh_frame.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

int main(int count, char **arguments) {
    struct link_map *map;
    struct dl_find_object object;
    EhFrame frame;
    if (count != 2 || dlinfo(dlopen(arguments[1], RTLD_LAZY), RTLD_DI_LINKMAP, &map) ||
        _dl_find_object(map->l_ld, &object) ||
        !eh_frame_open(&frame, (uintptr_t)object.dlfo_eh_frame, (uintptr_t)object.dlfo_map_start,
                       (uintptr_t)object.dlfo_map_end))
        return 1;
    for (size_t i = 0; i < frame.count; i++) {
        EhFunction function;
        EhRows rows;
        if (!eh_frame_function(&frame, i, &function))
            return 2;
        for (eh_rows_begin(&rows, &function); eh_rows_next(&rows);) {
            EhRule rule = rows.rule;
            if (eh_frame_rule(rows.start).bits != rule.bits ||
                eh_frame_rule(rows.end - 1).bits != rule.bits)
                return 3;
            printf("%lx %lx ", rows.start - map->l_addr, rows.end - map->l_addr);
            if (rule.kind == EH_CFA_REGISTER)
                printf("%d%+d %d\n", rule.base, rule.offset, rule.return_place);
            else
                printf("exp %d\n", rule.return_place);
        }
    }
}
