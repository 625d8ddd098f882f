#include "values/object.h"

#include <inttypes.h>

#include "ftrace_args.h"

enum { WORD_BITS = 64, LONGEST_ENUMERATORS = 24000 };

/* Of the `bits` at `bit_offset` into the object, or NULL. */
static char *place_of(const Object *object, int64_t bit_offset, unsigned bits) {
    bit_offset += object->bit_offset;
    if (object->kind == OBJECT_CONSTANT)
        return bit_offset ? NULL : g_strdup_printf("%" PRId64, object->constant);
    bool is_in_memory = object->kind == OBJECT_IN_MEMORY;
    int shift = (int)(bit_offset & (is_in_memory ? 7 : WORD_BITS - 1));
    if (object->kind == OBJECT_UNKNOWN || shift + bits > WORD_BITS)
        return NULL;
    g_autofree char *suffix = shift ? g_strdup_printf(">>%d", shift) : g_strdup("");
    if (!is_in_memory) {
        uint64_t word = (uint64_t)bit_offset / WORD_BITS;
        const char *name = word < G_N_ELEMENTS(object->registers) ? object->registers[word] : NULL;
        return name ? g_strconcat(name, suffix, NULL) : NULL;
    }
    size_t loads = 1;
    for (const char *at = object->address; *at; at++)
        loads += *at == '[';
    int64_t offset = bit_offset >> 3;
    return loads > FT_ARGS_MOST_LOADS || offset != (int32_t)offset
               ? NULL
               : g_strdup_printf("%s[%" PRId64 "]%s", object->address, offset, suffix);
}

void object_follow(Object *object) {
    g_autofree char *place =
        object->kind == OBJECT_CONSTANT ? NULL : place_of(object, 0, WORD_BITS);
    *object = (Object){.kind = place ? OBJECT_IN_MEMORY : OBJECT_UNKNOWN, .type = object->type};
    g_strlcpy(object->address, place ? place : "", sizeof object->address);
}

static bool dereference(Object *object) {
    if (!type_of(&object->type, &object->type))
        return false;
    object_follow(object);
    return true;
}

bool object_select(Object *object, const char *name) {
    Member member;
    if ((type_is_reference(&object->type) && !dereference(object)) ||
        (dwarf_tag(&object->type) == DW_TAG_pointer_type && !dereference(object)) ||
        !member_find(&object->type, name, &member))
        return false;
    object->type = member.type;
    object->bit_offset += (int64_t)member.bit_offset;
    object->bits = member.bits;
    return true;
}

static bool has_one_dimension(Dwarf_Die *array) {
    Dwarf_Die range;
    return dwarf_child(array, &range) != 0 || dwarf_siblingof(&range, &range) != 0;
}

bool object_index(Object *object, int64_t index) {
    if (type_is_reference(&object->type) && !dereference(object))
        return false;
    int tag = dwarf_tag(&object->type);
    bool has_element = tag == DW_TAG_pointer_type
                           ? dereference(object)
                           : tag == DW_TAG_array_type && has_one_dimension(&object->type) &&
                                 type_of(&object->type, &object->type);
    uint64_t size = has_element ? type_size(&object->type) : 0;
    if (!has_element || (index && (!size || size > INT32_MAX || index > INT32_MAX / (int64_t)size)))
        return false;
    object->bit_offset += 8 * index * (int64_t)size;
    return true;
}

/* ---- Numbers ---- */

static void add_enumerators(Dwarf_Die *type, bool is_signed, unsigned bits, GString *entry) {
    Dwarf_Die child;
    size_t start = entry->len;
    EACH_CHILD (&child, type) {
        const char *name = die_name(&child);
        if (dwarf_tag(&child) != DW_TAG_enumerator || strpbrk(name, "(){};=,\r\n") ||
            entry->len - start > LONGEST_ENUMERATORS)
            continue;
        uint64_t high = die_number(&child, DW_AT_const_value, 0) << (WORD_BITS - bits);
        int64_t number =
            is_signed ? (int64_t)high >> (WORD_BITS - bits) : (int64_t)(high >> (WORD_BITS - bits));
        g_string_append_printf(entry, "%c%" PRId64 "=%s", entry->len > start ? ';' : '{', number,
                               name);
    }
    if (entry->len > start)
        g_string_append_c(entry, '}');
}

