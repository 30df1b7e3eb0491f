/* Streaming engines and address generators: the same nest of six loops, with or without the memory. */
#include "machine.h"

enum { TW_C7X_LOOPS = 6 };

typedef struct tw_c7x_stream {
    bool is_open, has_ended;
    int64_t count[TW_C7X_LOOPS], step[TW_C7X_LOOPS], index[TW_C7X_LOOPS]; /* in elements; index[0] goes by `lanes` */
    int64_t lanes;
    struct {
        int64_t loop, second_loop, width; /* loop 0 stands for none */
    } masks[2];

    /* An engine's. */
    const char *first;
    size_t element;
    int64_t lane_step; /* 1, unless it transposes */
    uint64_t checksum; /* of all that it can reach, when it was opened */

    /* A generator's. */
    uint64_t advances;
    uintptr_t base, last_address;
} tw_c7x_stream;

static _Thread_local tw_c7x_stream engines[2], generators[4];
static _Thread_local bool is_within_store;

TW_PRIVATE void tw_c7x_reset_streams(void)
{
    memset(engines, 0, sizeof engines);
    memset(generators, 0, sizeof generators);
    is_within_store = false;
}

static int64_t field_within(const char *name, size_t number, int64_t value, int64_t min, int64_t max)
{
    TW_C7X_REQUIRE(value >= min && value <= max, "a stream's %s%.*zu (%" PRId64 ") is too wide for its bits", name,
                   number == SIZE_MAX ? 0 : 1, number == SIZE_MAX ? 0 : number, value);
    return value;
}

static tw_c7x_stream stream_of(const __SA_TEMPLATE_v1 *x)
{
    const int64_t counts[] = {x->ICNT0, x->ICNT1, x->ICNT2, x->ICNT3, x->ICNT4, x->ICNT5};
    const int64_t steps[] = {1, x->DIM1, x->DIM2, x->DIM3, x->DIM4, x->DIM5};
    const int64_t masks[][3] = {{x->DECDIM1, x->DECDIM1SD, x->DECDIM1_WIDTH},
                                {x->DECDIM2, x->DECDIM2SD, x->DECDIM2_WIDTH}};
    const size_t last = (size_t)field_within("DIMFMT", SIZE_MAX, x->DIMFMT, 0, TW_C7X_LOOPS - 1);
    tw_c7x_stream stream = {.is_open = true, .lanes = 1 << field_within("VECLEN", SIZE_MAX, x->VECLEN, 0, 6)};
    for (size_t loop = 0; loop < TW_C7X_LOOPS; loop++) {
        stream.count[loop] = loop <= last ? field_within("ICNT", loop, counts[loop], 0, UINT32_MAX) : 1;
        stream.step[loop] = loop <= last ? field_within("DIM", loop, steps[loop], INT32_MIN, INT32_MAX) : 0;
        stream.has_ended |= stream.count[loop] == 0;
    }
    for (size_t i = 0; i < 2; i++) {
        stream.masks[i].loop = field_within("DECDIM", i + 1, masks[i][0], 0, (int64_t)last);
        stream.masks[i].second_loop = field_within("SD of DECDIM", i + 1, masks[i][1], 0, 3);
        stream.masks[i].width = field_within("WIDTH of DECDIM", i + 1, masks[i][2], 0, UINT32_MAX);
    }
    return stream;
}

static int64_t position(const tw_c7x_stream *x)
{
    int64_t at = 0;
    for (size_t loop = 0; loop < TW_C7X_LOOPS; loop++)
        at += x->index[loop] * x->step[loop];
    return at;
}

static size_t valid_elements(const tw_c7x_stream *x)
{
    int64_t valid = x->has_ended ? 0 : tw_clamp(x->count[0] - x->index[0], 0, x->lanes);
    for (size_t i = 0; i < 2; i++) {
        const int64_t loop = x->masks[i].loop, second = x->masks[i].second_loop;
        const int64_t used = x->index[loop] * x->step[loop] + (second != 0 ? x->index[second] * x->step[second] : 0);
        if (loop != 0)
            valid = tw_clamp(x->masks[i].width - used - x->index[0], 0, valid);
    }
    return (size_t)valid;
}

static void step_on(tw_c7x_stream *x)
{
    for (size_t loop = 0; loop < TW_C7X_LOOPS && !x->has_ended; loop++) {
        x->index[loop] += loop == 0 ? x->lanes : 1;
        if (x->index[loop] < x->count[loop])
            return;
        x->index[loop] = 0;
    }
    x->has_ended = true;
}

