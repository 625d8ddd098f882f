#include "values/signature.h"

#include "base/arena.h"
#include "base/text.h"

enum { INTEGER_REGISTERS = 6, VECTOR_REGISTERS = 8, WORD_BITS = 64 };

typedef struct {
    const char *at;
    unsigned integers, vectors, stack_words; /* that the arguments so far have taken */
} Parser;

static bool take(Parser *parser, const char *word) {
    const char *at = parser->at + strspn(parser->at, TEXT_BLANKS);
    if (strncmp(at, word, strlen(word)) != 0)
        return false;
    parser->at = at + strlen(word);
    return true;
}

static bool take_number(Parser *parser, int64_t *number) {
    bool is_negative = take(parser, "-");
    unsigned base = take(parser, "0x") ? 16 : 10;
    const char *start = parser->at;
    uint64_t size = text_read_number(&parser->at, base);
    *number = (int64_t)(is_negative ? -size : size);
    return parser->at > start;
}

static bool take_small(Parser *parser, int64_t least, int64_t most, uint8_t *small) {
    int64_t number;
    if (!take_number(parser, &number) || number < least || number > most)
        return false;
    *small = (uint8_t)number;
    return true;
}

static bool take_base(Parser *parser, Place *place) {
    static const char *const names[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9", "rax"};
    for (place->base = 0; place->base < COUNT_OF(names); place->base++)
        if (take(parser, names[place->base]))
            return true;
    if (take(parser, "xmm")) {
        bool is_valid = take_small(parser, 0, VECTOR_REGISTERS - 1, &place->base);
        place->base += BASE_XMM0;
        return is_valid;
    }
    place->base = take(parser, "sp") ? BASE_SP : BASE_ZERO;
    return place->base == BASE_SP || take_number(parser, &place->addend);
}

static bool take_place(Parser *parser, Place *place) {
    *place = (Place){0};
    if (!take_base(parser, place))
        return false;
    if (place->base == BASE_ZERO)
        return true;
    for (int64_t offset; take(parser, "[");) {
        if (place->load_count == FT_ARGS_MOST_LOADS || !take_number(parser, &offset) ||
            offset != (int32_t)offset || !take(parser, "]"))
            return false;
        place->offsets[place->load_count++] = (int32_t)offset;
    }
    return (!take(parser, "+") || take_number(parser, &place->addend)) &&
           (!take(parser, ">>") || take_small(parser, 0, WORD_BITS - 1, &place->shift));
}

static bool take_type(Parser *parser, Value *value) {
    static const struct {
        const char *name;
        uint8_t type, bits;
    } types[] = {
        {"?", FT_TYPE_UNKNOWN, 64},  {"bool", FT_TYPE_BOOLEAN, 1}, {"f32", FT_TYPE_FLOAT, 32},
        {"f64", FT_TYPE_DOUBLE, 64}, {"ptr", FT_TYPE_POINTER, 64}, {"str", FT_TYPE_TEXT, 64},
        {"bytes", FT_TYPE_TEXT, 64}, {"i", FT_TYPE_SIGNED, 0},     {"u", FT_TYPE_UNSIGNED, 0},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (take(parser, types[i].name)) {
            value->type = types[i].type;
            value->bits = types[i].bits;
            value->is_counted = strcmp(types[i].name, "bytes") == 0;
            return value->bits || take_small(parser, 1, WORD_BITS, &value->bits);
        }
    return false;
}

static bool take_enumerators(Parser *parser, Value *value) {
    if (!take(parser, "{"))
        return true;
    size_t length = strcspn(parser->at, "}");
    value->enumerators = arena_copy(parser->at, length);
    parser->at += length;
    return value->enumerators && take(parser, "}");
}

/* Where the calling convention has it, if all the arguments before it are listed. */
static Place usual_place(Parser *parser, const Value *value, bool is_result) {
    bool is_vector = value->type == FT_TYPE_FLOAT || value->type == FT_TYPE_DOUBLE;
    if (is_result)
        return (Place){.base = is_vector ? BASE_XMM0 : BASE_RAX};
    if (is_vector && parser->vectors < VECTOR_REGISTERS)
        return (Place){.base = BASE_XMM0 + parser->vectors++};
    if (!is_vector && parser->integers < INTEGER_REGISTERS)
        return (Place){.base = parser->integers++};
    return (Place){.base = BASE_SP,
                   .load_count = 1,
                   .offsets = {(int32_t)(++parser->stack_words * sizeof(uint64_t))}};
}

static bool take_value(Parser *parser, const char *name, bool is_result, Value *value) {
    *value = (Value){
        .name = name, .enumerators = "", .length = {.base = BASE_ZERO, .addend = INT64_MAX}};
    if (!name || !take_type(parser, value) || !take_enumerators(parser, value))
        return false;
    value->place = usual_place(parser, value, is_result);
    if (take(parser, "@") && !take_place(parser, &value->place))
        return false;
    value->mask = UINT64_MAX >> (WORD_BITS - value->bits);
    value->sign_bit = value->type == FT_TYPE_SIGNED ? value->mask / 2 + 1 : 0;
    value->is_plain = value->type != FT_TYPE_UNKNOWN && !value->place.load_count &&
                      !value->place.addend && !value->place.shift;
    if (value->type == FT_TYPE_TEXT && take(parser, "/"))
        return take_place(parser, &value->length);
    return !value->is_counted;
}

static bool take_argument(Parser *parser, Value *value) {
    parser->at += strspn(parser->at, TEXT_BLANKS);
    size_t length = strcspn(parser->at, ":,()");
    const char *name = arena_copy(parser->at, text_trimmed_length(parser->at, length));
    parser->at += length;
    return length && take(parser, ":") && take_value(parser, name, false, value);
}

/* The last bracket opens the list, since a function's name may have others. Without one, it is the
 * last colon that ends the name. */
static const char *end_of_function(const char *entry) {
    const char *list = strrchr(entry, '(');
    return list ? list : strrchr(entry, ':');
}

static bool take_values(Parser *parser, Signature *signature, size_t most) {
    if (take(parser, "(") && !take(parser, ")")) {
        do {
            Value *value = &signature->arguments[signature->count];
            if (signature->count++ == most || !take_argument(parser, value))
                return false;
            signature->arguments_are_far |= !value_is_near(value);
        } while (take(parser, ","));
        if (!take(parser, ")"))
            return false;
    }
    signature->has_result = take(parser, ":");
    if (signature->has_result && !take_value(parser, "result", true, &signature->result))
        return false;
    signature->result_is_far = signature->has_result && !value_is_near(&signature->result);
    return !parser->at[strspn(parser->at, TEXT_BLANKS)];
}

const Signature *signature_parse(const char *entry, const char **rest) {
    Parser parser = {.at = end_of_function(entry)};
    *rest = entry;
    if (!parser.at || parser.at == entry)
        return NULL;
    size_t most = 1;
    for (const char *at = parser.at; *at; at++)
        most += *at == ',' && most < FT_MOST_ARGUMENTS;
    Signature *signature = arena_allocate(sizeof *signature + most * sizeof(Value));
    const char *function =
        arena_copy(entry, text_trimmed_length(entry, (size_t)(parser.at - entry)));
    if (!signature || !function)
        return NULL;
    signature->function = function;
    bool is_valid = take_values(&parser, signature, most);
    *rest = parser.at;
    return is_valid ? signature : NULL;
}
