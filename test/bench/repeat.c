/* Linked with -Wl,--wrap=main, it runs a workload as often as its argument says. */
#include <stdlib.h>

int __real_main(void);

int __wrap_main(int count, char **arguments) {
    int status = 0;
    for (int left = count > 1 ? atoi(arguments[1]) : 1; left > 0; left--)
        status |= __real_main();
    return status;
}
