/* Protocol buffers, written piece by piece. */
#ifndef EXPORTS_PROTOBUF_H
#define EXPORTS_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

/* Sets an optional number or enum of a generated struct. */
#define PROTOBUF_SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

/* Messages of one type that follow each other read as one, with their repeated fields joined. So a
 * file of any size can be written as many small messages. */
void protobuf_append(FILE *stream, const ProtobufCMessage *message);

#endif
