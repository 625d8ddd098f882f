#include "method_label.h"

#include <stdio.h>
#include <string.h>

static const char *primitive_name(char letter) {
    static const char letters[] = "BCDFIJSZV";
    static const char *const names[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : "?";
}

/* Writes the type at the start of a descriptor, such as "[Ljava/lang/String;", and returns the
 * rest. */
static const char *write_type(FILE *label, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *next = descriptor + dimensions;
    if (*next == 'L') {
        for (next++; *next && *next != ';'; next++)
            fputc(*next == '/' ? '.' : *next, label);
    } else {
        fputs(primitive_name(*next), label);
    }
    while (dimensions--)
        fputs("[]", label);
    return *next ? next + 1 : next;
}

/* `signature` is "(PARAMETERS)RESULT". */
static char *format_label(const char *class, const char *name, const char *signature) {
    char *text = NULL;
    size_t size = 0;
    const char *end = strrchr(signature, ')');
    FILE *label = end ? open_memstream(&text, &size) : NULL;
    if (!label)
        return NULL;
    write_type(label, end + 1);
    fputc(' ', label);
    write_type(label, class);
    fprintf(label, ".%s(", name);
    for (const char *next = signature + 1; next < end;) {
        next = write_type(label, next);
        fputs(next < end ? ", " : "", label);
    }
    fputc(')', label);
    fclose(label);
    return text;
}

char *method_label(jvmtiEnv *jvmti, jmethodID method) {
    jclass holder = NULL;
    char *class = NULL, *name = NULL, *signature = NULL, *label = NULL;
    if (!(*jvmti)->GetMethodName(jvmti, method, &name, &signature, NULL) &&
        !(*jvmti)->GetMethodDeclaringClass(jvmti, method, &holder) &&
        !(*jvmti)->GetClassSignature(jvmti, holder, &class, NULL))
        label = format_label(class, name, signature);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)class);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return label;
}
