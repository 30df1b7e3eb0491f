/* tw-unit-opencl: the host API, on the default device. */
#define _GNU_SOURCE
#include "../../tools/opencl/device.h"
#include "../../tools/support/element.h"
#include "../api/unit.h"
#include "long_sums.h"
#include "spy.h"

#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static test_device device;

static void open_default_device(void)
{
    reset_spy();
    device = open_device(NULL);
}

static tw_plan planned_matmul(size_t m, size_t n, size_t k)
{
    const tw_matmul_desc desc = matmul_of(m, n, k, 0);
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    return plan;
}

/* P, Q and their product at the offsets 1, 7 and 13 of one buffer, whose other elements must stay as they are. */
static bool multiplies_in_one_buffer(const test_device *on, tw_cl_desc desc)
{
    float data[18] = {-1, 1, 2, 3, 4, -1, -1, 5, 6, 7, 8, -1, -1, -1, -1, -1, -1, -1}, got[18];
    const tw_matmul_desc matmul = matmul_of(2, 2, 2, 0);
    tw_cl *cl = open_runtime(on, desc);
    cl_mem all = device_buffer(on, data, sizeof data);
    tw_plan plan;
    const bool ran = tw_matmul_init(&plan, &matmul, NULL) == TW_OK &&
                     tw_cl_run(cl, &plan, &(tw_cl_operands){.a = {all, 1}, .b = {all, 7}, .out = {all, 13}}, on->queue,
                               0, NULL, NULL, NULL) == TW_OK;
    tw_cl_release(cl);
    read_buffer(on, all, got, sizeof got);
    clReleaseMemObject(all);
    memcpy(data + 13, (float[]){19, 22, 43, 50}, 4 * sizeof(float));
    return ran && same_bytes(got, data, sizeof data);
}

START_TEST(operands_may_lie_anywhere_in_the_callers_buffer)
{
    ck_assert(multiplies_in_one_buffer(&device, (tw_cl_desc){0}));
}

/* On an out-of-order queue, gated by a user event, and read back through another queue once its own event is done. */
static void multiply_ones(tw_cl_desc desc, size_t m, size_t n, size_t k)
{
    const tw_plan plan = planned_matmul(m, n, k);
    tw_cl *cl = open_runtime(&device, desc);
    guarded_release_all();
    float *out = filled(m * n, -1);
    const tw_cl_operands operands = {
        .a = {device_buffer(&device, filled(m * k, 1), m * k * sizeof *out), 0},
        .b = {device_buffer(&device, filled(k * n, 1), k * n * sizeof *out), 0},
        .out = {device_buffer(&device, out, m * n * sizeof *out), 0},
        .workspace = {device_buffer(&device, NULL, tw_cl_workspace_size(cl, &plan) + 1), 0}};
    cl_command_queue unordered =
        clCreateCommandQueue(device.context, device.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(device.context, NULL), done = NULL;
    cl_int state = CL_COMPLETE;
    ASSERT_OK(tw_cl_run(cl, &plan, &operands, unordered, 1, &gate, &done, &error));
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    ck_assert_int_gt(state, CL_COMPLETE);
    clSetUserEventStatus(gate, CL_COMPLETE);
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    read_buffer(&device, operands.out.memory, out, m * n * sizeof *out);
    assert_all(out, m * n, (float)k);
    tw_cl_release(cl);
}

START_TEST(any_work_group_limit_has_a_schedule)
{
    for (const size_t *limit = (const size_t[]){1, 16, 64, 0}; *limit != 0; limit++) {
        multiply_ones((tw_cl_desc){.max_work_group_size = *limit}, 3, 1000, 2048);
        multiply_ones((tw_cl_desc){.max_work_group_size = *limit}, 70, 70, 70);
    }
    multiply_ones((tw_cl_desc){.max_local_bytes = 1}, 3, 100, 70);
}

START_TEST(the_event_covers_every_kernel_of_a_run)
{
    multiply_ones((tw_cl_desc){.schedule = "panels"}, 129, 129, 129);
    multiply_ones((tw_cl_desc){.schedule = "tiled"}, 129, 129, 129);
    pretend(CL_DEVICE_MAX_COMPUTE_UNITS, &(cl_uint){100}, sizeof(cl_uint)); /* so that K is split */
    multiply_ones((tw_cl_desc){.schedule = "panels"}, 9, 9, 9000);
}

START_TEST(only_a_long_k_takes_a_workspace)
{
    pretend(CL_DEVICE_MAX_COMPUTE_UNITS, &(cl_uint){100}, sizeof(cl_uint));
    const tw_plan square = planned_matmul(2048, 2048, 2048), narrow = planned_matmul(32, 32, 65536);
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){.schedule = "tiled"});
    ck_assert_uint_eq(tw_cl_workspace_size(cl, &square), 0);
    ck_assert_uint_ge(tw_cl_workspace_size(cl, &narrow), sizeof(float) * 32 * 32 * 50);
    tw_cl_release(cl);
    multiply_ones((tw_cl_desc){.schedule = "tiled"}, 32, 32, 65536);
}

