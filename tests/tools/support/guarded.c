#define _DEFAULT_SOURCE
#include "guarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#endif

/* PAGE is a multiple of every page size in use. Mappings are kept, because system calls are slow under emulation. */
enum { PAGE = 64 << 10, MARGIN = 256, MAPPINGS = 48 };

typedef struct mapping {
    char *first;
    size_t size;
} mapping;

static mapping mappings[MAPPINGS];
static size_t taken;

static _Noreturn void out_of_memory(size_t size)
{
    fprintf(stderr, "no guarded mapping of %lu bytes is to be had\n", (unsigned long)size);
    exit(EXIT_FAILURE);
}

static void grow(mapping *slot, size_t size)
{
#if !defined(__unix__) && !defined(__APPLE__) /* there is then only the margin */
    slot->size = (size / MARGIN + 1) * MARGIN;
    slot->first = malloc(slot->size);
    if (slot->first == NULL)
        out_of_memory(size);
#else
    const size_t page = PAGE;
    if (slot->first != NULL)
        munmap(slot->first - page, slot->size + 2 * page);
    slot->size = (size / page + 1) * page;
    char *whole = mmap(NULL, slot->size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole == MAP_FAILED || mprotect(whole + page, slot->size, PROT_READ | PROT_WRITE) != 0)
        out_of_memory(size);
    slot->first = whole + page;
#endif
}

guarded guarded_take(size_t size, guard_side side)
{
    if (taken == MAPPINGS)
        out_of_memory(size);
    mapping *slot = &mappings[taken++];
    if (slot->size < size + MARGIN)
        grow(slot, size + MARGIN);
    char *data = side == GUARD_BEFORE ? slot->first : slot->first + slot->size - size;
    const guarded buffer = {data, size, side == GUARD_BEFORE ? data + size : data - MARGIN};
    memset(buffer.data, POISON, size);
    memset(buffer.margin, POISON, MARGIN);
    return buffer;
}

bool guarded_margin_is_intact(const guarded *buffer)
{
    return buffer->margin[0] == (char)POISON && memcmp(buffer->margin, buffer->margin + 1, MARGIN - 1) == 0;
}

void guarded_release_all(void)
{
#if !defined(__unix__) && !defined(__APPLE__) /* a board's heap is small */
    for (size_t at = 0; at < taken; at++) {
        free(mappings[at].first);
        mappings[at] = (mapping){NULL, 0};
    }
#endif
    taken = 0;
}
