#include "restart.h"

#include <argz.h>
#include <dlfcn.h>
#include <envz.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ftrace.h"

#define SHIM_NAME "libftrace.so"

/* Strings that follow each other, each ending in NUL: what <argz.h> and <envz.h> work on. */
typedef struct {
    char *bytes;
    size_t size;
} Strings;

static bool has_sample_rate(void) {
    const char *rate = getenv("FTRACE_SAMPLE");
    return rate && *rate;
}

bool shim_is_sampling(void) {
    return ftrace_request && has_sample_rate();
}

static bool is_tool_of(const char *home, const char *executable) {
    char path[PATH_MAX], tool[PATH_MAX];
    snprintf(path, sizeof path, "%s/bin/%s", home, strrchr(executable, '/') + 1);
    return realpath(path, tool) && strcmp(tool, executable) == 0;
}

/* A program that embeds a JVM has done work of its own by now, which must not be done twice. */
static bool is_jdk_launcher(jvmtiEnv *jvmti, const char *executable) {
    char *home = NULL;
    if ((*jvmti)->GetSystemProperty(jvmti, "java.home", &home))
        return false;
    /* Up to JDK 8, java.home is the folder jre inside the JDK, and both have launchers. */
    const char *folder = strrchr(home, '/');
    bool is_launcher = is_tool_of(home, executable) || (folder && strcmp(folder, "/jre") == 0 &&
                                                        is_tool_of(dirname(home), executable));
    (*jvmti)->Deallocate(jvmti, (unsigned char *)home);
    return is_launcher;
}

/* The shim is installed beside the agent; in the build tree it is one folder up. */
static bool find_shim(char shim[PATH_MAX]) {
    static const char *const places[] = {SHIM_NAME, "../" SHIM_NAME};
    Dl_info agent;
    char agent_path[PATH_MAX], path[2 * PATH_MAX];
    if (!dladdr((const void *)places, &agent) || !realpath(agent.dli_fname, agent_path))
        return false;
    const char *folder = dirname(agent_path);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(path, sizeof path, "%s/%s", folder, places[i]);
        if (realpath(path, shim))
            return true;
    }
    return false;
}

static bool add_to_list(Strings *environment, const char *variable, const char *item) {
    const char *old = getenv(variable) ? getenv(variable) : "";
    char *list = NULL;
    if (asprintf(&list, "%s%s%s", old, *old ? ":" : "", item) < 0)
        return false;
    bool added = envz_add(&environment->bytes, &environment->size, variable, list) == 0;
    free(list);
    return added;
}

/* Returns the reason if it cannot. */
static const char *add_shim(Strings *environment) {
    char shim[PATH_MAX];
    if (!find_shim(shim))
        return SHIM_NAME " is not beside the agent";
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    bool has_space = strchr(shim, ' ');
    const char *item = has_space ? SHIM_NAME : shim;
    if (getenv("LD_PRELOAD") && strstr(getenv("LD_PRELOAD"), item))
        return "the loader would not preload " SHIM_NAME;
    bool added = add_to_list(environment, "LD_PRELOAD", item) &&
                 (!has_space || add_to_list(environment, "LD_LIBRARY_PATH", dirname(shim)));
    return added ? NULL : "memory ran out";
}

static bool read_command(Strings *command) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return false;
    char *word = NULL;
    size_t room = 0;
    bool whole = true;
    while (whole && getdelim(&word, &room, '\0', file) > 0)
        whole = argz_add(&command->bytes, &command->size, word) == 0;
    free(word);
    fclose(file);
    return whole && command->size > 0;
}

static char **as_vector(Strings strings) {
    char **vector = calloc(argz_count(strings.bytes, strings.size) + 1, sizeof *vector);
    if (vector)
        argz_extract(strings.bytes, strings.size, vector);
    return vector;
}

static const char *execute(const char *executable, Strings environment) {
    Strings command = {0};
    char **words = read_command(&command) ? as_vector(command) : NULL;
    char **variables = as_vector(environment);
    if (words && variables)
        execve(executable, words, variables);
    free(variables);
    free(words);
    free(command.bytes);
    return "it could not be started again";
}

const char *restart_under_shim(jvmtiEnv *jvmti) {
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable) || !is_jdk_launcher(jvmti, executable))
        return "it is part of another program, which the agent will not start again";
    Strings environment = {0};
    const char *problem = NULL;
    if (argz_create(environ, &environment.bytes, &environment.size) != 0 ||
        (!has_sample_rate() &&
         envz_add(&environment.bytes, &environment.size, "FTRACE_SAMPLE", DEFAULT_SAMPLE_HZ) != 0))
        problem = "memory ran out";
    else if (!ftrace_request)
        problem = add_shim(&environment);
    if (!problem)
        problem = execute(executable, environment);
    free(environment.bytes);
    return problem;
}
