/* Compression as a stdio stream. */
#ifndef EXPORTS_GZIP_H
#define EXPORTS_GZIP_H

#include <stdio.h>

/* What is written to the result reaches `destination` in gzip format. fclose() completes it and
 * leaves `destination` open; a failed write shows in ferror(destination). */
FILE *gzip_open(FILE *destination);

#endif
