#include "output/exports/gzip.h"

#include <glib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, DEFAULT_MEMORY_LEVEL = 8 };

typedef struct {
    z_stream zlib;
    FILE *destination;
} Gzip;

static void drain(Gzip *gzip, int flush) {
    unsigned char packed[BUFSIZ];
    do {
        gzip->zlib.next_out = packed;
        gzip->zlib.avail_out = sizeof packed;
        deflate(&gzip->zlib, flush);
        fwrite(packed, 1, sizeof packed - gzip->zlib.avail_out, gzip->destination);
    } while (gzip->zlib.avail_out == 0);
}

static ssize_t on_write(void *data, const char *bytes, size_t size) {
    Gzip *gzip = data;
    gzip->zlib.next_in = (const unsigned char *)bytes;
    gzip->zlib.avail_in = size;
    drain(gzip, Z_NO_FLUSH);
    return size;
}

static int on_close(void *data) {
    Gzip *gzip = data;
    drain(gzip, Z_FINISH);
    deflateEnd(&gzip->zlib);
    g_free(gzip);
    return 0;
}

FILE *gzip_open(FILE *destination) {
    Gzip *gzip = g_new0(Gzip, 1);
    gzip->destination = destination;
    int status = deflateInit2(&gzip->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                              DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    FILE *stream =
        fopencookie(gzip, "w", (cookie_io_functions_t){.write = on_write, .close = on_close});
    if (status != Z_OK || !stream)
        g_error("out of memory");
    return stream;
}
