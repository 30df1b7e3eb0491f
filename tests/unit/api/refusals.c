/* Bad descriptors and arguments: each gets a status and a message that names the field, and nothing is written. */
#include "unit.h"

#include <math.h>

static const tw_matmul_desc sound = {
    .size = sizeof sound,
    .a = {.type = TW_F32, .rank = 2, .shape = {3, 640}},
    .b = {.type = TW_F32, .rank = 2, .shape = {640, 5}},
    .out = {.type = TW_F32, .rank = 2, .shape = {3, 5}},
};

#define REFUSE(change, status, words) REFUSE_CHANGED(matmul, change, status, words)

static tw_tensor strided(size_t rows, size_t cols, ptrdiff_t row, ptrdiff_t col)
{
    return (tw_tensor){.type = TW_F32, .rank = 2, .shape = {rows, cols}, .stride = {row, col}};
}

static tw_tensor stacked(size_t count, size_t rows, size_t cols)
{
    return (tw_tensor){.type = TW_F32, .rank = 3, .shape = {count, rows, cols}};
}

START_TEST(shapes_must_agree)
{
    REFUSE(d.b.shape[0] = 600, TW_INVALID, "matmul: b.shape[0] (600) differs from K, a.shape[1] (640)");
    REFUSE(d.out.shape[0] = 1, TW_INVALID, "out.shape[0] (1) differs from M, a.shape[0] (3)");
    REFUSE(d.out.shape[1] = 6, TW_INVALID, "out.shape[1] (6) differs from N, b.shape[1] (5)");
    REFUSE(d.bias = tw_vector(TW_F32, 4), TW_INVALID, "bias.shape[0] (4) differs from N");
    REFUSE(d.c = tw_matrix(TW_F32, 2, 5), TW_INVALID, "c [2, 5] does not broadcast to out [3, 5]");
    REFUSE(d.a = tw_vector(TW_F32, 640), TW_INVALID, "a.rank (1)");
    REFUSE(d.a.rank = 7, TW_INVALID, "a.rank (7) is above the limit (6)");
    REFUSE((d.a = stacked(2, 3, 640), d.b = stacked(4, 640, 5)), TW_INVALID, "does not broadcast with b [4, 640, 5]");
}

START_TEST(out_never_broadcasts)
{
    REFUSE(d.a = stacked(2, 3, 640), TW_INVALID, "a [2, 3, 640] does not broadcast to out [3, 5]");
    REFUSE(d.out = stacked(2, 3, 5), TW_INVALID, "out.shape[0] (2) differs");
    REFUSE(d.out = strided(3, 5, 0, 1), TW_INVALID, "out.stride[0] is 0 for a size of 3");
}

START_TEST(strides_must_clear_their_rows_and_fit_memory)
{
    REFUSE(d.a = strided(3, 640, 600, 1), TW_INVALID, "matmul: a.stride[0] (600) is smaller than a row (640)");
    REFUSE(d.a = strided(3, 640, -600, 1), TW_INVALID, "a.stride[0] (-600)");
    REFUSE(d.a = strided(3, 640, PTRDIFF_MIN, 1), TW_INVALID, "larger than the limit");
    REFUSE(d = matmul_of(SIZE_MAX / 2, 5, 640, 0), TW_INVALID, "larger than the limit");
}

START_TEST(types_and_scalars_must_be_sound)
{
    REFUSE(d.a.type = 77, TW_INVALID, "a.type (77)");
    REFUSE(d.b.type = TW_F64, TW_INVALID, "b.type (f64) differs from a.type (f32)");
    REFUSE(d.out.type = TW_F16, TW_UNSUPPORTED,
           "out.type (f16) does not go with f32 inputs, which in this build give f32");
    REFUSE(d.a.type = d.b.type = TW_U32, TW_UNSUPPORTED, "no kernel for u32");
    REFUSE(d.a.zero_point = 3, TW_INVALID, "zero_point (3)");
    REFUSE(d.a.reserved[4] = 1, TW_INVALID, "a.reserved[4]");
    REFUSE(d.alpha = 0.5, TW_INVALID, "alpha (0.5) is set, but flags lack TW_ALPHA");
    REFUSE((d.flags = TW_BETA, d.beta = -1e-7), TW_INVALID, "beta (-1e-7) is set, but c is absent");
    REFUSE(d.max = 6, TW_INVALID, "flags lack TW_MAX");
    REFUSE((d.flags = TW_MIN | TW_MAX, d.min = 1250.5), TW_INVALID, "min (1250.5) is not at or below max (0)");
    REFUSE((d.flags = TW_MIN | TW_MAX, d.max = NAN), TW_INVALID, "max (nan)");
    REFUSE(d.flags = 1U << 30, TW_INVALID, "flags (1073741824)");
    REFUSE(d.isas = 1U << 30, TW_UNSUPPORTED, "scalar");
    REFUSE(d.kernel = "no\nsuch %s", TW_UNSUPPORTED, "kernel (no?such %s) is not a CPU kernel");
    REFUSE(d.size = 0, TW_INVALID, "size (0)");
}