START_TEST(a_transpose_needs_no_local_memory_or_group)
{
    enum { SIDE = 70 };
    static uint32_t a[SIDE][SIDE], out[SIDE][SIDE];
    const tw_transpose_desc desc = {
        sizeof desc, NULL, 0, 0, tw_matrix(TW_U32, SIDE, SIDE), tw_matrix(TW_U32, SIDE, SIDE)};
    tw_plan plan;
    ASSERT_OK(tw_transpose_init(&plan, &desc, &error));
    for (size_t starved = 0; starved < 2; starved++) {
        for (size_t at = 0; at < (size_t)SIDE * SIDE; at++)
            a[at / SIDE][at % SIDE] = (uint32_t)random_bits();
        tw_cl *cl = open_runtime(&device, (tw_cl_desc){.max_work_group_size = 1, .max_local_bytes = starved});
        const tw_cl_operands operands = {.a = {device_buffer(&device, a, sizeof a), 0},
                                         .out = {device_buffer(&device, NULL, sizeof out), 0}};
        ck_assert_str_eq(tw_cl_kernel_name(cl, &plan), starved ? "tw_cut_x32" : "tw_transpose_x32");
        ASSERT_OK(tw_cl_run(cl, &plan, &operands, device.queue, 0, NULL, NULL, &error));
        read_buffer(&device, operands.out.memory, out, sizeof out);
        for (size_t at = 0; at < (size_t)SIDE * SIDE; at++)
            if (out[at / SIDE][at % SIDE] != a[at % SIDE][at / SIDE])
                ck_abort_msg("element %zu is wrong", at);
        tw_cl_release(cl);
    }
}

/* Runs a plan whose three operands have one size. */
static void run_on_copies(const tw_plan *plan, const void *a, const void *b, void *out, size_t size)
{
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    const tw_cl_operands operands = {.a = {device_buffer(&device, a, size), 0},
                                     .b = {b != NULL ? device_buffer(&device, b, size) : NULL, 0},
                                     .workspace = {device_buffer(&device, NULL, tw_cl_workspace_size(cl, plan) + 1), 0},
                                     .out = {device_buffer(&device, NULL, size), 0}};
    ASSERT_OK(tw_cl_run(cl, plan, &operands, device.queue, 0, NULL, NULL, &error));
    read_buffer(&device, operands.out.memory, out, size);
    tw_cl_release(cl);
}

START_TEST(halves_need_no_extension)
{
    const uint16_t p[] = {0x3c00, 0x4000, 0x4200, 0x4400}, q[] = {0x4500, 0x4600, 0x4700, 0x4800};
    const tw_tensor square = tw_matrix(TW_F16, 2, 2);
    uint16_t out[4];
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &(tw_matmul_desc){sizeof(tw_matmul_desc), .a = square, .b = square, .out = square},
                             &error));
    preamble = "#undef cl_khr_fp16\n#undef cl_khr_fp64\n";
    run_on_copies(&plan, p, q, out, sizeof out);
    ck_assert(same_bytes(out, (uint16_t[]){0x4cc0, 0x4d80, 0x5160, 0x5240}, sizeof out));
}

