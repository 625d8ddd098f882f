/* One thread, stopped by ptrace. If this process dies, the kernel lets the thread go on as it is,
 * so no step leaves it in a state that needs a further one. */
#ifndef ATTACH_TRACEE_H
#define ATTACH_TRACEE_H

#include <signal.h>
#include <sys/user.h>

#include "attach/target.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

typedef struct {
    const Target *target;
    pid_t tid;
    struct user_regs_struct registers; /* the program's own, to go on with */
    bool is_stopped;
    uint64_t frame; /* while it is borrowed: see session.h */
} Tracee;

typedef enum { TRACEE_STOPPED, TRACEE_GONE, TRACEE_REFUSED, TRACEE_STUCK } TraceeOutcome;

/* A thread that is stuck stays attached until this process ends. */
TraceeOutcome tracee_stop(Tracee *tracee, const Target *target, pid_t tid);

/* It goes on, and is watched. */
void tracee_release(Tracee *tracee);
void tracee_release_with(Tracee *tracee, int signal_number);

/* Stops every thread but `except`, and adds them to an array of Tracee. On a failure, those that
 * were stopped are there too. */
TraceeOutcome tracees_stop_all(GArray *tracees, const Target *target, pid_t except);

/* The kernel queues a signal that the program ignores if it is meant for a traced thread, and may
 * wake any other thread for it. So while one is traced, all are, and their calls are restarted. */
void tracees_watch(const Target *target);
void tracees_stop_watching(const Target *target);

/* The signal that it has stopped for with this status, or 0. One of the shim's sampling timer is
 * dropped: after a stop, its handler would end a wait of the program's. */
int tracee_signal(const Tracee *tracee, int status);

/* Sleeps for a moment, and looks after the watched threads. */
void tracees_idle(void);

/* Waits for its next stop, and gives the status as ptrace has it. */
TraceeOutcome tracee_wait(Tracee *tracee, int seconds, int *status);

/* ---- These belong to the processor's folder. ---- */

/* Reads the registers, and undoes what the stop itself has done to a system call. */
bool tracee_restart_call(Tracee *tracee);

/* The same, for a thread that may then run other code before it goes on. */
bool tracee_settle(Tracee *tracee);

uint64_t tracee_pc(const Tracee *tracee);
uint64_t tracee_sp(const Tracee *tracee);
uint64_t tracee_fp(const Tracee *tracee);

/* Where it will go on, which is before tracee_pc() if a system call is to be restarted. */
uint64_t tracee_next_pc(const Tracee *tracee);

/* To a copy of the same instructions, or to where a jump leads. */
bool tracee_move(Tracee *tracee, uint64_t next_pc);

bool tracee_is_waiting(const Tracee *tracee);          /* in a system call */
bool tracee_fears_signals(const Tracee *tracee);       /* one that even an ignored signal ends */
bool tracee_may_await_libc_lock(const Tracee *tracee); /* such as malloc's */

/* Adds to an array of uint64_t the program counter in everything on its stack that looks like a
 * signal's frame. Some may be left over from handlers that have returned. */
void tracee_find_interruptions(const Tracee *tracee, GArray *pcs);

#endif
