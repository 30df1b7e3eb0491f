/* The counts, the declared buffers, and stopping. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { TW_C7X_MOST_BUFFERS = 64 };

_Thread_local tw_c7x_counts tw_c7x_issued;

static _Thread_local struct {
    uintptr_t first, end;
} declared[TW_C7X_MOST_BUFFERS];
static _Thread_local size_t declared_count;

/* A compiler overlaps the iterations of a loop, so an instruction may start this long before the latest one ends. */
enum { TW_C7X_OVERLAP = 8 };

void tw_c7x_issue(tw_c7x_port port)
{
    tw_c7x_counts *x = &tw_c7x_issued;
    uint64_t *const counts[] = {&x->mma_steps,    &x->loads, &x->stores,    &x->shuffles,
                                &x->stream_reads, &x->alus,  &x->multiplies};
    const double earliest = x->cycles - TW_C7X_OVERLAP;
    ++*counts[port];
    x->free_at[port] = (x->free_at[port] > earliest ? x->free_at[port] : earliest) + (port < TW_C7X_STREAM ? 1 : 0.5);
    x->cycles = x->free_at[port] > x->cycles ? x->free_at[port] : x->cycles;
}

size_t tw_c7x_declare(const void *buffer, size_t bytes)
{
    TW_C7X_REQUIRE(declared_count < TW_C7X_MOST_BUFFERS, "more than %d buffers are declared", TW_C7X_MOST_BUFFERS);
    declared[declared_count].first = (uintptr_t)buffer;
    declared[declared_count].end = (uintptr_t)buffer + bytes;
    return declared_count++;
}

void tw_c7x_forget(size_t first)
{
    declared_count = tw_min(first, declared_count);
}

TW_PRIVATE void tw_c7x_check_range(const char *what, uintptr_t start, uintptr_t first, uintptr_t end)
{
    size_t left = SIZE_MAX;
    for (size_t i = 0; i < declared_count; i++) {
        if (start < declared[i].first || start >= declared[i].end)
            continue;
        if (first >= declared[i].first && end <= declared[i].end)
            return;
        left = i;
    }
    TW_C7X_REQUIRE(left == SIZE_MAX, "%s leaves its buffer: it covers bytes %td to %td of %td", what,
                   (ptrdiff_t)(first - declared[left].first), (ptrdiff_t)(end - 1 - declared[left].first),
                   (ptrdiff_t)(declared[left].end - declared[left].first));
}

void tw_c7x_stop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("C7x emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    declared_count = 0;
    tw_c7x_reset_mma();
    tw_c7x_reset_streams();
    abort();
}
