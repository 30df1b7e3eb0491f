/* Float matmuls whose right values other libraries have been reported to miss. */
#include "../../tools/support/element.h"
#include "unit.h"

#include <math.h>

static const float p[] = {1, 2, 3, 4}, q[] = {5, 6, 7, 8};

static tw_matmul_desc accumulating(tw_matmul_desc desc, double alpha, double beta)
{
    desc.flags |= TW_ALPHA | TW_BETA;
    desc.alpha = alpha;
    desc.beta = beta;
    desc.c = desc.out;
    return desc;
}

START_TEST(the_default_kernel_runs_on_this_cpu)
{
    const tw_matmul_desc desc = matmul_of(2, 2, 2, 0);
    float out[4] = {0};
    ASSERT_OK(multiply(&desc, (tw_operands){.a = p, .b = q, .out = out}, &error));
    ASSERT_ELEMENTS(out, float, 19, 22, 43, 50);
}

START_TEST(a_named_kernel_runs_or_is_refused_by_the_cpus_features)
{
    for (const tw_kernel *const *kernel = tw_matmul_kernels; *kernel != NULL; kernel++) {
        tw_matmul_desc desc = matmul_of(2, 2, 2, 0);
        tw_plan plan;
        desc.kernel = (*kernel)->name;
        if ((*kernel)->type != TW_F32) {
            ASSERT_REFUSED(tw_matmul_init(&plan, &desc, &error), TW_UNSUPPORTED, "does not fit");
        } else if ((*kernel)->isa & tw_available_isas()) {
            ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
            ck_assert_str_eq(tw_kernel_name(&plan), desc.kernel);
        } else {
            ASSERT_REFUSED(tw_matmul_init(&plan, &desc, &error), TW_UNSUPPORTED, "this CPU lacks");
        }
    }
}

START_TEST(c_is_not_read_at_beta_zero)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = accumulating(matmul_of(7, 17, 3, isa), 1, 0);
        float *c = filled(119, NAN);
        ASSERT_OK(multiply(&desc, (tw_operands){.a = filled(21, 1), .b = filled(51, 1), .c = c, .out = c}, &error));
        assert_all(c, 119, 3);
    }
}

START_TEST(a_is_not_read_at_alpha_zero)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = accumulating(matmul_of(7, 17, 3, isa), 0, 1);
        float *c = filled(119, 5);
        ASSERT_OK(multiply(&desc, (tw_operands){.a = filled(21, NAN), .b = filled(51, 1), .c = c, .out = c}, &error));
        assert_all(c, 119, 5);
    }
}

START_TEST(alpha_scales_the_product_and_beta_scales_c)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = accumulating(matmul_of(2, 2, 2, isa), 2, 0.5);
        float *c = filled(4, 10);
        ASSERT_OK(multiply(&desc, (tw_operands){.a = p, .b = q, .c = c, .out = c}, &error));
        ASSERT_ELEMENTS(c, float, 43, 49, 91, 105);
    }
}

START_TEST(c_counts_once_by_default_and_each_limit_stands_alone)
{
    tw_matmul_desc desc = matmul_of(2, 2, 2, 0);
    desc.c = desc.out;
    desc.flags = TW_MIN;
    float *c = filled(4, -20);
    ASSERT_OK(multiply(&desc, (tw_operands){.a = p, .b = q, .c = c, .out = c}, &error));
    ASSERT_ELEMENTS(c, float, 0, 2, 23, 30);
}

START_TEST(identical_rows_give_identical_bits)
{
    static const size_t heights[] = {3, 17, 100}, widths[] = {2, 128, 133};
    enum { K = 784 };
    float *a = filled((size_t)100 * K, 0), *b = filled((size_t)K * 133, 0), *out = filled((size_t)100 * 133, 0);
    for (size_t i = 0; i < (size_t)100 * K; i++)
        a[i] = i < K ? (float)random_real() : a[i - K];
    for (size_t i = 0; i < (size_t)K * 133; i++)
        b[i] = (float)random_real();
    FOR_EACH_ISA (isa) {
        for (size_t trial = 0; trial < 18; trial++) {
            const size_t m = heights[trial % 3], n = widths[trial / 3 % 3];
            tw_matmul_desc desc = matmul_of(m, n, K, isa);
            desc.flags = trial < 9 ? 0 : TW_TRANSPOSE_B;
            desc.b = trial < 9 ? desc.b : tw_matrix(TW_F32, n, K);
            ASSERT_OK(multiply(&desc, (tw_operands){.a = a, .b = b, .out = out}, &error));
            ck_assert_mem_eq(out, out + n, (m - 1) * n * sizeof *out);
        }
    }
}

