/* The JNI library of Forest.java. Java's types are spelt out, so that it needs no JDK
 * to compile. */
#include <stdint.h>

static volatile int64_t shine;

static void stroke(void) {
    shine++;
}

int64_t Java_Forest_polish(void *jni, void *holder, int32_t strokes) {
    (void)jni, (void)holder;
    while (strokes-- > 0)
        stroke();
    return shine;
}