/* Tensor cores cut the bits of a term that lie far below the largest. These terms lose all that they can. */
START_TEST(small_terms_of_halves_keep_the_bound)
{
    enum { SIDE = 32, K = 256 };
    static uint16_t a[SIDE][K], b[SIDE][K];
    static float out[sizeof a / sizeof(float)];
    const tw_tensor lines = tw_matrix(TW_F16, SIDE, K);
    for (size_t at = 0; at < (size_t)SIDE * K; at++) {
        a[at / K][at % K] = at % K == 0 ? 0x3c00 : (uint16_t)(0x17ff - at / K % 4 * 0x400); /* nearly 2^-9 to 2^-12 */
        b[at / K][at % K] = at % K == 0 ? 0x3c00 : (uint16_t)(0x0c00 >> at / K % 4);        /* 2^-12 to below 2^-15 */
    }
    const tw_matmul_desc desc = {sizeof desc, .flags = TW_TRANSPOSE_B, .a = lines, .b = lines,
                                 .out = tw_matrix(TW_F32, SIDE, SIDE)};
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    run_on_copies(&plan, a, b, out, sizeof a);
    for (size_t at = 0; at < (size_t)SIDE * SIDE; at++) {
        const double exact =
            1 + (K - 1) * read_element(TW_F16, &a[at / SIDE][1]) * read_element(TW_F16, &b[at % SIDE][1]);
        ck_assert_double_le(magnitude(out[at] - exact), (K + 3) * 0x1p-24 * exact);
    }
}

/* Scales that are multiples of each other put many quotients on or beside a tie. */
START_TEST(stepwise_is_exact_without_the_devices_division)
{
    static uint8_t a[1 << 16], b[1 << 16], out[1 << 16], expected[1 << 16];
    for (size_t at = 0; at < sizeof a; at++) {
        a[at] = (uint8_t)at;
        b[at] = (uint8_t)(at >> 8);
    }
    preamble = "#undef TW_DIVIDES_EXACTLY\n";
    for (size_t round = 1; round <= 20; round++) {
        tw_qmul_desc desc = {sizeof desc, .a = tw_vector(TW_U8, sizeof a), .rounding = TW_ROUND_STEPWISE};
        desc.a.scale = 0.013F * (float)round;
        desc.a.zero_point = 120;
        desc.b = desc.out = desc.a;
        desc.out.scale = desc.a.scale * desc.b.scale * 2 * (float)round;
        tw_plan plan;
        ASSERT_OK(tw_qmul_init(&plan, &desc, &error));
        ASSERT_OK(tw_run(&plan, &(tw_operands){.a = a, .b = b, .out = expected}, NULL, 0, &error));
        run_on_copies(&plan, a, b, out, sizeof out);
        ck_assert(same_bytes(out, expected, sizeof out));
    }
}

/* The scale is subnormal or nearly so, and half of the quotients are on or beside a tie. */
START_TEST(integers_are_exact_without_the_devices_subnormals)
{
    enum { COUNT_OF_FLOATS = 4096 };
    static float a[COUNT_OF_FLOATS];
    static int8_t out[sizeof a], expected[COUNT_OF_FLOATS];
    pretend(CL_DEVICE_SINGLE_FP_CONFIG, &(cl_device_fp_config){CL_FP_ROUND_TO_NEAREST}, sizeof(cl_device_fp_config));
    for (int power = -140; power < -120; power += 3) {
        tw_convert_desc desc = {sizeof desc, .a = tw_vector(TW_F32, COUNT_OF_FLOATS),
                                .out = tw_vector(TW_S8, COUNT_OF_FLOATS)};
        desc.out.scale = ldexpf(1.375F, power);
        for (size_t at = 0; at < COUNT_OF_FLOATS; at++)
            a[at] = desc.out.scale * (float)random_between(-300, 300) / (at % 2 ? 2.0F : 7.0F);
        tw_plan plan;
        ASSERT_OK(tw_convert_init(&plan, &desc, &error));
        ASSERT_OK(tw_run(&plan, &(tw_operands){.a = a, .out = expected}, NULL, 0, &error));
        run_on_copies(&plan, a, NULL, out, sizeof a);
        ck_assert(same_bytes(out, expected, sizeof expected));
    }
}

