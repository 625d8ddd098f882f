/* Library calls are those of traced modules. So where there would be none, --libcalls patches. */
#ifndef CLI_IMPLIED_PATCH_H
#define CLI_IMPLIED_PATCH_H

/* Adds --patch to a lone --libcalls, unless one of `words` names a program that has hooks. */
void implied_patch_for_program(char *const *words);

/* The same for commands of the shell. */
void implied_patch_for_commands(char *const *commands);

#endif
