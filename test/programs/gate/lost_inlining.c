#include <stdio.h>
#if V == 0 /* macro */
#define step(x) ((x)*3u + 1u)
#elif V == 1 /* static inline: same machine code as V=0 in the normal build */
static inline unsigned step(unsigned x) {
    return x * 3u + 1u;
}
#else        /* moved out of line (as when moved from a header to a .c): really slower */
__attribute__((noipa)) unsigned step(unsigned x) {
    return x * 3u + 1u;
}
#endif
unsigned v[4096];
__attribute__((noinline)) void pass(void) {
    for (int i = 0; i < 4096; i++)
        v[i] = step(v[i]);
}
int main(int c, char **a) {
    int n = c > 1 ? 100000 : 2000;
    for (int r = 0; r < n; r++)
        pass();
    printf("%u\n", v[7]);
}
