/* Small programs against the emulator: right ones with worked results, and wrong ones that it must stop. */
#define _DEFAULT_SOURCE
#include "c7x_unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#if __C7X_VEC_SIZE_BYTES__ == 64
#define WITH_BYTES(intrinsic, ...) intrinsic(uchar64, ##__VA_ARGS__)
#else
#define WITH_BYTES(intrinsic, ...) intrinsic(uchar32, ##__VA_ARGS__)
#endif

/* Runs the statements in a process of their own, which the emulator must stop with these words. */
#define ASSERT_STOPS(words, ...)         \
    do {                                 \
        if (is_child_that_says(words)) { \
            __VA_ARGS__;                 \
            _exit(0);                    \
        }                                \
    } while (0)

static bool is_child_that_says(const char *words)
{
    int ends[2], status;
    char said[512] = "";
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(ends[1], STDERR_FILENO);
        return true;
    }
    close(ends[1]);
    wait(&status);
    ck_assert_msg(read(ends[0], said, sizeof said - 1) > 0 && strstr(said, words) != NULL, "'%s' lacks '%s'", said,
                  words);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    close(ends[0]);
    return false;
}

/* Signed bytes, in tiles of one row of accumulators and one pass. */
static __HWA_CONFIG_REG_v1 one_row(void)
{
    return (__HWA_CONFIG_REG_v1){.A_ATYPE = __MMA_A_CONFIG_ATYPE_INT8,
                                 .C_ATYPE = __MMA_C_CONFIG_ATYPE_SA,
                                 .C_BTYPE = __MMA_C_CONFIG_BTYPE_INT8,
                                 .X_CTYPE = __MMA_X_CONFIG_CTYPE_INT32,
                                 .X_XTYPE = __MMA_X_CONFIG_XTYPE_INT8,
                                 .B_BSWPER = V,
                                 .B_BRSTPER = V,
                                 .C_BSWPER = 99,
                                 .C_OP0PER = 1,
                                 .C_CRSWPER = 1,
                                 .C_CRRSTPER = 1,
                                 .C_CWSWPER = 1,
                                 .C_CWRSTPER = 1,
                                 .X_CSWPER = 1,
                                 .X_CRRSTPER = 1};
}

static void open_unit(__HWA_CONFIG_REG_v1 config)
{
    __HWAOPEN(config, __gen_HWA_OFFSET_REG(), __MMA_OPEN_FSM_RESET);
    __HWAADV();
}

/* The first vector is `first`, and the others are zero. */
static void load_tile(__mma_vec first)
{
    for (size_t row = 0; row < V; row++) {
        __HWALDB(row == 0 ? first : (__mma_vec){0});
        __HWAADV();
    }
}

static void multiply_by(__mma_vec a)
{
    __HWALDA(a);
    __HWAOP(__MMA_A_LDA);
    __HWAADV();
}

static void transfer(void)
{
    __HWAXFER(__MMA_XFER_SRC_C);
    __HWAADV();
}

static __mma_vec drained(void)
{
    __HWAXFER(__MMA_XFER_SRC_C);
    const __mma_vec row = __HWARCV(0);
    __HWAADV();
    return row;
}

#define SIGNED(...) __as_mma_vec(((tw_c7x_s8){__VA_ARGS__}))
#define ASSERT_LANES(vector, type, ...)               \
    do {                                              \
        const __mma_vec lanes = __as_mma_vec(vector); \
        ASSERT_ELEMENTS(&lanes, type, __VA_ARGS__);   \
    } while (0)

/* Leaves the accumulators 5, -5, 500, -500 and 15 in the unit. */
static void accumulate(__HWA_CONFIG_REG_v1 config)
{
    open_unit(config);
    load_tile(SIGNED(1, -1, 100, -100, 3));
    multiply_by(SIGNED(5));
}

START_TEST(results_are_shifted_then_rounded_then_clamped)
{
    __HWA_CONFIG_REG_v1 x = one_row();
    x.X_SHIFT = 1;
    accumulate(x);
    ASSERT_LANES(drained(), int8_t, 2, -3, -6, 6, 7);
    x.X_RE = x.X_SAT = 1;
    accumulate(x);
    ASSERT_LANES(drained(), int8_t, 3, -2, 127, -128, 8);
    x.X_SAT = 0, x.X_ReLU = 1;
    accumulate(x);
    ASSERT_LANES(drained(), int8_t, 3, 0, 127, 0, 8);
    x.X_XTYPE = __MMA_X_CONFIG_XTYPE_UINT8, x.X_SHIFT = 0;
    accumulate(x);
    ASSERT_LANES(drained(), uint8_t, 5, 0, 255, 0, 15);
}

