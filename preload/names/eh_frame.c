#include "names/eh_frame.h"

#include <dlfcn.h>

/* A row of the search table: both are relative to the header. */
typedef struct __attribute__((packed)) {
    int32_t start, entry;
} TableRow;

static uint64_t read_leb(EhCursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = eh_read_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        bool is_negative = is_signed && byte & 0x40 && shift + 7 < 64;
        return is_negative ? value | UINT64_MAX << (shift + 7) : value;
    }
    *cursor = (EhCursor){0};
    return 0;
}

uint64_t eh_read_uleb(EhCursor *cursor) {
    return read_leb(cursor, false);
}

int64_t eh_read_sleb(EhCursor *cursor) {
    return (int64_t)read_leb(cursor, true);
}

static uint64_t read_format(EhCursor *cursor, uint8_t format) {
    switch (format) {
    case EH_POINTER:
        return eh_read_fixed(cursor, sizeof(uintptr_t));
    case EH_ULEB:
    case EH_SLEB:
        return read_leb(cursor, format == EH_SLEB);
    case EH_U16:
        return eh_read_fixed(cursor, 2);
    case EH_S16:
        return (uint64_t)(int16_t)eh_read_fixed(cursor, 2);
    case EH_U32:
        return eh_read_fixed(cursor, 4);
    case EH_S32:
        return (uint64_t)(int32_t)eh_read_fixed(cursor, 4);
    case EH_U64:
    case EH_S64:
        return eh_read_fixed(cursor, 8);
    default:
        *cursor = (EhCursor){0};
        return 0;
    }
}

uintptr_t eh_read_encoded(EhCursor *cursor, uint8_t encoding) {
    uintptr_t here = cursor->at, value = (uintptr_t)read_format(cursor, encoding & EH_FORMAT);
    if ((encoding & EH_BASE) == EH_FROM_HERE)
        return value ? here + value : 0;
    if (encoding & EH_BASE)
        *cursor = (EhCursor){0};
    return value;
}

static EhCursor cursor_at(const EhFrame *frame, uintptr_t address) {
    bool is_inside = address >= frame->begin && address < frame->end;
    return is_inside ? (EhCursor){address, frame->end} : (EhCursor){0};
}

bool eh_frame_open(EhFrame *frame, uintptr_t header, uintptr_t begin, uintptr_t end) {
    *frame = (EhFrame){.begin = begin, .end = end, .header = header};
    EhCursor cursor = cursor_at(frame, header);
    uint8_t version = eh_read_byte(&cursor), section_encoding = eh_read_byte(&cursor);
    uint8_t count_encoding = eh_read_byte(&cursor), table_encoding = eh_read_byte(&cursor);
    read_format(&cursor, section_encoding & EH_FORMAT);
    size_t count = eh_read_encoded(&cursor, count_encoding);
    if (version != 1 || table_encoding != (EH_FROM_HEADER | EH_S32) || eh_failed(&cursor) ||
        count > (cursor.end - cursor.at) / sizeof(TableRow))
        return false;
    frame->table = cursor.at;
    frame->count = count;
    return true;
}

/* The body of the CIE or FDE at `address`. */
static EhCursor entry_at(const EhFrame *frame, uintptr_t address) {
    EhCursor cursor = cursor_at(frame, address);
    uint64_t length = eh_read_fixed(&cursor, 4);
    if (length == UINT32_MAX)
        length = eh_read_fixed(&cursor, 8);
    return eh_take(&cursor, length);
}

/* What the CIE says about the layout of its FDEs. */
typedef struct {
    bool has_data;
    uint8_t lsda_encoding;
} Augmentation;

/* Returns whether the routine is named directly, and so is in the same module. */
static bool skip_personality(EhCursor *data) {
    uint8_t encoding = eh_read_byte(data);
    read_format(data, encoding & EH_FORMAT);
    return !(encoding & EH_INDIRECT);
}

static bool read_augmentation(const char *letters, EhCursor data, EhFunction *function,
                              Augmentation *augmentation) {
    for (; *letters; letters++) {
        if (*letters == 'R')
            function->address_encoding = eh_read_byte(&data);
        else if (*letters == 'L')
            augmentation->lsda_encoding = eh_read_byte(&data);
        else if (*letters == 'P')
            function->has_own_personality = skip_personality(&data) && letters[1] != 'L';
        else if (*letters == 'S')
            function->is_signal_frame = true;
        else if (*letters != 'B' && *letters != 'G') /* aarch64's keys and tags have no data */
            return false;
    }
    return !eh_failed(&data);
}

