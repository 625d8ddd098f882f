#include "store/control.h"

union ControlPage control_page;

void control_listen(int fd) {
    if (!system_map_over(&control_page, fd, 0, sizeof control_page.header))
        system_map_over(&control_page, -1, 0,
                        sizeof control_page.header); /* it may be unmapped now */
    else if (fd >= 0)
        __atomic_or_fetch(&control_page.header.control, FT_CONTROL_LISTENING, __ATOMIC_RELAXED);
}