START_TEST(accumulators_leave_in_four_vectors_from_the_lowest_column)
{
    __HWA_CONFIG_REG_v1 x = one_row();
    x.X_XTYPE = __MMA_X_CONFIG_XTYPE_INT32;
    x.X_CSWPER = x.X_CRRSTPER = 4;
    open_unit(x);
    __mma_vec b = SIGNED(-128);
    b[V / 4] = 2, b[V / 2] = 3, b[3 * V / 4] = 4;
    load_tile(b);
    multiply_by(SIGNED(-128));
    ASSERT_LANES(drained(), int32_t, 16384, 0);
    ASSERT_LANES(drained(), int32_t, -256, 0);
    ASSERT_LANES(drained(), int32_t, -384, 0);
    ASSERT_LANES(drained(), int32_t, -512, 0);
}

START_TEST(a_column_load_transposes_and_each_factor_has_its_own_sign)
{
    __HWA_CONFIG_REG_v1 x = one_row();
    x.B_ORDER = __MMA_B_CONFIG_COL, x.X_SAT = 1, x.X_SHIFT = 2;
    x.A_ATYPE = __MMA_A_CONFIG_ATYPE_UINT8, x.C_ATYPE = __MMA_C_CONFIG_ATYPE_UA;
    open_unit(x);
    load_tile(SIGNED(-1, 2));
    multiply_by((__mma_vec){200, 10});
    ASSERT_LANES(drained(), int8_t, (-200 + 20) / 4, 0);
}

START_TEST(periods_move_the_banks_and_the_operation)
{
    __HWA_CONFIG_REG_v1 x = one_row();
    x.C_BSWPER = x.C_OP1PER = 1, x.C_CRSWPER = x.C_CWSWPER = 2;
    x.C_OPERATION1 = __MMA_C_CONFIG_MULMINUS;
    tw_c7x_issued = (tw_c7x_counts){0};
    open_unit(x);
    load_tile(SIGNED(10));
    load_tile(SIGNED(1));
    for (int8_t a = 1; a <= 4; a++) {
        multiply_by(SIGNED(a));
        if (a % 2 == 0)
            ASSERT_LANES(drained(), int8_t, (int8_t)(10 * (a - 1) - a));
    }
    ck_assert_uint_eq(tw_c7x_issued.mma_steps, 2 * V + 6);
    ck_assert_uint_eq(tw_c7x_issued.mma_operations, 4);
}

#define ASSERT_STOPS_WITH(change, words, ...) \
    ASSERT_STOPS(words, __HWA_CONFIG_REG_v1 x = one_row(); change; accumulate(x); __VA_ARGS__)

START_TEST(a_wrong_configuration_is_stopped)
{
    ASSERT_STOPS_WITH(x.X_SAT = x.X_ReLU = 1, "more than one of X_SAT", );
    ASSERT_STOPS_WITH(x.X_CRRSTPER = 256, "X_CRRSTPER (256) is too wide for its 8 bits", );
    ASSERT_STOPS_WITH(x.X_CRRSTPER = 0, "X_CRRSTPER is 0", drained());
    ASSERT_STOPS_WITH(x.X_SHIFT = 32, "wider than the accumulator", );
    ASSERT_STOPS_WITH(x.C_ATYPE = __MMA_C_CONFIG_ATYPE_UA, "does not agree with the sign", );
    ASSERT_STOPS_WITH(x.B_BTYPE = __MMA_B_CONFIG_SIZE16, "not all for one width", );
    ASSERT_STOPS_WITH(x.X_XTYPE = __MMA_X_CONFIG_XTYPE_INT16, "not known to go with", drained());
    ASSERT_STOPS_WITH(x.C_CWSWPER = 2, "which the write side has not left", drained());
    ASSERT_STOPS_WITH(x.C_BSTART = 1, "not wholly loaded", );
    ASSERT_STOPS_WITH(x.C_OPERATION0 = __MMA_C_CONFIG_MULPLUS, "never written", );
#ifdef __C7X_MMA_1__
    ASSERT_STOPS_WITH(x.X_CSTART = 1, "X_CSTART must be 0", );
#endif
}

