#include "values/convention.h"

enum { INTEGER_REGISTERS = 6, VECTOR_REGISTERS = 8, WORD = 8, MOST_STEPS = 100000 };

static const char *const registers[] = {"rdi",  "rsi",  "rdx",  "rcx",  "r8",   "r9",   "xmm0",
                                        "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7"};

const char *convention_register(unsigned number) {
    static const unsigned numbers[] = {5, 4, 1, 2, 8, 9, 17, 18, 19, 20, 21, 22, 23, 24};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i] == number)
            return registers[i];
    return NULL;
}

int convention_rank(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        if (g_strcmp0(registers[i], name) == 0)
            return (int)i;
    return -1;
}

/* ---- Classes that C++ passes by their address ---- */

typedef enum { COPY_TRIVIAL, COPY_UNKNOWN, COPY_BY_CODE } Copying;

/* Of a constructor: 1 if it copies or moves; more if it may, with default arguments; or 0. */
static unsigned count_copying_parameters(Dwarf_Die *constructor, Dwarf_Die *class) {
    Dwarf_Die parameter, type, target;
    unsigned count = 0;
    EACH_CHILD (&parameter, constructor) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            die_flag(&parameter, DW_AT_artificial))
            continue;
        if (!count++ && !(type_of(&parameter, &type) && type_is_reference(&type) &&
                          type_of(&type, &target) && target.addr == class->addr))
            return 0;
    }
    return count;
}