START_TEST(a_newer_descriptor_works_unless_it_uses_new_fields)
{
    struct {
        tw_matmul_desc known;
        uint64_t added;
    } newer = {matmul_of(2, 2, 2, 0), 0};
    tw_plan plan;
    newer.known.size = sizeof newer;
    ASSERT_OK(tw_matmul_init(&plan, &newer.known, &error));
    newer.added = 1;
    ASSERT_REFUSED(tw_matmul_init(&plan, &newer.known, &error), TW_UNSUPPORTED, "this release knows only");
    ASSERT_REFUSED(tw_run(&plan, &(tw_operands){0}, NULL, 0, &error), TW_INVALID,
                   "not the result of a successful init");
    ck_assert_str_eq(tw_kernel_name(&plan), "");
}

START_TEST(an_older_descriptor_has_the_defaults_of_the_fields_that_it_lacks)
{
    tw_matmul_desc desc = matmul_of(2, 2, 3, 0);
    desc.size = offsetof(tw_matmul_desc, alpha);
    const guarded older = guarded_take(desc.size, GUARD_AFTER);
    float *out = filled(4, -1);
    ASSERT_OK(multiply(memcpy(older.data, &desc, desc.size),
                       (tw_operands){.a = filled(6, 1), .b = filled(6, 2), .out = out}, &error));
    assert_all(out, 4, 6);

    const tw_tensor row = tw_vector(TW_F32, 4);
    RUN_OP(add, (&(tw_add_desc){.size = offsetof(tw_add_desc, beta), .c = row, .out = row, .beta = 9}),
           .c = filled(4, 1), .out = out);
    assert_all(out, 4, 7);

    desc.size -= sizeof(uint64_t);
    ASSERT_REFUSED(multiply(&desc, (tw_operands){0}, &error), TW_INVALID, "is not the descriptor's sizeof");
    ck_assert_str_eq(tw_version(), TW_VERSION);
}

START_TEST(a_bad_run_writes_nothing)
{
    const tw_matmul_desc desc = matmul_of(100, 100, 100, 0);
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    const size_t size = tw_workspace_size(&plan, 1);
    float *a = filled(10000, 1), *out = filled(10000 + size, -1), *workspace = filled(size, -1);
    const tw_operands given = {.a = a, .b = a, .out = out};

    ASSERT_REFUSED(tw_run(&plan, &given, workspace, size - 1, &error), TW_TOO_SMALL, "workspace_size");
    ASSERT_REFUSED(tw_run(&plan, &given, NULL, size, &error), TW_INVALID, "workspace is NULL");
    ASSERT_REFUSED(tw_run(&plan, &given, out + 9999, size, &error), TW_OVERLAP, "overlaps out");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.reserved[6] = a}, &error), TW_INVALID, "reserved");
    ASSERT_REFUSED(tw_run(&plan, NULL, workspace, size, &error), TW_INVALID, "operands is NULL");
    ASSERT_REFUSED(tw_run_slice(&plan, &given, workspace, size, 2, 2, &error), TW_INVALID, "slice (2)");
    ASSERT_REFUSED(tw_run_slice(&plan, &given, workspace, size, 0, 2, &error), TW_TOO_SMALL, "for 2 slices");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .out = out}, &error), TW_INVALID, "b is NULL");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .b = a}, &error), TW_INVALID, "out is NULL");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .b = a, .bias = a, .out = out}, &error), TW_INVALID,
                   "bias is given");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = (char *)a + 1, .b = a, .out = out}, &error), TW_INVALID,
                   "address of a");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .b = out + 9999, .out = out}, &error), TW_OVERLAP,
                   "overlaps b");
    ASSERT_REFUSED(tw_pack_weights(&plan, &given, out, size, &error), TW_INVALID, "lack TW_PACKED_B");
    ck_assert_int_eq(tw_run(&plan, &given, workspace, 0, NULL), TW_TOO_SMALL);
    assert_all(out, 10000 + size, -1);
    assert_all(workspace, size, -1);
}

void add_refusal_tests(Suite *suite)
{
    ADD_TESTS(suite, "refusals", shapes_must_agree, out_never_broadcasts, strides_must_clear_their_rows_and_fit_memory,
              types_and_scalars_must_be_sound, an_older_descriptor_has_the_defaults_of_the_fields_that_it_lacks,
              a_newer_descriptor_works_unless_it_uses_new_fields, a_bad_run_writes_nothing);
}