START_TEST(an_empty_sum_is_zero_and_an_empty_output_is_untouched)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc no_depth = accumulating(matmul_of(2, 2, 0, isa), 1, 0), no_rows = matmul_of(0, 2, 2, isa);
        float *c = filled(4, NAN);
        ASSERT_OK(multiply(&no_depth, (tw_operands){.c = c, .out = c}, &error));
        assert_all(c, 4, 0);
        ASSERT_OK(multiply(&no_rows, (tw_operands){.a = filled(0, 0), .b = q, .out = filled(0, 0)}, &error));
        ASSERT_OK(multiply(&no_rows, (tw_operands){0}, &error));
    }
}

START_TEST(edges_stay_inside_their_buffers)
{
    const size_t most = 19;
    FOR_EACH_ISA (isa) {
        for (size_t size = 0; size < most * most * most; size++) {
            const size_t m = 1 + size % most, n = 1 + size / most % most, k = 1 + size / most / most;
            const tw_matmul_desc desc = matmul_of(m, n, k, isa);
            guarded_release_all();
            float *out = filled(m * n, -1);
            if (multiply(&desc, (tw_operands){.a = filled(m * k, 1), .b = filled(k * n, 1), .out = out}, NULL) != TW_OK)
                ck_abort_msg("%zux%zux%zu is refused", m, n, k);
            assert_all(out, m * n, (float)k);
        }
    }
}

START_TEST(buffers_need_no_padding_or_alignment)
{
    FOR_EACH_ISA (isa) {
        tw_matmul_desc desc = matmul_of(4, 5, 4, isa);
        desc.out.stride[0] = 7;
        desc.out.stride[1] = 1;
        float *c = filled(32, -1);
        ASSERT_OK(multiply(&desc, (tw_operands){.a = filled(32, 1) + 1, .b = filled(32, 1) + 1, .out = c + 1}, &error));
        for (size_t i = 0; i < 32; i++)
            ck_assert_float_eq(c[i], i >= 1 && i <= 28 && (i - 1) % 7 < 5 ? 4 : -1);
    }
}

START_TEST(c_may_be_out_but_a_may_not)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc sum = accumulating(matmul_of(2, 2, 2, isa), 1, 2), plain = matmul_of(2, 2, 2, isa);
        float x[] = {1, 2, 3, 4};
        ASSERT_REFUSED(multiply(&plain, (tw_operands){.a = x, .b = q, .out = x}, &error), TW_OVERLAP, "overlaps a");
        ASSERT_REFUSED(multiply(&plain, (tw_operands){.a = q, .b = x, .out = x}, &error), TW_OVERLAP, "overlaps b");
        ASSERT_ELEMENTS(x, float, 1, 2, 3, 4);
        ASSERT_OK(multiply(&sum, (tw_operands){.a = p, .b = (float[]){1, 0, 0, 1}, .c = x, .out = x}, &error));
        ASSERT_ELEMENTS(x, float, 3, 6, 9, 12);
    }
}

START_TEST(windows_of_one_matrix_may_interleave)
{
    tw_matmul_desc desc = matmul_of(2, 2, 2, 0);
    desc.a.stride[0] = desc.out.stride[0] = 4;
    desc.a.stride[1] = desc.out.stride[1] = 1;
    float x[] = {1, 2, 0, 0, 3, 4, 0, 0};
    ASSERT_REFUSED(multiply(&desc, (tw_operands){.a = x, .b = q, .out = x + 1}, &error), TW_OVERLAP, "overlaps a");
    ASSERT_OK(multiply(&desc, (tw_operands){.a = x, .b = q, .out = x + 2}, &error));
    ASSERT_ELEMENTS(x, float, 1, 2, 19, 22, 3, 4, 43, 50);
}

/* Random windows of one small array: the run is refused exactly when they share an element. */
START_TEST(the_overlap_check_is_exact)
{
    static float memory[400];
    for (size_t trial = 0; trial < 5000; trial++) {
        tw_matmul_desc desc = matmul_of(3, 3, 3, 0);
        tw_tensor *windows[] = {&desc.a, &desc.out};
        const size_t origins[] = {200, 170 + random_below(60)};
        unsigned char marks[COUNT(memory)] = {0};
        for (size_t w = 0; w < 2; w++) {
            const ptrdiff_t inner = random_between(1, 3), outer = 2 * inner + random_between(1, 9);
            const size_t major = random_below(2);
            windows[w]->stride[major] = one_in(4) ? -outer : outer;
            windows[w]->stride[1 - major] = one_in(4) ? -inner : inner;
            for (ptrdiff_t at = 0; at < 9; at++)
                marks[(ptrdiff_t)origins[w] + at / 3 * windows[w]->stride[0] + at % 3 * windows[w]->stride[1]]++;
        }
        const tw_operands operands = {.a = memory + origins[0], .b = (float[9]){0}, .out = memory + origins[1]};
        ck_assert_int_eq(multiply(&desc, operands, NULL), memchr(marks, 2, sizeof marks) != NULL ? TW_OVERLAP : TW_OK);
    }
}