/* PoCL cannot assemble the instructions of wgmma, and emulates those of mma.sync. */
START_TEST(a_refused_wgmma_falls_back)
{
    enum { SIDE = 64, ALL = SIDE * SIDE };
    static uint16_t ones[ALL], out[ALL];
    const tw_tensor square = tw_matrix(TW_F16, SIDE, SIDE);
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &(tw_matmul_desc){sizeof(tw_matmul_desc), .a = square, .b = square, .out = square},
                             &error));
    pretend(CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query", sizeof "cl_nv_device_attribute_query");
    pretend(0x4000 /* CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV */, &(cl_uint){9}, sizeof(cl_uint));
    preamble = "#undef TW_HAS_TENSOR_CORES\n#define __asm__ refused\n";
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    ck_assert_ptr_nonnull(strstr(tw_cl_kernel_name(cl, &plan), "_wgmma_"));
    ASSERT_OK(tw_cl_prepare(cl, &plan, &error));
    ck_assert_ptr_nonnull(strstr(tw_cl_kernel_name(cl, &plan), "_tensor_"));
    tw_cl_release(cl);
    for (size_t at = 0; at < ALL; at++)
        ones[at] = 0x3c00;
    run_on_copies(&plan, ones, ones, out, sizeof out);
    for (size_t at = 0; at < ALL; at++)
        ck_assert_double_eq(read_element(TW_F16, &out[at]), SIDE);
}

START_TEST(a_sub_buffer_gives_way_to_its_parent_in_the_same_run)
{
    enum { ORIGIN = 1024 };
    const tw_plan plan = planned_matmul(2, 2, 2);
    float *data = filled(ORIGIN + 4, 3);
    cl_mem parent = device_buffer(&device, data, (ORIGIN + 4) * sizeof *data);
    cl_mem part = forbidden_argument = clCreateSubBuffer(
        parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){ORIGIN * sizeof *data, 4 * sizeof *data}, NULL);
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    ASSERT_OK(tw_cl_run(cl, &plan, &(tw_cl_operands){.a = {parent, 0}, .b = {parent, 4}, .out = {part, 0}},
                        device.queue, 0, NULL, NULL, &error));
    read_buffer(&device, parent, data, (ORIGIN + 4) * sizeof *data);
    assert_all(data, ORIGIN, 3);
    assert_all(data + ORIGIN, 4, 18);

    forbidden_argument = parent;
    cl_mem front = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 16}, NULL);
    ASSERT_OK(tw_cl_run(cl, &plan, &(tw_cl_operands){.a = {part, 0}, .b = {part, 0}, .out = {front, 0}}, device.queue,
                        0, NULL, NULL, &error));
    read_buffer(&device, front, data, 4 * sizeof *data);
    assert_all(data, 4, 2 * 18 * 18);
    tw_cl_release(cl);
}

