/* Plans whatever the bytes describe, and runs it in buffers of exactly the size that it spans, for the sanitisers to
 * watch. Large objects are static, so that the stack in use is the library's. */
#include "plans.h"

#include "../../tools/support/element.h"
#include "../../tools/support/fixed_problems.h"
#include "../../tools/support/random.h"
#include "mmalib_calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_BUFFER = 1 << 20, MOST_WORK = 1 << 23 };

size_t refusals[FUZZED_OPS], runs[FUZZED_OPS];

static fuzzed_op op;
static tw_plan plan;
static tw_error error;
static void *buffers[16];
static size_t buffer_count;

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: not %s; %s\n", op.name, #condition, error.text), abort()))

static bool is_refusal(tw_status status)
{
    return status != TW_OK && error.status == (int32_t)status && strstr(error.text, ": ") != NULL &&
           strchr(error.text, '\n') == NULL;
}

static char *allocate(size_t size)
{
    char *buffer = buffers[buffer_count++] = malloc(tw_max(size, 1));
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memcpy(buffer + at, &(uint64_t){random_bits()}, tw_min(size - at, sizeof(uint64_t)));
    return buffer;
}

typedef struct extent {
    double elements, below, bytes;
} extent;

static extent extent_of(const tw_tensor *x)
{
    if (x == NULL || x->type == TW_NONE)
        return (extent){0};
    extent found = {1, 0, 1};
    bool dense = true;
    for (size_t d = 0; found.elements != 0 && d < x->rank; d++) {
        const double reach = ((double)x->shape[d] - 1) * (double)x->stride[d];
        dense = dense && x->stride[d] == 0;
        found.elements *= (double)x->shape[d];
        found.below += reach < 0 ? -reach : 0;
        found.bytes += reach < 0 ? -reach : reach;
    }
    if (found.elements == 0)
        return (extent){0};
    const double element = tw_types[x->type].size;
    return (extent){found.elements, found.below * element, (dense ? found.elements : found.bytes) * element};
}

static void *data_for(const tw_tensor *x)
{
    const extent size = extent_of(x);
    return size.elements != 0 ? allocate((size_t)size.bytes) + (size_t)size.below : NULL;
}

static bool is_small_enough(void)
{
    const tw_tensor *const tensors[] = {op.a,           op.b,      op.c,      op.bias,      op.out,
                                        op.multipliers, op.shifts, op.scales, op.row_scales};
    for (size_t i = 0; i < COUNT(tensors); i++)
        if (extent_of(tensors[i]).bytes > LARGEST_BUFFER)
            return false;
    return tw_packed_size(&plan) <= LARGEST_BUFFER &&
           (op.bias == NULL || extent_of(op.a).elements * (double)op.out->shape[op.out->rank - 1] <= MOST_WORK);
}

/* Returns whether it left the per-channel parameters as they were drawn, which a run should nearly always refuse. */
static bool fill_per_channel(byte_stream *bytes, tw_operands *operands)
{
    int32_t *multipliers = data_for(op.multipliers), *shifts = data_for(op.shifts);
    float *scales = data_for(op.scales);
    operands->multipliers = multipliers, operands->shifts = shifts, operands->scales = scales;
    if (next_below(bytes, 8) == 7)
        return true;
    for (size_t j = 0; shifts != NULL && j < op.shifts->shape[0]; j++) {
        shifts[j] = (int32_t)random_between(multipliers != NULL ? -30 : 0, 31);
        if (multipliers != NULL)
            multipliers[j] = (int32_t)random_between(0, INT32_MAX);
    }
    for (size_t j = 0; scales != NULL && j < op.scales->shape[0]; j++)
        scales[j] = 1.0F / (float)random_between(1, 1000);
    return scales != NULL; /* whose product with the other scales may be past a float */
}

