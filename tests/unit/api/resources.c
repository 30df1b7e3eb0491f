/* Threads, memory and address space. */
#define _DEFAULT_SOURCE
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { THREADS = 16 };

typedef struct worker {
    size_t number;
    const float *a;
    float *out;
    size_t failures;
} worker;

static pthread_barrier_t starting_line;
static const float *shared_b;
static tw_plan shared_plan;
static guarded shared_workspace;

static void run_together(void *(*work)(void *), worker *workers)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&starting_line, NULL, THREADS);
    for (size_t t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&threads[t], NULL, work, &workers[t]), 0);
    for (size_t t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        ck_assert_uint_eq(workers[t].failures, 0);
    }
}

static void *multiply_alone(void *argument)
{
    worker *self = argument;
    const tw_matmul_desc desc = matmul_of(1, 128, 3000, 0);
    const char *rounds = getenv("TW_THREAD_ROUNDS");
    pthread_barrier_wait(&starting_line);
    for (long round = rounds != NULL ? strtol(rounds, NULL, 10) : 1000; round > 0; round--) {
        float out[128] = {0};
        self->failures += multiply(&desc, (tw_operands){.a = self->a, .b = shared_b, .out = out}, NULL) != TW_OK;
        for (size_t j = 0; j < COUNT(out); j++)
            self->failures += out[j] != 3000.0F * (float)self->number;
    }
    return NULL;
}

START_TEST(threads_may_make_their_first_calls_at_once)
{
    worker workers[THREADS];
    shared_b = filled((size_t)3000 * 128, 1);
    for (size_t t = 0; t < THREADS; t++)
        workers[t] = (worker){.number = t, .a = filled(3000, (float)t)};
    run_together(multiply_alone, workers);
}

static void *run_one_slice(void *argument)
{
    worker *self = argument;
    const tw_operands operands = {.a = self->a, .b = shared_b, .out = self->out};
    pthread_barrier_wait(&starting_line);
    self->failures = tw_run_slice(&shared_plan, &operands, shared_workspace.data, shared_workspace.size, self->number,
                                  THREADS, NULL) != TW_OK;
    return NULL;
}

START_TEST(slices_run_side_by_side)
{
    const size_t m = 67, n = 333, k = 600;
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = matmul_of(m, n, k, isa);
        ASSERT_OK(tw_matmul_init(&shared_plan, &desc, &error));
        shared_workspace = guarded_take(tw_workspace_size(&shared_plan, THREADS), GUARD_AFTER);
        shared_b = filled(k * n, 1);
        worker workers[THREADS] = {{.a = filled(m * k, 2), .out = filled(m * n, -1)}};
        for (size_t t = 0; t < THREADS; t++)
            workers[t] = (worker){t, workers[0].a, workers[0].out, 0};
        run_together(run_one_slice, workers);
        assert_all(workers[0].out, m * n, 1200);
    }
}

START_TEST(workspace_is_at_most_4_mib_a_slice)
{
    static const size_t sizes[] = {1, 2, 4, 5, 12, 13, 73, 300, 513, 4097, 50000, 1000000};
    for (const tw_kernel *const *kernel = tw_matmul_kernels; *kernel != NULL; kernel++) {
        for (size_t trial = 0; trial < 3000 && ((*kernel)->isa & tw_available_isas()) != 0; trial++) {
            tw_matmul_desc desc = matmul_of(PICK(sizes), PICK(sizes), PICK(sizes), 0);
            tw_tensor *tensors[] = {&desc.a, &desc.b, &desc.c, &desc.out};
            desc.kernel = (*kernel)->name;
            desc.flags = one_in(3) ? TW_PACKED_B : 0;
            desc.c = tw_is_float((*kernel)->type) ? desc.out : desc.c;
            desc.b.zero_point = (*kernel)->type == TW_S8;
            desc.rounding = !tw_is_float((*kernel)->type) ? TW_ROUND_SHIFT : 0;
            for (size_t i = 0; i < COUNT(tensors); i++) {
                const bool by_columns = one_in(2);
                tensors[i]->type = tensors[i]->rank != 0 ? (*kernel)->type : TW_NONE;
                tensors[i]->stride[0] = by_columns;
                tensors[i]->stride[1] = by_columns ? (ptrdiff_t)tensors[i]->shape[0] : 0;
            }
            tw_plan plan;
            if (tw_matmul_init(&plan, &desc, NULL) != TW_OK || tw_workspace_size(&plan, 1) > 4 << 20)
                ck_abort_msg("%s, %zux%zux%zu: %zu bytes", desc.kernel, desc.a.shape[0], desc.b.shape[1],
                             desc.a.shape[1], tw_workspace_size(&plan, 1));
        }
    }
}

START_TEST(a_matmul_runs_in_100_mb_of_address_space)
{
    const size_t count = (size_t)256 * 256;
    const rlim_t limit = (rlim_t)100000 * 1024;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    const tw_matmul_desc desc = matmul_of(256, 256, 256, 0);
    float *out = filled(count, -1);
    ASSERT_OK(multiply(&desc, (tw_operands){.a = filled(count, 1), .b = filled(count, 1), .out = out}, &error));
    assert_all(out, count, 256);
}

void add_resource_tests(Suite *suite)
{
    ADD_TESTS(suite, "threads", threads_may_make_their_first_calls_at_once, slices_run_side_by_side);
    ADD_TESTS(suite, "memory", workspace_is_at_most_4_mib_a_slice);
    tcase_set_tags(ADD_TESTS(suite, "limited", a_matmul_runs_in_100_mb_of_address_space), "unsanitised");
}