START_TEST(a_packed_filter_serves_any_stride)
{
    const float pixels[] = {1, 10, 0, 0, 0, 0, 0, 0}, filter[] = {1, 2, 3, 4, 5, 6};
    tw_conv2d_desc desc = {sizeof desc, .flags = TW_PACKED_B, .a = tw_nhwc(TW_F32, 1, 2, 2, 2),
                           .b = tw_nhwc(TW_F32, 3, 1, 1, 2), .out = tw_nhwc(TW_F32, 1, 2, 2, 3)};
    tw_plan dense, strided;
    desc.stride[0] = desc.stride[1] = desc.dilation[0] = desc.dilation[1] = desc.groups = 1;
    ASSERT_OK(tw_conv2d_init(&dense, &desc, &error));
    desc.stride[0] = desc.stride[1] = 2;
    desc.out = tw_nhwc(TW_F32, 1, 1, 1, 3);
    ASSERT_OK(tw_conv2d_init(&strided, &desc, &error));
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    float out[3];
    const tw_cl_operands operands = {.a = {device_buffer(&device, pixels, sizeof pixels), 0},
                                     .b = {device_buffer(&device, NULL, tw_cl_packed_size(cl, &dense)), 0},
                                     .out = {device_buffer(&device, NULL, sizeof out), 0}};
    ASSERT_OK(tw_cl_pack_weights(cl, &dense, &(tw_cl_operands){.b = {device_buffer(&device, filter, sizeof filter), 0}},
                                 operands.b, device.queue, 0, NULL, NULL, &error));
    ASSERT_OK(tw_cl_run(cl, &strided, &operands, device.queue, 0, NULL, NULL, &error));
    read_buffer(&device, operands.out.memory, out, sizeof out);
    ck_assert(same_bytes(out, (float[]){21, 43, 65}, sizeof out));
    tw_cl_release(cl);
}