static bool read_common(EhCursor cursor, EhFunction *function, Augmentation *augmentation) {
    uint64_t id = eh_read_fixed(&cursor, 4);
    uint8_t version = eh_read_byte(&cursor);
    const char *letters = (const char *)cursor.at;
    while (eh_read_byte(&cursor))
        ;
    uint64_t code_factor = eh_read_uleb(&cursor);
    int64_t data_factor = eh_read_sleb(&cursor);
    uint64_t return_register = version == 1 ? eh_read_byte(&cursor) : eh_read_uleb(&cursor);
    if (eh_failed(&cursor) || id || (version != 1 && version != 3) || code_factor > UINT8_MAX ||
        data_factor != (int16_t)data_factor || return_register > UINT8_MAX)
        return false;
    function->code_factor = (uint8_t)code_factor;
    function->data_factor = (int16_t)data_factor;
    function->return_register = (uint8_t)return_register;

    *augmentation = (Augmentation){.has_data = letters[0] == 'z', .lsda_encoding = EH_OMITTED};
    if (augmentation->has_data) {
        EhCursor data = eh_take(&cursor, eh_read_uleb(&cursor));
        if (!read_augmentation(letters + 1, data, function, augmentation))
            return false;
    }
    function->common_program = cursor;
    return augmentation->has_data || !letters[0];
}

static uintptr_t from_header(const EhFrame *frame, int32_t offset) {
    return frame->header + (uintptr_t)(intptr_t)offset;
}

bool eh_frame_function(const EhFrame *frame, size_t index, EhFunction *function) {
    *function = (EhFunction){0};
    const TableRow *table = (const TableRow *)frame->table;
    EhCursor cursor = entry_at(frame, from_header(frame, table[index].entry));
    uintptr_t here = cursor.at, distance = (uintptr_t)eh_read_fixed(&cursor, 4);
    Augmentation augmentation;
    if (!distance || !read_common(entry_at(frame, here - distance), function, &augmentation))
        return false;
    function->start = eh_read_encoded(&cursor, function->address_encoding);
    function->size = (uintptr_t)read_format(&cursor, function->address_encoding & EH_FORMAT);
    if (augmentation.has_data) {
        EhCursor data = eh_take(&cursor, eh_read_uleb(&cursor));
        if (augmentation.lsda_encoding != EH_OMITTED)
            function->lsda = eh_read_encoded(&data, augmentation.lsda_encoding);
        if (eh_failed(&data))
            return false;
    }
    function->program = cursor;
    return !eh_failed(&cursor) && function->start + function->size >= function->start;
}

size_t eh_frame_count_up_to(const EhFrame *frame, uintptr_t pc) {
    const TableRow *table = (const TableRow *)frame->table;
    size_t low = 0, high = frame->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (from_header(frame, table[middle].start) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool eh_frame_find(const EhFrame *frame, uintptr_t pc, EhFunction *function) {
    size_t count = eh_frame_count_up_to(frame, pc);
    return count && eh_frame_function(frame, count - 1, function) &&
           pc - function->start < function->size;
}

/* Not inlined, so that the loader's large answer is off the stack before the tables are read. */
__attribute__((noinline)) static bool open_loaded(uintptr_t pc, EhFrame *frame) {
    struct dl_find_object object;
    if (_dl_find_object((void *)pc, &object) != 0 || !object.dlfo_eh_frame)
        return false;
    /* An executable with gaps is reported one segment at a time. */
    void *header = object.dlfo_eh_frame;
    if ((header < object.dlfo_map_start || header >= object.dlfo_map_end) &&
        _dl_find_object(header, &object) != 0)
        return false;
    return eh_frame_open(frame, (uintptr_t)header, (uintptr_t)object.dlfo_map_start,
                         (uintptr_t)object.dlfo_map_end);
}

bool eh_frame_find_loaded(uintptr_t pc, EhFunction *function) {
    EhFrame frame;
    return open_loaded(pc, &frame) && eh_frame_find(&frame, pc, function);
}

EhRule eh_frame_rule(uintptr_t pc) {
    EhFunction function;
    return eh_frame_find_loaded(pc, &function) ? eh_frame_rule_in(&function, pc) : (EhRule){0};
}
