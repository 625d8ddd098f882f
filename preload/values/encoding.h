/* Values as events: see FT_VALUE. Anywhere. */
#ifndef PRELOAD_ENCODING_H
#define PRELOAD_ENCODING_H

#include "record/log_values.h"

/* By branches, for a processor that would make later loads wait until it knows where a store goes.
 */
ALWAYS_INLINE bool encoding_try_number(LogRun *run, uint32_t place, uint64_t number) {
    number = ft_zigzag(number);
    uint32_t first = number & ((1 << FT_VALUE_FIRST_BITS) - 1);
    uint64_t rest = number >> FT_VALUE_FIRST_BITS, last = rest >> FT_OPERAND_BITS;
    if (!rest)
        return log_extend_run(run, ft_value_code(place, 0, first));
    return log_extend_run(run, ft_value_code(place, last ? 2 : 1, first)) &&
           log_extend_run(run, ft_code(FT_VALUE_PART, (uint32_t)rest)) &&
           (!last || log_extend_run(run, ft_code(FT_VALUE_PART, (uint32_t)last)));
}

/* These three only where the sink is a log. `label` is 0 but for a tag or a counter. */
void encoding_add_number(Thread *thread, uint32_t place, uint32_t label, uint64_t number);
void encoding_add_counter(Thread *thread, uint32_t label, uint64_t number);

/* `text` may be NULL. One that is longer than FT_LONGEST_TEXT is cut. */
void encoding_add_text(Thread *thread, uint32_t place, uint32_t label, const char *text,
                       size_t length);

/* Takes back the values of the top frame if it is too short for FTRACE_MIN_TIME, and they are all
 * that would keep it. */
bool encoding_retract(Thread *thread);

#endif