START_TEST(a_device_that_is_too_small_is_told_so)
{
    const tw_plan plan = planned_matmul(8, 8, 8);
    pretend(CL_DEVICE_MAX_PARAMETER_SIZE, &(size_t){256}, sizeof(size_t));
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    ASSERT_REFUSED(tw_cl_prepare(cl, &plan, &error), TW_UNSUPPORTED, "bytes of arguments, and this device allows 256");
    tw_cl_release(cl);
    pretend(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE", sizeof "EMBEDDED_PROFILE");
    pretend(CL_DEVICE_EXTENSIONS, "cl_khr_icd", sizeof "cl_khr_icd");
    ASSERT_REFUSED(
        tw_cl_create(&cl, &(tw_cl_desc){sizeof(tw_cl_desc), .context = device.context, .device = device.id}, &error),
        TW_UNSUPPORTED, "lacks cles_khr_int64");
}

START_TEST(bad_packing_names_its_cause)
{
    tw_matmul_desc desc = matmul_of(8, 8, 8, 0);
    desc.flags = TW_PACKED_B;
    const tw_plan unpacked = planned_matmul(8, 8, 8);
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    const tw_cl_operands weights = {.b = {device_buffer(&device, NULL, 256), 0}};
    cl_mem packed = device_buffer(&device, NULL, tw_cl_packed_size(cl, &plan));
#define PACK(plan, offset) \
    tw_cl_pack_weights(cl, plan, &weights, (tw_cl_buffer){packed, offset}, device.queue, 0, NULL, NULL, &error)
    ck_assert_uint_eq(tw_cl_packed_size(cl, &unpacked), 0);
    ASSERT_REFUSED(PACK(&unpacked, 0), TW_INVALID, "lack TW_PACKED_B");
    ASSERT_REFUSED(PACK(&plan, 4), TW_INVALID, "packed.offset (4) is not a multiple of 16");
    ASSERT_REFUSED(PACK(&plan, 16), TW_TOO_SMALL, "packed needs");
    ASSERT_OK(PACK(&plan, 0));
    tw_cl_release(cl);
}

static const char *calls_with_cache(const char *folder)
{
    memset(calls, 0, sizeof calls);
    ck_assert(multiplies_in_one_buffer(&device, (tw_cl_desc){.cache_folder = folder}));
    return calls;
}

START_TEST(the_cache_saves_the_build_and_survives_damage)
{
    char folder[] = "/tmp/tw-cache-XXXXXX", pattern[64];
    glob_t files;
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_pstr_eq(calls_with_cache(folder), "skb");
    ck_assert_pstr_eq(calls_with_cache(folder), "k");
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    ck_assert(glob(pattern, 0, NULL, &files) == 0 && files.gl_pathc == 1);

    ck_assert_int_eq(truncate(files.gl_pathv[0], 100), 0);
    ck_assert_pstr_eq(calls_with_cache(folder), "skb");
    FILE *file = fopen(files.gl_pathv[0], "r+b");
    ck_assert(file != NULL && fseek(file, 200, SEEK_SET) == 0 && fputs("damage", file) >= 0 && fclose(file) == 0);
    ck_assert_pstr_eq(calls_with_cache(folder), "skb");
    ck_assert_pstr_eq(calls_with_cache(folder), "k");
    ck_assert(remove(files.gl_pathv[0]) == 0 && rmdir(folder) == 0);
    ck_assert_pstr_eq(calls_with_cache(folder), "skb");
    globfree(&files);
}

static void *in_a_new_context(void *passed)
{
    const test_device own = open_device(NULL);
    *(bool *)passed = multiplies_in_one_buffer(&own, (tw_cl_desc){0});
    close_device(&own);
    return NULL;
}

static cl_uint context_references(void)
{
    cl_uint count = 0;
    clGetContextInfo(device.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

START_TEST(contexts_come_and_go)
{
    bool passed[2] = {0};
    for (size_t round = 0; round < 100; round++) {
        in_a_new_context(&passed[0]);
        ck_assert(passed[0]);
    }
    pthread_t threads[2];
    for (size_t t = 0; t < 2; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, in_a_new_context, &passed[t]), 0);
    for (size_t t = 0; t < 2; t++)
        ck_assert(pthread_join(threads[t], NULL) == 0 && passed[t]);

    /* A leaked program or kernel would hold its context. The driver may take a moment to let go of finished commands.
     */
    const cl_uint before = context_references();
    ck_assert(multiplies_in_one_buffer(&device, (tw_cl_desc){0}));
    for (size_t tries = 0; tries < 1000 && context_references() != before; tries++)
        usleep(10000);
    ck_assert_uint_eq(context_references(), before);
}

START_TEST(a_newer_descriptor_serves_if_it_asks_nothing_new)
{
    struct {
        tw_cl_desc desc;
        size_t later;
    } newer = {{.size = sizeof newer, .context = device.context, .device = device.id}, 0};
    tw_cl *cl;
    ASSERT_OK(tw_cl_create(&cl, &newer.desc, &error));
    tw_cl_release(cl);
    newer.later = 1;
    ASSERT_REFUSED(tw_cl_create(&cl, &newer.desc, &error), TW_UNSUPPORTED, "the descriptor sets byte");
}

START_TEST(panels_pack_a_shared_matrix_once_into_any_memory)
{
    enum { BATCH = 50, SIDE = 8, ALL = BATCH * SIDE * SIDE };
    const tw_tensor stack = {.type = TW_F32, .rank = 3, .shape = {BATCH, SIDE, SIDE}};
    const tw_matmul_desc desc = {sizeof desc, .flags = TW_TRANSPOSE_A, .a = stack, .b = tw_matrix(TW_F32, SIDE, SIDE),
                                 .out = stack};
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){.schedule = "panels"});
    const size_t size = tw_cl_workspace_size(cl, &plan);
    ck_assert_uint_lt(size, sizeof(float) * (BATCH + 2) * SIDE * SIDE);

    float *ones = filled(ALL, 1), *odd = filled(size, 0);
    odd += (uintptr_t)odd % 16 == 0;
    cl_mem in = device_buffer(&device, ones, ALL * sizeof *ones),
           out = device_buffer(&device, NULL, ALL * sizeof *ones);
    cl_mem workspace = clCreateBuffer(device.context, CL_MEM_USE_HOST_PTR, size, odd, NULL);
    ASSERT_OK(tw_cl_prepare(cl, &plan, &error));
    memset(calls, 0, sizeof calls);
    ASSERT_OK(tw_cl_run(cl, &plan,
                        &(tw_cl_operands){.a = {in, 0}, .b = {in, 0}, .out = {out, 0}, .workspace = {workspace, 0}},
                        device.queue, 0, NULL, NULL, &error));
    ck_assert_str_eq(calls, "");
    read_buffer(&device, out, ones, ALL * sizeof *ones);
    assert_all(ones, ALL, SIDE);
    tw_cl_release(cl);
}

