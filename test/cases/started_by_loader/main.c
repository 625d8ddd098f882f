/* Has one static function, whose name is in this file's symbol table alone. */
#include <stdio.h>

static int answer(void) {
    return 3;
}

int main(void) {
    printf("answer %d\n", answer());
    return 0;
}
