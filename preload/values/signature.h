/* Which values a function has and where they are, as an explicit entry of FTRACE_ARGS says. */
#ifndef PRELOAD_SIGNATURE_H
#define PRELOAD_SIGNATURE_H

#include "base/system.h"
#include "ftrace_args.h"
#include "ftrace_record_format.h"

/* What a place starts from. The thunks save the registers in this order. */
typedef enum {
    BASE_RDI,
    BASE_RSI,
    BASE_RDX,
    BASE_RCX,
    BASE_R8,
    BASE_R9,
    BASE_RAX,
    BASE_XMM0,               /* and seven more; their low halves */
    BASE_SP = BASE_XMM0 + 8, /* the address of the return address */
    BASE_ZERO,
    BASE_COUNT,
} Base;

typedef struct {
    uint64_t values[BASE_COUNT];
} Registers;

/* The base; then what memory holds at each offset from that, in turn; plus the addend; shifted. */
typedef struct {
    int64_t addend;
    int32_t offsets[FT_ARGS_MOST_LOADS];
    uint8_t base, load_count, shift;
} Place;

typedef struct {
    const char *name, *enumerators;
    uint64_t mask, sign_bit; /* of its `bits`; the second is 0 unless it is signed */
    Place place;
    Place length;    /* of a text: at most that */
    uint8_t type;    /* FtValueType */
    uint8_t bits;    /* of a number */
    bool is_counted; /* a text that NUL does not end */
    bool is_plain;   /* of a known type, and just a register */
} Value;

typedef struct {
    const char *function; /* a glob, or MODULE+0xOFFSET */
    bool has_result;
    bool arguments_are_far, result_is_far; /* some are behind a pointer, which may be bad */
    uint32_t count;
    Value result;
    Value arguments[];
} Signature;

/* NULL if it is malformed; `rest` is then where. Only inside a section. */
const Signature *signature_parse(const char *entry, const char **rest);

/* A number in a register, or among the arguments on the stack. */
static inline bool value_is_near(const Value *value) {
    const Place *place = &value->place;
    return value->type != FT_TYPE_TEXT && place->load_count <= (place->base == BASE_SP);
}

#endif
