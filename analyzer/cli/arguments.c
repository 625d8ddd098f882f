#include "cli/arguments.h"

#include "cli/common_options.h"

void arguments_clear(Arguments *arguments) {
    invocation_clear(&arguments->invocation);
    g_free(arguments->invocation.value);
    g_free(arguments->function);
    g_free(arguments->value_name);
}