static bool add_number_type(Dwarf_Die *type, unsigned bits, GString *entry) {
    Dwarf_Die base = *type;
    bool is_enumeration = dwarf_tag(type) == DW_TAG_enumeration_type;
    if (is_enumeration && !type_of(type, &base))
        base = *type;
    uint64_t encoding = die_number(&base, DW_AT_encoding, is_enumeration ? DW_ATE_signed : 0);
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (encoding == DW_ATE_boolean && !is_enumeration)
        g_string_append(entry, "bool");
    else if (encoding == DW_ATE_float && (bits == 32 || bits == 64))
        g_string_append_printf(entry, "f%u", bits);
    else if (is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_UTF || encoding == DW_ATE_boolean)
        g_string_append_printf(entry, "%c%u", is_signed ? 'i' : 'u', bits);
    else
        return false;
    if (is_enumeration)
        add_enumerators(type, is_signed, (unsigned)CLAMP(8 * type_size(type), 8, WORD_BITS), entry);
    return true;
}

static bool add_number(Object *object, GString *entry) {
    uint64_t bits = object->bits ? object->bits : 8 * type_size(&object->type);
    g_autofree char *place = bits && bits <= WORD_BITS ? place_of(object, 0, (unsigned)bits) : NULL;
    if (!place || !add_number_type(&object->type, (unsigned)bits, entry))
        return false;
    g_string_append_printf(entry, "@%s", place);
    return true;
}

/* ---- Pointers and text ---- */

static bool points_to_char(Dwarf_Die *type) {
    Dwarf_Die target;
    return type_of(type, &target) && type_is_char(&target);
}

static bool add_word(const Object *object, const char *type, GString *entry) {
    g_autofree char *place = place_of(object, 0, WORD_BITS);
    if (place)
        g_string_append_printf(entry, "%s@%s", type, place);
    return place != NULL;
}

static bool add_counted(const Object *object, uint64_t data_at, uint64_t length_at,
                        GString *entry) {
    g_autofree char *data = place_of(object, (int64_t)data_at, WORD_BITS);
    g_autofree char *length = place_of(object, (int64_t)length_at, WORD_BITS);
    if (data && length)
        g_string_append_printf(entry, "bytes@%s/%s", data, length);
    return data && length;
}

/* std::string_view and its many relatives: a pointer to char and a length, and nothing else. */
static bool add_view(Object *object, GString *entry) {
    Dwarf_Die child;
    Member member, data = {0}, length = {0};
    if (type_size(&object->type) != 2 * sizeof(uint64_t))
        return false;
    EACH_CHILD (&child, &object->type) {
        if (!member_is_data(&child) || !member_read(&child, &member))
            continue;
        if (dwarf_tag(&member.type) == DW_TAG_pointer_type && points_to_char(&member.type))
            data = member;
        else if (dwarf_tag(&member.type) == DW_TAG_base_type && !member.bits &&
                 type_size(&member.type) == sizeof(uint64_t) &&
                 g_regex_match_simple("^(_M_|_*|m_)(len|length|size)_*$", member.name,
                                      G_REGEX_CASELESS | G_REGEX_RAW, 0))
            length = member;
    }
    return data.name && length.name && data.bit_offset != length.bit_offset &&
           add_counted(object, data.bit_offset, length.bit_offset, entry);
}

static bool add_class(Object *object, GString *entry) {
    StringKind kind = type_string_kind(&object->type);
    return kind == STRING_COUNTED  ? add_counted(object, 0, WORD_BITS, entry)
           : kind == STRING_SHARED ? add_word(object, "str", entry)
                                   : add_view(object, entry);
}

static bool add_array(Object *object, GString *entry) {
    if (object->kind != OBJECT_IN_MEMORY || !has_one_dimension(&object->type) ||
        !(object->is_text || points_to_char(&object->type)))
        return false;
    g_string_append_printf(entry, "str@%s+%" PRId64, object->address, object->bit_offset / 8);
    uint64_t size = type_size(&object->type);
    if (size > 1) /* or it is the open end of a structure */
        g_string_append_printf(entry, "/%" PRIu64, size);
    return true;
}

static bool add_object(Object object, bool may_follow, GString *entry) {
    int tag = dwarf_tag(&object.type);
    if (type_is_reference(&object.type)) {
        Object target = object;
        return (may_follow && dereference(&target) && add_object(target, false, entry)) ||
               add_word(&object, "ptr", entry);
    }
    if (tag == DW_TAG_pointer_type)
        return add_word(&object, object.is_text || points_to_char(&object.type) ? "str" : "ptr",
                        entry);
    if (tag == DW_TAG_array_type)
        return add_array(&object, entry);
    if (type_is_class(&object.type))
        return add_class(&object, entry);
    return (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) &&
           add_number(&object, entry);
}

void object_describe(const Object *object, GString *entry) {
    if (object->kind == OBJECT_UNKNOWN || !add_object(*object, true, entry))
        g_string_append_c(entry, '?');
}