/* gcc does not say how a class is passed, so its own functions must tell. */
static Copying copying_by_functions(Dwarf_Die *class) {
    const char *class_name = die_name(class);
    size_t length = strcspn(class_name, "<");
    Copying copying = COPY_TRIVIAL;
    bool has_deleted = false, has_usable = false;
    Dwarf_Die child;
    EACH_CHILD (&child, class) {
        if (die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
            return COPY_BY_CODE;
        if (dwarf_tag(&child) != DW_TAG_subprogram)
            continue;
        const char *name = die_name(&child);
        bool is_constructor = strlen(name) == length && strncmp(name, class_name, length) == 0;
        unsigned parameters = is_constructor ? count_copying_parameters(&child, class) : 0;
        bool is_deleted = die_flag(&child, DW_AT_deleted);
        bool is_written = !is_deleted && !die_flag(&child, DW_AT_artificial) &&
                          die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
        if (is_written && (*name == '~' || parameters == 1))
            return COPY_BY_CODE;
        if (parameters > 1)
            copying = COPY_UNKNOWN;
        has_deleted |= parameters == 1 && is_deleted;
        has_usable |= parameters == 1 && !is_deleted;
    }
    return has_deleted && !has_usable ? COPY_BY_CODE : copying;
}

static Copying copying_of(Dwarf_Die *type, int depth) {
    Dwarf_Die child, inner;
    if (depth > MOST_TYPE_DEPTH)
        return COPY_UNKNOWN;
    if (dwarf_tag(type) == DW_TAG_array_type)
        return type_of(type, &inner) ? copying_of(&inner, depth + 1) : COPY_UNKNOWN;
    if (!type_is_class(type))
        return COPY_TRIVIAL;
    uint64_t said = die_number(type, DW_AT_calling_convention, 0);
    if (said || type_string_kind(type))
        return said == DW_CC_pass_by_value ? COPY_TRIVIAL : COPY_BY_CODE;
    if (dwarf_hasattr(type, DW_AT_declaration))
        return COPY_UNKNOWN;
    Copying copying = copying_by_functions(type);
    EACH_CHILD (&child, type)
        if (copying != COPY_BY_CODE && member_is_data(&child) && type_of(&child, &inner)) {
            Copying own = copying_of(&inner, depth + 1);
            copying = MAX(copying, own);
        }
    return copying;
}

/* ---- The classes of a value's two words ---- */

typedef enum { CLASS_NONE, CLASS_VECTOR, CLASS_INTEGER, CLASS_X87 } Class;

typedef struct {
    Class classes[2];
    uint64_t size, alignment;
    bool is_unknown, is_misaligned, is_indirect;
    int steps;
} Layout;

static void note_scalar(Layout *layout, uint64_t offset, uint64_t size, Class class) {
    for (uint64_t word = offset / WORD; word < 2 && word * WORD < offset + size; word++)
        layout->classes[word] = MAX(layout->classes[word], class);
}

static void lay_out_scalar(Layout *layout, Dwarf_Die *type, uint64_t offset) {
    uint64_t size = type_size(type), encoding = die_number(type, DW_AT_encoding, 0);
    bool is_pair = encoding == DW_ATE_complex_float || dwarf_tag(type) == DW_TAG_ptr_to_member_type;
    uint64_t unit = encoding == DW_ATE_complex_float ? size / 2 : is_pair ? WORD : size;
    bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
                    encoding == DW_ATE_decimal_float;
    bool is_x87 = encoding == DW_ATE_float && g_str_equal(die_name(type), "long double");
    if (!unit || unit > 2 * WORD || (is_float && unit > WORD && !is_x87)) {
        layout->is_unknown = true;
        return;
    }
    layout->alignment = MAX(layout->alignment, unit);
    layout->is_misaligned |= offset % unit != 0;
    note_scalar(layout, offset, size, is_x87 ? CLASS_X87 : is_float ? CLASS_VECTOR : CLASS_INTEGER);
}

static void lay_out(Layout *layout, Dwarf_Die *type, uint64_t offset, int depth) {
    Dwarf_Die child;
    Member member;
    layout->alignment = MAX(layout->alignment, die_number(type, DW_AT_alignment, 1));
    if (depth > MOST_TYPE_DEPTH || ++layout->steps > MOST_STEPS ||
        dwarf_hasattr(type, DW_AT_GNU_vector) || dwarf_hasattr(type, DW_AT_declaration)) {
        layout->is_unknown = true;
    } else if (dwarf_tag(type) == DW_TAG_array_type) {
        uint64_t step = type_of(type, &child) ? type_size(&child) : 0, size = type_size(type);
        for (uint64_t at = 0; step && at < MIN(size, 2 * WORD); at += step)
            lay_out(layout, &child, offset + at, depth + 1);
    } else if (!type_is_class(type)) {
        lay_out_scalar(layout, type, offset);
    } else {
        EACH_CHILD (&child, type) {
            if (!member_is_data(&child))
                continue;
            layout->alignment = MAX(layout->alignment, die_number(&child, DW_AT_alignment, 1));
            if (!member_read(&child, &member))
                layout->is_unknown = true;
            else if (member.bits)
                note_scalar(layout, offset + member.bit_offset / 8,
                            (member.bit_offset % 8 + member.bits + 7) / 8, CLASS_INTEGER);
            else
                lay_out(layout, &member.type, offset + member.bit_offset / 8, depth + 1);
        }
    }
}

static Layout layout_of(Dwarf_Die *type) {
    Copying copying = copying_of(type, 0);
    if (copying == COPY_BY_CODE)
        return (Layout){{CLASS_INTEGER}, WORD, WORD, .is_indirect = true};
    Layout layout = {.size = type_size(type), .alignment = WORD};
    lay_out(&layout, type, 0, 0);
    /* Compilers disagree on words that hold only padding, unless the whole is one empty class. */
    bool has_gap = layout.size > WORD && (!layout.classes[0] || !layout.classes[1]);
    layout.is_unknown |= copying == COPY_UNKNOWN || has_gap || layout.size > INT32_MAX;
    return layout;
}

static bool is_in_memory(const Layout *layout) {
    return layout->size > 2 * WORD || layout->is_misaligned;
}

static unsigned count_of(const Layout *layout, Class class) {
    return (layout->classes[0] == class) + (layout->classes[1] == class);
}

/* ---- Places ---- */

Object convention_result(Convention *convention, Dwarf_Die *type) {
    static const char *const integers[] = {"rax", "rdx"}, *const vectors[] = {"xmm0", "xmm1"};
    Object object = {.type = *type};
    Layout layout = layout_of(type);
    if (layout.is_unknown) {
        convention->is_lost = type_is_class(type) || dwarf_tag(type) == DW_TAG_array_type;
    } else if (layout.is_indirect || is_in_memory(&layout)) {
        convention->integers = 1; /* the caller says where it is to go */
        object = (Object){OBJECT_IN_MEMORY, *type, .address = "rax"};
    } else if (count_of(&layout, CLASS_X87)) {
        convention->is_lost = type_is_class(type);
    } else {
        object.kind = OBJECT_IN_REGISTERS;
        for (size_t i = 0, integer = 0, vector = 0; i < 2 && layout.classes[i]; i++)
            object.registers[i] =
                layout.classes[i] == CLASS_INTEGER ? integers[integer++] : vectors[vector++];
    }
    return object;
}

Object convention_argument(Convention *convention, Dwarf_Die *type, bool *is_indirect) {
    Object object = {.type = *type};
    Layout layout = layout_of(type);
    *is_indirect = layout.is_indirect;
    bool fits = !is_in_memory(&layout) && !count_of(&layout, CLASS_X87) &&
                convention->integers + count_of(&layout, CLASS_INTEGER) <= INTEGER_REGISTERS &&
                convention->vectors + count_of(&layout, CLASS_VECTOR) <= VECTOR_REGISTERS;
    /* They also disagree on an __int128 for which the registers run out. */
    convention->is_lost |= layout.is_unknown ||
                           (!fits && !type_is_class(type) && count_of(&layout, CLASS_INTEGER) == 2);
    if (convention->is_lost)
        return object;
    if (fits) {
        object.kind = OBJECT_IN_REGISTERS;
        for (size_t i = 0; i < 2 && layout.classes[i]; i++)
            object.registers[i] = layout.classes[i] == CLASS_INTEGER
                                      ? registers[convention->integers++]
                                      : registers[INTEGER_REGISTERS + convention->vectors++];
        return object;
    }
    uint64_t unit = MIN(layout.alignment, INT32_MAX);
    uint64_t offset = (convention->stack_bytes + unit - 1) / unit * unit;
    convention->stack_bytes = offset + layout.size;
    return (Object){OBJECT_IN_MEMORY, *type, .address = "sp",
                    .bit_offset = 8 * (int64_t)(WORD + offset)};
}
