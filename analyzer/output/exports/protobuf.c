#include "output/exports/protobuf.h"

#include <glib.h>

void protobuf_append(FILE *stream, const ProtobufCMessage *message) {
    uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(message));
    fwrite(bytes, 1, protobuf_c_message_pack(message, bytes), stream);
    g_free(bytes);
}
