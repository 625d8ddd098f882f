#include "values/capture.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>

typedef struct {
    Thread *thread;
    const Registers *registers;
    uintptr_t sound_page; /* the last that was found readable, and is sure to stay so */
} Reader;

static uintptr_t page_of(uintptr_t address) {
    return address & -(uintptr_t)SMALLEST_PAGE;
}

static size_t bytes_in_page(uintptr_t address, size_t most) {
    size_t left = SMALLEST_PAGE - address % SMALLEST_PAGE;
    return left < most ? left : most;
}

/* Another thread might unmap a page between a test and a copy. So the kernel copies, if it may. */
static bool read_in_page(Reader *reader, void *to, uintptr_t from, size_t size) {
    uintptr_t page = page_of(from);
    if (!page)
        return false;
    if (page != reader->sound_page && page != page_of(reader->registers->values[BASE_SP])) {
        struct iovec local = {to, size}, remote = {(void *)from, size};
        long copied = __libc_single_threaded ? -ENOSYS
                                             : SYSTEM_CALL(process_vm_readv, reader->thread->tid,
                                                           &local, 1, &remote, 1, 0);
        if (copied >= 0 || copied == -EFAULT)
            return copied == (long)size;
        if (!system_is_readable(page))
            return false;
        reader->sound_page = page;
    }
    memcpy(to, (const void *)from, size);
    return true;
}

static bool read_bytes(Reader *reader, void *to, uintptr_t from, size_t size) {
    size_t first = bytes_in_page(from, size);
    return !size || (read_in_page(reader, to, from, first) &&
                     read_bytes(reader, (char *)to + first, from + first, size - first));
}

/* Without the addend and the shift. The last load is only as wide as the value. */
static bool read_place(Reader *reader, const Place *place, unsigned bits, uint64_t *word) {
    *word = reader->registers->values[place->base];
    for (unsigned i = 0; i < place->load_count; i++) {
        size_t size = i + 1 < place->load_count ? sizeof *word : (place->shift + bits + 7) / 8;
        uintptr_t address = (uintptr_t)(*word + (uint64_t)(int64_t)place->offsets[i]);
        *word = 0;
        if (size > sizeof *word || !read_bytes(reader, word, address, size))
            return false;
    }
    return true;
}

/* A string may end just before a page that cannot be read, so each page is looked at in turn. */
static bool read_string(Reader *reader, char *text, uintptr_t from, size_t *length) {
    for (size_t done = 0, size; done < *length; done += size) {
        size = bytes_in_page(from + done, *length - done);
        if (!read_in_page(reader, text + done, from + done, size))
            return false;
        for (size_t i = done; i < done + size; i++)
            if (!text[i]) {
                *length = i;
                return true;
            }
    }
    return true;
}

static void add_text(Reader *reader, uint32_t index, const Value *value, uintptr_t address) {
    char text[FT_LONGEST_TEXT + 1]; /* the last byte tells whether it is cut */
    uint64_t most;
    if (!read_place(reader, &value->length, 64, &most))
        return;
    most += (uint64_t)value->length.addend;
    size_t length = most < sizeof text ? (size_t)most : sizeof text;
    if (!address && !value->is_counted)
        encoding_add_text(reader->thread, index, 0, NULL, 0);
    else if (value->is_counted ? read_bytes(reader, text, address, length)
                               : read_string(reader, text, address, &length))
        encoding_add_text(reader->thread, index, 0, text, length);
}

static void add_value(Reader *reader, uint32_t index, const Value *value) {
    uint64_t word;
    if (value->type == FT_TYPE_UNKNOWN || !read_place(reader, &value->place, value->bits, &word))
        return;
    word = capture_extend(value, capture_shift(value, word));
    if (value->type == FT_TYPE_TEXT)
        add_text(reader, index, value, (uintptr_t)word);
    else
        encoding_add_number(reader->thread, index, 0, word);
}

/* All the time since the enter has been the shim's. */
void capture_arguments(Thread *thread, const Signature *signature, const Registers *registers) {
    Reader reader = {thread, registers, 0};
    const uint64_t *enter = log_last_slot(thread);
    uint64_t since = enter ? (uint64_t)thread->epoch << 32 | *enter >> 32 : clock_ticks();
    for (uint32_t i = 0; i < signature->count; i++)
        add_value(&reader, i, &signature->arguments[i]);
    if (signature->arguments_are_far)
        log_add_brief_pause(thread, since);
}

void capture_result(Thread *thread, const Signature *signature, const Registers *registers) {
    Reader reader = {thread, registers, 0};
    uint64_t since = clock_ticks();
    if (signature->has_result)
        add_value(&reader, FT_PLACE_RESULT, &signature->result);
    if (signature->result_is_far)
        log_add_brief_pause(thread, since);
}