static void run_whole_and_in_slices(byte_stream *bytes, size_t number)
{
    tw_operands operands = {.a = data_for(op.a), .b = data_for(op.b), .c = data_for(op.c), .bias = data_for(op.bias)};
    const bool may_refuse = fill_per_channel(bytes, &operands);
    if (tw_packed_size(&plan) != 0) {
        char *packed = allocate(tw_packed_size(&plan));
        REQUIRE(is_refusal(tw_pack_weights(&plan, &operands, packed, tw_packed_size(&plan) - 1, &error)));
        const tw_operands weights = {.b = operands.b, .bias = operands.bias};
        const tw_status with_channels = tw_pack_weights(&plan, &operands, packed, tw_packed_size(&plan), &error);
        REQUIRE(with_channels == TW_OK || (may_refuse && is_refusal(with_channels)));
        if (with_channels != TW_OK)
            REQUIRE(tw_pack_weights(&plan, &weights, packed, tw_packed_size(&plan), &error) == TW_OK);
        else if (next_below(bytes, 2) != 0)
            operands = (tw_operands){.a = operands.a, .c = operands.c};
        operands.b = packed;
        operands.bias = NULL;
    }
    operands.row_scales = data_for(op.row_scales);
    const extent out = extent_of(op.out);
    const size_t size = (size_t)out.bytes, slices = 1 + next_below(bytes, 5);
    const size_t whole_size = tw_workspace_size(&plan, 1), sliced_size = tw_workspace_size(&plan, slices);
    char *whole = allocate(size), *sliced = memcpy(allocate(size), whole, size);

    operands.out = whole + (size_t)out.below;
    const tw_status status =
        tw_run(&plan, &operands, buffers[buffer_count++] = malloc(whole_size + !whole_size), whole_size, &error);
    REQUIRE(status == TW_OK || (may_refuse && is_refusal(status)));
    operands.out = sliced + (size_t)out.below;
    void *workspace = buffers[buffer_count++] = malloc(sliced_size + !sliced_size);
    for (size_t slice = slices; slice-- > 0 && status == TW_OK;)
        REQUIRE(tw_run_slice(&plan, &operands, workspace, sliced_size, slice, slices, &error) == TW_OK);
    for (size_t at = 0, element = tw_types[op.out->type].size; at < size; at += element) {
        /* Which of two NaNs a sum keeps is the compiler's choice. */
        REQUIRE(memcmp(whole + at, sliced + at, element) == 0 ||
                (isnan(read_element(op.out->type, whole + at)) && isnan(read_element(op.out->type, sliced + at))));
    }
    runs[number] += status == TW_OK && size != 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const cores[] = {"cortex-a53", "neoverse-v2", "sapphire-rapids", "c7100", "c7504", "h100"};
    byte_stream bytes = {data, data + size};
    random_seed(hash_bytes(HASH_START, data, size));
    if (next_below(&bytes, 16) == 15) {
        fuzz_mmalib(&bytes);
        return 0;
    }
    const size_t number = describe_op(&bytes, &op);

    const tw_status status = init_described(&plan, op.name, &op.desc, &error);
    if (status != TW_OK) {
        REQUIRE(is_refusal(status) && *tw_kernel_name(&plan) == '\0');
        REQUIRE(is_refusal(tw_run(&plan, &(tw_operands){0}, NULL, 0, &error)));
        refusals[number]++;
        return 0;
    }
    REQUIRE(tw_workspace_size(&plan, 1) <= 4 << 20);
    tw_cycles cycles;
    const tw_status estimated = tw_estimate(&plan, cores[next_below(&bytes, COUNT(cores))], &cycles, &error);
    REQUIRE(estimated == TW_OK ? cycles.ideal <= cycles.arch && cycles.arch <= cycles.est
                               : estimated == TW_UNSUPPORTED && is_refusal(estimated));
    if (is_small_enough())
        run_whole_and_in_slices(&bytes, number);
    while (buffer_count != 0)
        free(buffers[--buffer_count]);
    return 0;
}
