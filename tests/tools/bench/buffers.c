#define _DEFAULT_SOURCE
#include "bench.h"

#include <err.h>
#include <stdlib.h>

/* Elements after which random data repeat: a prime, so that no shape lines up with it. */
enum { PERIOD = 16381 };

static void *buffers[64];
static size_t buffer_count;

void *case_buffer(size_t bytes)
{
    void *buffer = buffer_count < COUNT(buffers) ? aligned_alloc(64, (bytes / 64 + 2) * 64) : NULL;
    if (buffer == NULL)
        errx(EXIT_FAILURE, "no memory for a buffer of %zu bytes", bytes);
    return buffers[buffer_count++] = buffer;
}

void *random_buffer(tw_type type, size_t count)
{
    char *buffer = case_buffer(count * size_of(type));
    for (size_t index = 0; index < count && index < PERIOD; index++)
        write_element(type, buffer + index * size_of(type), random_element(type));
    for (size_t index = PERIOD; index < count; index += PERIOD)
        memcpy(buffer + index * size_of(type), buffer, tw_min(count - index, PERIOD) * size_of(type));
    return buffer;
}

void release_buffers(void)
{
    while (buffer_count != 0)
        free(buffers[--buffer_count]);
}