static void copy_vector(const tw_c7x_stream *x, void *vector)
{
    const size_t bytes = valid_elements(x) * x->element;
    memset(vector, 0, TW_C7X_BYTES);
    for (size_t at = 0, run = x->lane_step == 1 ? bytes : x->element; at < bytes; at += run)
        memcpy((char *)vector + at, x->first + position(x) * (int64_t)x->element + (int64_t)at * x->lane_step, run);
}

/* The stream from its start, without the loops that only repeat it. */
static tw_c7x_stream once_through(tw_c7x_stream x)
{
    x.has_ended = false;
    for (size_t loop = 0; loop < TW_C7X_LOOPS; loop++) {
        x.index[loop] = 0;
        x.has_ended |= x.count[loop] == 0;
        x.count[loop] = x.step[loop] == 0 ? 1 : x.count[loop];
    }
    return x;
}

static void check_reach(unsigned engine)
{
    const uintptr_t start = (uintptr_t)engines[engine].first;
    uintptr_t first = start, end = start;
    for (tw_c7x_stream x = once_through(engines[engine]); !x.has_ended; step_on(&x)) {
        for (int64_t lane = 0, lanes = (int64_t)valid_elements(&x); lane<lanes; lane += lanes> 1 ? lanes - 1 : 1) {
            const uintptr_t at = start + (uintptr_t)((position(&x) + lane * x.lane_step) * (int64_t)x.element);
            first = tw_min(first, at);
            end = tw_max(end, at + x.element);
        }
    }
    tw_c7x_check_range(engine == 0 ? "SE0" : "SE1", start, first, end);
}