START_TEST(a_wrong_order_is_stopped)
{
    ASSERT_STOPS("the MMA is not open", open_unit(one_row()); __HWACLOSE(0); load_tile(SIGNED(1)));
    ASSERT_STOPS_WITH(, "a __HWAADV is missing", __HWALDA(SIGNED(1)); __HWALDA(SIGNED(1)));
    ASSERT_STOPS_WITH(, "queue empty", __HWARCV(0));
    ASSERT_STOPS_WITH(, "closed with results in its queue", transfer(); __HWACLOSE(0));
    ASSERT_STOPS_WITH(x.X_CSWPER = 99, "not followed by its __HWARCV", transfer(); drained());
    ASSERT_STOPS_WITH(x.X_CSWPER = 99, "queue of 24 results overruns", for (int i = 0; i < 25; i++) transfer());
}

/* Three rows of five bytes, eight apart, in tiles of two rows by four columns. */
#define RAGGED_TILES(unit)                                                                                         \
    {                                                                                                              \
        .DIMFMT = unit##_DIMFMT_4D, .VECLEN = unit##_VECLEN_4ELEMS, .ICNT0 = 4, .ICNT1 = 2, .DIM1 = 8, .ICNT2 = 2, \
        .DIM2 = 4, .ICNT3 = 2, .DIM3 = 16, .DECDIM1 = unit##_DECDIM_DIM2, .DECDIM1_WIDTH = 5,                      \
        .DECDIM2 = unit##_DECDIM_DIM3, .DECDIM2SD = unit##_DECDIMSD_DIM1, .DECDIM2_WIDTH = 24                      \
    }

static uint8_t matrix[21] = {1, 2, 3, 4, 5, 99, 99, 99, 6, 7, 8, 9, 10, 99, 99, 99, 11, 12, 13, 14, 15};

START_TEST(an_engine_pads_ragged_edges_with_zeros)
{
    static const uint8_t wanted[][5] = {{1, 2, 3, 4}, {6, 7, 8, 9}, {5}, {10}, {11, 12, 13, 14}, {0}, {15}, {0}, {0}};
    __SE_TEMPLATE_v1 tiles = RAGGED_TILES(__SE);
    tw_c7x_declare(matrix, sizeof matrix);
    __SE1_OPEN(matrix, tiles);
    ASSERT_LANES(WITH_BYTES(__SE1), uint8_t, 1, 2);
    for (size_t i = 0; i < COUNT(wanted); i++) {
        const __mma_vec got = WITH_BYTES(__SE1ADV);
        ck_assert_mem_eq(&got, wanted[i], sizeof *wanted);
    }
    __SE1_CLOSE();
}

START_TEST(an_engine_transposes)
{
    static const uint32_t words[] = {1, 2, 0, 3, 4, 0, 5, 6};
    __SE_TEMPLATE_v1 x = {.DIMFMT = __SE_DIMFMT_2D,
                          .VECLEN = __SE_VECLEN_4ELEMS,
                          .ICNT0 = 2,
                          .ICNT1 = 3,
                          .DIM1 = 3,
                          .ELETYPE = __SE_ELETYPE_32BIT,
                          .TRANSPOSE = __SE_TRANSPOSE_32BIT};
    __SE0_OPEN(words, x);
    ASSERT_LANES(WITH_BYTES(__SE0ADV), uint32_t, 1, 3, 5, 0);
    ASSERT_LANES(WITH_BYTES(__SE0ADV), uint32_t, 2, 4, 6, 0);
    ASSERT_STOPS("more than 16 rows", x.ICNT1 = 17; __SE1_OPEN(words, x));
    ASSERT_STOPS("less than 32 bits", x.TRANSPOSE = __SE_TRANSPOSE_8BIT; __SE1_OPEN(words, x));
    ASSERT_STOPS("both TRANSPOSE and LEZR", x.LEZR = 1; __SE1_OPEN(words, x));
    ASSERT_STOPS("SE1 leaves its buffer", tw_c7x_declare(words, sizeof words - 1); __SE1_OPEN(words, x));
}

static void store_tiles(uint8_t *to, bool reads_predicate_first)
{
    __SA_TEMPLATE_v1 tiles = RAGGED_TILES(__SA);
    __SA2_OPEN(tiles);
    for (uint8_t step = 1; step <= 8; step++) {
        const __vpred before = WITH_BYTES(__SA2_VPRED);
        __mma_vec *place = WITH_BYTES(__SA2ADV, to);
        const __vpred after = WITH_BYTES(__SA2_VPRED);
        __vstore_pred(reads_predicate_first ? before : after, place, __duplicate(step));
    }
    __SA2_CLOSE();
}

