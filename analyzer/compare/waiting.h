/* A thread that waits for a slower one is not the cause. */
#ifndef COMPARE_WAITING_H
#define COMPARE_WAITING_H

#include "compare/judge.h"

/* Judges each function that waits longer again, less as much as other threads have slowed down. */
void waiting_excuse(const Judge *judge, const Matching *matching, const DigestSet *head);

#endif
