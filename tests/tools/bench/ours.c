/* The ways in which Tilewright itself is called: by a plan, on two threads, as CBLAS, or as a kernel of one shape. */
#define _GNU_SOURCE
#include "bench.h"
#include "compat/isa_cap.h"
#include "core/plan.h"
#include "other_cpus.h"

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

static const bench_case *current;

static void run_by_plan(const bench_problem *problem)
{
    (void)problem;
    run_planned(current);
}

static void *run_half(void *is_second)
{
    if (tw_run_slice(&current->plan, &current->operands, current->workspace, current->workspace_size, is_second != NULL,
                     2, NULL) != TW_OK)
        errx(EXIT_FAILURE, "%s is refused", current->name);
    return NULL;
}

/* Starting the thread is timed too. */
static void run_on_two_threads(const bench_problem *problem)
{
    (void)problem;
    pthread_t second;
    pthread_attr_t elsewhere;
    int fault = pthread_attr_init(&elsewhere);
#ifdef __linux__
    const cpu_set_t cpus = other_cpus();
    fault = fault != 0 ? fault : pthread_attr_setaffinity_np(&elsewhere, sizeof cpus, &cpus);
#endif
    if (fault != 0 || pthread_create(&second, &elsewhere, run_half, &current) != 0)
        errx(EXIT_FAILURE, "there is no second thread");
    run_half(NULL);
    pthread_join(second, NULL);
    pthread_attr_destroy(&elsewhere);
}

static void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

static void run_through_cblas(const bench_problem *x)
{
    enum { ROW_MAJOR = 101, NO_TRANS = 111, TRANS = 112 };
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    for (size_t index = 0; index < x->batch; index++)
        sgemm(ROW_MAJOR, NO_TRANS, x->transposed_b ? TRANS : NO_TRANS, m, n, k, 1,
              (const float *)x->a + index * x->rows * x->depth, k, (const float *)x->b + index * x->depth * x->cols,
              x->transposed_b ? k : n, 0, (float *)x->out + index * x->rows * x->cols, n);
}

static void load_cblas(uint32_t isa)
{
    setenv("TW_MAX_ISA", tw_isa_info_of(isa)->name, 1);
    void *library = dlopen("$ORIGIN/libtilewright-cblas.so", RTLD_NOW | RTLD_LOCAL);
    void *address = library != NULL ? dlsym(library, "cblas_sgemm") : NULL;
    if (address == NULL)
        errx(EXIT_FAILURE, "%s; ninja builds it", dlerror());
    memcpy(&sgemm, &address, sizeof address);
}

contender our_contender(const bench_case *x, bench_ceiling *ceiling)
{
    const uint32_t isa = tw_sealed_plan(&x->plan)->kernel->isa;
    const contender fixed = x->problem.entry != NULL ? fixed_contender(x) : (contender){0};
    contender ours = {.name = tw_kernel_name(&x->plan), .run = run_by_plan};
    current = x;
    *ceiling = driver_of(&x->problem)->ceiling(x, isa);
    if (fixed.run != NULL) {
        ours = fixed;
    } else if (x->problem.through_cblas) {
        load_cblas(isa);
        ours.run = run_through_cblas;
    } else if (x->problem.on_two_threads) {
        *ceiling = (bench_ceiling){run_by_plan, x->work, "one thread"};
        ours.run = run_on_two_threads;
    }
    return ours;
}
