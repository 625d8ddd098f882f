/* What one ELF file shows of why the patcher would leave all of it alone. */
#ifndef CHECK_REFUSAL_H
#define CHECK_REFUSAL_H

#include <gelf.h>
#include <stdbool.h>

#include "ftrace_record_format.h"

/* Its name and its hooks are not considered. */
FtPatchRefusal refusal_examine(Elf *elf);

/* Whether its index of unwind entries leaves out most of its code, as it does after
 * -fno-asynchronous-unwind-tables, where only the start-up files have entries. */
bool refusal_lacks_unwind_entries(Elf *elf);

#endif
