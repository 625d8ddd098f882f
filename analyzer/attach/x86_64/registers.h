/* What the kernel leaves in %rax when a stop has interrupted a system call. */
#ifndef ATTACH_REGISTERS_H
#define ATTACH_REGISTERS_H

enum {
    RESTART_FIRST = 512,
    RESTART_UNLESS_HANDLED = 514,
    RESTART_WITH_TIME_LEFT = 516, /* by restart_syscall() */
};

#endif
