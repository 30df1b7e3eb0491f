/* Operands that span more than 4 GiB, in mappings of which few pages are ever backed. */
#define _GNU_SOURCE
#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAST_32_BITS (((size_t)1 << 32) + (1 << 16))

enum { SIDE = 36, CHUNK = 1 << 22 };

static char *reserve(size_t size)
{
    char *first = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(first != MAP_FAILED);
    return first;
}

/* SIDE x SIDE, whose last two rows start past 4 GiB, with nothing mapped between rows. Element [r][c] is r + 2 * c. */
typedef struct far_matrix {
    tw_tensor tensor;
    char *data;
} far_matrix;

#define AT(x, type, r, c) (((type *)(x).data)[(r) * (size_t)(x).tensor.stride[0] + (c)])

static far_matrix far_apart(tw_type type)
{
    const size_t row_bytes = tw_round_up(PAST_32_BITS / (SIDE - 2), 1 << 16);
    far_matrix x = {tw_matrix(type, SIDE, SIDE), reserve(SIDE * row_bytes)};
    x.tensor.stride[0] = (ptrdiff_t)(row_bytes / tw_types[type].size);
    x.tensor.stride[1] = 1;
    for (size_t r = 0; r < SIDE; r++) {
        ck_assert_int_eq(mprotect(x.data + r * row_bytes, 1 << 12, PROT_READ | PROT_WRITE), 0);
        for (size_t c = 0; c < SIDE; c++) {
            if (type == TW_F32)
                AT(x, float, r, c) = (float)(r + 2 * c);
            else if (type == TW_S32)
                AT(x, int32_t, r, c) = (int32_t)(r + 2 * c);
            else
                AT(x, int8_t, r, c) = (int8_t)(r + 2 * c);
        }
    }
    return x;
}

#define ASSERT_EACH(x, type, wanted)                 \
    for (size_t r = 0; r < SIDE; r++)                \
        for (size_t c = 0; c < SIDE; c++)            \
            if (AT(x, type, r, c) != (type)(wanted)) \
    ck_abort_msg("[%zu][%zu] is not %s", r, c, #wanted)

static size_t matmul_at(size_t r, size_t c)
{
    size_t sum = 0;
    for (size_t p = 0; p < SIDE; p++)
        sum += (r + 2 * p) * (p + 2 * c);
    return sum;
}

START_TEST(matmuls_reach_past_4_gib)
{
    FOR_EACH_ISA (isa) {
        const far_matrix x = far_apart(TW_F32), out = far_apart(TW_F32), bytes = far_apart(TW_S8),
                         acc = far_apart(TW_S32);
        tw_matmul_desc desc = {
            .size = sizeof desc, .isas = isa, .a = x.tensor, .b = x.tensor, .c = x.tensor, .out = out.tensor};
        RUN_OP(matmul, &desc, .a = x.data, .b = x.data, .c = x.data, .out = out.data);
        ASSERT_EACH(out, float, matmul_at(r, c) + r + 2 * c);

        desc =
            (tw_matmul_desc){.size = sizeof desc, .isas = isa, .a = bytes.tensor, .b = bytes.tensor, .out = acc.tensor};
        RUN_OP(matmul, &desc, .a = bytes.data, .b = bytes.data, .out = acc.data);
        ASSERT_EACH(acc, int32_t, matmul_at(r, c));
    }
}

START_TEST(the_other_ops_reach_past_4_gib)
{
    FOR_EACH_ISA (isa) {
        const far_matrix x = far_apart(TW_F32), out = far_apart(TW_F32), acc = far_apart(TW_S32);
        RUN_OP(transpose,
               (&(tw_transpose_desc){sizeof(tw_transpose_desc), .isas = isa, .a = x.tensor, .out = out.tensor}),
               .a = x.data, .out = out.data);
        ASSERT_EACH(out, float, c + 2 * r);
        RUN_OP(add, (&(tw_add_desc){sizeof(tw_add_desc), .isas = isa, .c = x.tensor, .out = out.tensor}), .c = x.data,
               .out = out.data);
        ASSERT_EACH(out, float, 3 * (r + c));

        float *panels = filled((size_t)SIDE * SIDE, 0);
        const tw_tensor cut = tw_matrix(TW_F32, SIDE / 4, (size_t)4 * SIDE);
        RUN_OP(interleave, (&(tw_interleave_desc){sizeof(tw_interleave_desc), .isas = isa, .a = x.tensor, .out = cut}),
               .a = x.data, .out = panels);
        ck_assert(panels[SIDE * SIDE - 2] == SIDE - 2 + 2 * (SIDE - 1));
        RUN_OP(transpose1xw,
               (&(tw_transpose1xw_desc){sizeof(tw_transpose1xw_desc), .isas = isa, .a = x.tensor, .out = cut}),
               .a = x.data, .out = panels);
        ck_assert(panels[SIDE * SIDE - 2] == SIDE - 1 + 2 * (SIDE - 2));

        const far_matrix bytes = far_apart(TW_S8);
        const tw_requantize_desc halve = {
            sizeof halve, .isas = isa, .a = acc.tensor, .out = bytes.tensor, .rounding = TW_ROUND_SHIFT, .shift = 1};
        RUN_OP(requantize, &halve, .a = acc.data, .out = bytes.data);
        ASSERT_EACH(bytes, int8_t, (r + 2 * c + 1) / 2);
    }
}

/* One chunk of memory over and over, and then a last chunk of its own. */
static uint8_t *dense_run(int first, int last)
{
    const size_t chunks = PAST_32_BITS / CHUNK;
    char *run = reserve((chunks + 1) * CHUNK);
    const int file = memfd_create("chunks", 0);
    ck_assert_int_eq(ftruncate(file, (off_t)2 * CHUNK), 0);
    for (size_t i = 0; i <= chunks; i++)
        ck_assert(mmap(run + i * CHUNK, CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file,
                       i < chunks ? 0 : CHUNK) != MAP_FAILED);
    memset(run, first, CHUNK);
    memset(run + chunks * CHUNK, last, CHUNK);
    return (uint8_t *)run;
}

START_TEST(a_dense_run_may_have_more_than_2_to_the_32_elements)
{
    const uint8_t *a = dense_run(3, 5);
    uint8_t *out = dense_run(0, 0);
    const tw_tensor run = tw_vector(TW_U8, PAST_32_BITS);
    RUN_OP(mul, (&(tw_mul_desc){sizeof(tw_mul_desc), .a = run, .b = run, .out = run}), .a = a, .b = a, .out = out);
    ck_assert(out[UINT32_MAX] == 9 && out[PAST_32_BITS - 1] == 25 && out[PAST_32_BITS] == 0);
}

void add_large_tests(Suite *suite)
{
    ADD_TESTS(suite, "far", matmuls_reach_past_4_gib, the_other_ops_reach_past_4_gib);
    tcase_set_tags(ADD_TESTS(suite, "long", a_dense_run_may_have_more_than_2_to_the_32_elements), "slow");
}