static uint64_t checksum_of(const tw_c7x_stream *engine)
{
    uint64_t checksum = 0, words[TW_C7X_BYTES / sizeof checksum];
    for (tw_c7x_stream x = once_through(*engine); !x.has_ended; step_on(&x)) {
        copy_vector(&x, words);
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            checksum = ((checksum << 31 | checksum >> 33) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return checksum;
}

/* A vector is then a column of loop 1's rows, and loop 0 goes on by one element. */
static void transpose_loops(unsigned engine, tw_c7x_stream *x, const __SE_TEMPLATE_v1 *given)
{
    TW_C7X_REQUIRE(given->TRANSPOSE >= __SE_TRANSPOSE_32BIT && x->count[1] <= 16,
                   "SE%u transposes granules of less than 32 bits, or more than 16 rows", engine);
    TW_C7X_REQUIRE(
        given->TRANSPOSE == given->ELETYPE + 1 && x->count[1] <= x->lanes && (given->DECDIM1 | given->DECDIM2) == 0,
        "SE%u: TRANSPOSE is emulated only for granules of one element, one vector of rows and no DECDIM", engine);
    const int64_t cols = x->count[0];
    x->count[0] = x->count[1];
    x->count[1] = cols;
    x->lane_step = x->step[1];
    x->step[1] = 1;
}

void tw_c7x_open_engine(unsigned engine, const void *first, const __SE_TEMPLATE_v1 *given)
{
    TW_C7X_REQUIRE(given->TRANSPOSE == 0 || given->LEZR == 0, "SE%u has both TRANSPOSE and LEZR", engine);
    TW_C7X_REQUIRE((given->PROMOTE | given->ELEDUP | given->GRPDUP | given->DECIM | given->FILLVAL | given->LEZR |
                    given->DIR) == 0,
                   "SE%u: PROMOTE, ELEDUP, GRPDUP, DECIM, FILLVAL, LEZR and DIR are not emulated", engine);
    __SA_TEMPLATE_v1 loops;
    memcpy(&loops, given, sizeof loops);
    tw_c7x_close_engine(engine);
    tw_c7x_stream *x = &engines[engine];
    *x = stream_of(&loops);
    x->first = first;
    x->element = (size_t)1 << field_within("ELETYPE", SIZE_MAX, given->ELETYPE, 0, __SE_ELETYPE_64BIT);
    TW_C7X_REQUIRE((size_t)x->lanes * x->element <= TW_C7X_BYTES, "SE%u's VECLEN is more than a vector", engine);
    x->lane_step = 1;
    if (given->TRANSPOSE != __SE_TRANSPOSE_OFF)
        transpose_loops(engine, x, given);
    check_reach(engine);
    x->checksum = checksum_of(x);
}

void tw_c7x_read_engine(unsigned engine, bool advances, void *x)
{
    TW_C7X_REQUIRE(engines[engine].is_open, "SE%u is read, and is not open", engine);
    copy_vector(&engines[engine], x);
    if (advances) {
        tw_c7x_issue(TW_C7X_STREAM);
        step_on(&engines[engine]);
    }
}

void tw_c7x_close_engine(unsigned engine)
{
    TW_C7X_REQUIRE(!engines[engine].is_open || checksum_of(&engines[engine]) == engines[engine].checksum,
                   "memory that SE%u can reach was written while it was open", engine);
    engines[engine].is_open = false;
}

void tw_c7x_open_generator(unsigned generator, const __SA_TEMPLATE_v1 *given)
{
    generators[generator] = stream_of(given);
}

static tw_c7x_stream *open_generator(unsigned generator, size_t element)
{
    tw_c7x_stream *x = &generators[generator];
    TW_C7X_REQUIRE(x->is_open, "SA%u is used, and is not open", generator);
    TW_C7X_REQUIRE((size_t)x->lanes * element <= TW_C7X_BYTES, "SA%u's VECLEN is more than a vector", generator);
    TW_C7X_REQUIRE(!is_within_store,
                   "SA%u is used within __vstore_pred's arguments, whose order is not defined; "
                   "read the predicate, advance and store in three statements",
                   generator);
    return x;
}

void *tw_c7x_advance(unsigned generator, const void *base, size_t element)
{
    tw_c7x_stream *x = open_generator(generator, element);
    const int64_t offset = field_within("offset", SIZE_MAX, position(x), INT32_MIN, INT32_MAX);
    x->base = (uintptr_t)base;
    x->last_address = x->base + (uintptr_t)(offset * (int64_t)element);
    x->advances++;
    step_on(x);
    return (void *)x->last_address; /* NOLINT(performance-no-int-to-ptr): a masked step may lie outside any object */
}

__vpred tw_c7x_valid_lanes(unsigned generator, size_t element)
{
    const tw_c7x_stream *x = open_generator(generator, element);
    return (__vpred){__mask_char((uint32_t)(valid_elements(x) * element)).bytes, x->advances + 1, generator};
}

void tw_c7x_close_generator(unsigned generator)
{
    generators[generator].is_open = false;
}

static void check_access(const char *what, __vpred predicate, const void *address, size_t bytes)
{
    const tw_c7x_stream *x = &generators[predicate.generator];
    const bool is_generated = predicate.step != 0 && x->last_address == (uintptr_t)address;
    TW_C7X_REQUIRE(!is_generated || predicate.step == x->advances,
                   "SA%u's predicate is for another step than its address; read it just before the advance",
                   predicate.generator);
    if (bytes != 0)
        tw_c7x_check_range(what, is_generated ? x->base : (uintptr_t)address, (uintptr_t)address,
                           (uintptr_t)address + bytes);
}

static size_t bytes_up_to_last(__vpred predicate)
{
    return predicate.bytes != 0 ? tw_min(64 - (size_t)__builtin_clzll(predicate.bytes), TW_C7X_BYTES) : 0;
}

void tw_c7x_begin_store(void)
{
    is_within_store = true;
}

void tw_c7x_store(__vpred predicate, void *to, const void *x, size_t element, size_t kept)
{
    is_within_store = false;
    check_access("a predicated store", predicate, to, tw_divide_up(bytes_up_to_last(predicate), element) * kept);
    tw_c7x_issue(TW_C7X_STORE);
    for (size_t lane = 0; lane < TW_C7X_BYTES / element; lane++)
        if (predicate.bytes >> lane * element & 1)
            memcpy((char *)to + lane * kept, (const char *)x + lane * element, kept);
}

void tw_c7x_load(__vpred predicate, const void *from, void *x)
{
#ifdef __C7100__
    check_access("__vload_pred, which on a C7100 loads before it masks,", predicate, from, TW_C7X_BYTES);
#else
    check_access("a predicated load", predicate, from, bytes_up_to_last(predicate));
#endif
    tw_c7x_issue(TW_C7X_LOAD);
    for (size_t i = 0; i < TW_C7X_BYTES; i++)
        ((unsigned char *)x)[i] = predicate.bytes >> i & 1 ? ((const unsigned char *)from)[i] : 0;
}