START_TEST(b_is_never_cached_between_runs)
{
    const tw_matmul_desc desc = matmul_of(2, 2, 2, 0);
    tw_plan plan;
    float b[] = {5, 6, 7, 8}, out[4] = {0};
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    ASSERT_OK(run_planned(&plan, (tw_operands){.a = p, .b = b, .out = out}, &error));
    memcpy(b, (float[]){1, 0, 0, 1}, sizeof b);
    ASSERT_OK(run_planned(&plan, (tw_operands){.a = p, .b = b, .out = out}, &error));
    ASSERT_ELEMENTS(out, float, 1, 2, 3, 4);
}

START_TEST(packed_weights_serve_any_m_and_no_other_kernel)
{
    FOR_EACH_ISA (isa) {
        tw_matmul_desc one = matmul_of(1, 2, 2, isa), many = matmul_of(17, 2, 2, isa), other = matmul_of(1, 2, 1, isa);
        one.flags = many.flags = other.flags = TW_PACKED_B;
        tw_plan plan;
        ASSERT_OK(tw_matmul_init(&plan, &one, &error));
        const guarded packed = guarded_take(tw_packed_size(&plan), GUARD_AFTER);
        ASSERT_REFUSED(tw_pack_weights(&plan, &(tw_operands){.b = q}, packed.data, packed.size - 1, &error),
                       TW_TOO_SMALL, "packed_size");
        ASSERT_OK(tw_pack_weights(&plan, &(tw_operands){.b = q}, packed.data, packed.size, &error));

        float out[34] = {0};
        const tw_operands operands = {.a = filled(34, 1), .b = packed.data, .out = out};
        ASSERT_OK(multiply(&one, operands, &error));
        ASSERT_ELEMENTS(out, float, 12, 14);
        ASSERT_OK(multiply(&many, operands, &error));
        ASSERT_ELEMENTS(out + 32, float, 12, 14);
        ASSERT_REFUSED(multiply(&other, operands, &error), TW_MISMATCH, "its K is 2, and this plan's is 1");
        one.isas = TW_ISA_SCALAR;
        if (isa != TW_ISA_SCALAR)
            ASSERT_REFUSED(multiply(&one, operands, &error), TW_MISMATCH, "packed for another plan");
        ASSERT_REFUSED(multiply(&many, (tw_operands){.a = operands.a, .b = filled(4, 1), .out = out}, &error),
                       TW_MISMATCH, "does not come from tw_pack_weights");
    }
}

/* Each half times 1 is itself, and times 1 + 2^-10 it is rounded: subnormals, ties and overflow are all among them. */
START_TEST(every_half_converts_and_rounds_exactly)
{
    enum { HALVES = 1 << 16 };
    static uint16_t b[HALVES], out[HALVES];
    for (size_t i = 0; i < HALVES; i++)
        b[i] = (uint16_t)i;
    FOR_EACH_ISA (isa) {
        for (const uint16_t *a = (const uint16_t[]){0x3c00, 0x3c01, 0x3800, 0}; *a != 0; a++) {
            tw_matmul_desc desc = matmul_of(1, HALVES, 1, isa);
            desc.a.type = desc.b.type = desc.out.type = TW_F16;
            ASSERT_OK(multiply(&desc, (tw_operands){.a = a, .b = b, .out = out}, &error));
            for (size_t i = 0; i < HALVES; i++) {
                const double wanted = rounded_to(TW_F16, read_element(TW_F16, a) * read_element(TW_F16, b + i));
                if (isnan(wanted) ? !isnan(read_element(TW_F16, out + i)) : read_element(TW_F16, out + i) != wanted)
                    ck_abort_msg("%#x * %#zx gives %#x", *a, i, out[i]);
            }
        }
    }
}

void add_matmul_tests(Suite *suite)
{
    ADD_TESTS(suite, "dispatch", the_default_kernel_runs_on_this_cpu,
              a_named_kernel_runs_or_is_refused_by_the_cpus_features);
    ADD_TESTS(suite, "matmul", c_is_not_read_at_beta_zero, a_is_not_read_at_alpha_zero,
              alpha_scales_the_product_and_beta_scales_c, c_counts_once_by_default_and_each_limit_stands_alone,
              identical_rows_give_identical_bits, an_empty_sum_is_zero_and_an_empty_output_is_untouched,
              edges_stay_inside_their_buffers, buffers_need_no_padding_or_alignment, c_may_be_out_but_a_may_not,
              windows_of_one_matrix_may_interleave, the_overlap_check_is_exact, b_is_never_cached_between_runs,
              packed_weights_serve_any_m_and_no_other_kernel, every_half_converts_and_rounds_exactly);
}