#define REFUSE_RUN(cl, plan, status, words, ...)                                                                     \
    ASSERT_REFUSED(tw_cl_run(cl, plan, &(tw_cl_operands){__VA_ARGS__}, device.queue, 0, NULL, NULL, &error), status, \
                   words)

START_TEST(bad_runs_name_their_cause)
{
    const tw_plan plan = planned_matmul(8, 8, 8);
    cl_mem x = device_buffer(&device, NULL, 256), y = device_buffer(&device, NULL, 4096);
    cl_mem part = clCreateSubBuffer(y, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 256}, NULL);
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){.schedule = "panels"});
    REFUSE_RUN(cl, &plan, TW_TOO_SMALL, "out needs 256 bytes from byte 4 of its buffer, which has 256", .a = {y, 0},
               .b = {y, 0}, .out = {x, 1});
    REFUSE_RUN(cl, &plan, TW_INVALID, "workspace is NULL", .a = {y, 0}, .b = {y, 0}, .out = {x, 0});
    REFUSE_RUN(cl, &plan, TW_OVERLAP, "overlaps b", .a = {x, 0}, .b = {part, 0}, .out = {y, 63},
               .workspace = {y, 1024});
    cl_mem constant = clCreateBuffer(device.context, CL_MEM_READ_ONLY, 256, NULL, NULL);
    REFUSE_RUN(cl, &plan, TW_INVALID, "out's buffer is CL_MEM_READ_ONLY", .a = {x, 0}, .b = {x, 0},
               .out = {constant, 0});
    ASSERT_REFUSED(tw_cl_run(cl, &plan, &(tw_cl_operands){0}, device.queue, 1, NULL, NULL, &error), TW_INVALID,
                   "wait_list is NULL");
    tw_cl_release(cl);

    cl = open_runtime(&device, (tw_cl_desc){.schedule = "tiled", .max_work_group_size = 32});
    ASSERT_REFUSED(tw_cl_prepare(cl, &plan, &error), TW_UNSUPPORTED, "fits work-groups of 32");
    tw_cl_release(cl);
    ASSERT_REFUSED(
        tw_cl_create(&cl, &(tw_cl_desc){sizeof(tw_cl_desc), device.context, device.id, .schedule = "fast"}, &error),
        TW_UNSUPPORTED, "schedule (fast) is not tiled");

    char log[4096];
    cl = open_runtime(&device, (tw_cl_desc){.schedule = "skinny"});
    preamble = "#error spoilt on purpose\n";
    REFUSE_RUN(cl, &plan, TW_DEVICE, "tw_matmul_f32_skinny did not build", .a = {x, 0}, .b = {x, 0}, .out = {y, 0});
    ck_assert(tw_cl_build_log(cl, log, sizeof log) != 0 && strstr(log, "spoilt on purpose") != NULL);
    tw_cl_release(cl);
}

int main(void)
{
    Suite *suite = suite_create("opencl");
    TCase *tests = ADD_TESTS(
        suite, "host", operands_may_lie_anywhere_in_the_callers_buffer, any_work_group_limit_has_a_schedule,
        the_event_covers_every_kernel_of_a_run, a_transpose_needs_no_local_memory_or_group, halves_need_no_extension,
        small_terms_of_halves_keep_the_bound, stepwise_is_exact_without_the_devices_division,
        the_cache_saves_the_build_and_survives_damage, contexts_come_and_go,
        a_newer_descriptor_serves_if_it_asks_nothing_new, panels_pack_a_shared_matrix_once_into_any_memory,
        bad_runs_name_their_cause, only_a_long_k_takes_a_workspace, integers_are_exact_without_the_devices_subnormals,
        a_refused_wgmma_falls_back, a_sub_buffer_gives_way_to_its_parent_in_the_same_run,
        a_packed_filter_serves_any_stride, a_device_that_is_too_small_is_told_so, bad_packing_names_its_cause);
    tcase_add_checked_fixture(tests, open_default_device, NULL);
    add_long_sum_tests(suite);
    return run_suite(suite);
}