START_TEST(a_generator_masks_ragged_edges)
{
    uint8_t out[32] = {0};
    store_tiles(out, true);
    ASSERT_ELEMENTS(out, uint8_t, 1, 1, 1, 1, 3, 0, 0, 0, 2, 2, 2, 2, 4, 0, 0, 0, 5, 5, 5, 5, 7, [31] = 0);
}

START_TEST(a_wrong_stream_is_stopped)
{
    __SE_TEMPLATE_v1 x = RAGGED_TILES(__SE);
    __SA_TEMPLATE_v1 y = RAGGED_TILES(__SA);
    ASSERT_STOPS("SE0 leaves its buffer: it covers bytes 0 to 20 of 20", tw_c7x_declare(matrix, 20);
                 __SE0_OPEN(matrix, x));
    ASSERT_STOPS("DIM1 (2147483648) is too wide", x.DIM1 = INT64_C(1) << 31; __SE0_OPEN(matrix, x));
    ASSERT_STOPS("was written while it was open", __SE0_OPEN(matrix, x); matrix[20]++; __SE0_CLOSE());
    ASSERT_STOPS("SE0 is read, and is not open", __SE0_CLOSE(); (void)WITH_BYTES(__SE0ADV));
    ASSERT_STOPS("more than a vector", x.ELETYPE = __SE_ELETYPE_64BIT; x.VECLEN = __SE_VECLEN_16ELEMS;
                 __SE0_OPEN(matrix, x));
    ASSERT_STOPS("a predicated store leaves its buffer", tw_c7x_declare(matrix, 20); store_tiles(matrix, true));
    ASSERT_STOPS("predicate is for another step", store_tiles(matrix, false));
    ASSERT_STOPS("in three statements", __SA0_OPEN(y);
                 __vstore_pred(WITH_BYTES(__SA0_VPRED), WITH_BYTES(__SA0ADV, matrix), SIGNED(1)));
}

START_TEST(fixed_point_rounds_ties_up_and_packs_its_first_operand_second)
{
    const tw_c7x_s32 x = {5, -5, INT32_MAX, INT32_MIN}, half = __duplicate(1 << 30);
    ASSERT_LANES(__mpy_sat_fxq31(x, half), int32_t, 3, -2, 1 << 30, -(1 << 30));
    ASSERT_LANES(__mpy_sat(x, half), int32_t, 2, -3, (1 << 30) - 1, -(1 << 30));
    ASSERT_LANES(__shift_right_round(x, ((tw_c7x_u32){1, 1, 1, 0})), int32_t, 3, -2, 1 << 30, INT32_MIN);
    ASSERT_LANES(__pack_sat(x, -half), int16_t, INT16_MIN, 5, INT16_MIN, -5);
    ASSERT_LANES(__dotp2(((tw_c7x_s16){1, 2, 3, 4}), __duplicate((int16_t)10)), int32_t, 30, 70);
    ASSERT_STOPS("as wide as its lane", (void)__shift_right_round(x, __duplicate(32U)));
}

START_TEST(the_busiest_port_sets_the_time)
{
    tw_c7x_s32 x = __duplicate(1);
    tw_c7x_issued = (tw_c7x_counts){0};
    for (int i = 0; i < 100; i++)
        x = __max(__min(TW_ALU(__mpy_sat(x, x) + x), x), x);
    ck_assert(tw_c7x_issued.alus == 300 && tw_c7x_issued.multiplies == 100 && tw_c7x_issued.cycles == 150);
}

START_TEST(only_a_c7100_loads_before_it_masks)
{
    tw_c7x_declare(matrix, sizeof matrix);
#ifdef __C7100__
    ASSERT_STOPS("loads before it masks", (void)__vload_pred(__mask_char(2), (const __mma_vec *)matrix));
#else
    ASSERT_LANES(__vload_pred(__mask_char(2), (const __mma_vec *)matrix), uint8_t, 1, 2, 0);
#endif
}

void add_emulator_tests(Suite *suite)
{
    ADD_TESTS(suite, "emulator", results_are_shifted_then_rounded_then_clamped,
              accumulators_leave_in_four_vectors_from_the_lowest_column,
              a_column_load_transposes_and_each_factor_has_its_own_sign, periods_move_the_banks_and_the_operation,
              a_wrong_configuration_is_stopped, a_wrong_order_is_stopped, an_engine_pads_ragged_edges_with_zeros,
              an_engine_transposes, a_generator_masks_ragged_edges, a_wrong_stream_is_stopped,
              fixed_point_rounds_ties_up_and_packs_its_first_operand_second, the_busiest_port_sets_the_time,
              only_a_c7100_loads_before_it_masks);
}
