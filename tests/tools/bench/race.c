#define _DEFAULT_SOURCE
#include "bench.h"

#include <math.h>
#include <time.h>

/* Where a call takes nanoseconds, a busy neighbour decides the race unless its pauses hold a sample of every contender.
 */
static const race_length for_plans = {1e6, 5e8, 9}, for_tiny_kernels = {3e4, 5e8, 9};

/* The others have evicted a contender's own weights and code, so one call goes untimed, unless it is too long to
 * notice. */
static const double longest_cached_ns = 2e7;

enum { TINY_PRODUCTS = 32 * 32 * 32 };

double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double sample_ns(const contender *x, const bench_problem *problem)
{
    const double start = now_ns();
    for (size_t call = 0; call < x->calls; call++)
        x->run(problem);
    if (x->wait != NULL)
        x->wait();
    return now_ns() - start;
}

void race(contender *contenders, size_t count, const bench_problem *problem)
{
    const bool is_tiny = problem != NULL &&
                         (problem->is_fixed ||
                          (problem->group != NULL && problem->rows * problem->cols * problem->depth <= TINY_PRODUCTS));
    race_for(contenders, count, problem, is_tiny ? for_tiny_kernels : for_plans);
}

void race_for(contender *contenders, size_t count, const bench_problem *problem, race_length length)
{
    contender *order[MAX_CONTENDERS];
    for (size_t i = 0; i < count; i++) {
        order[i] = &contenders[i];
        order[i]->ns = INFINITY;
        for (order[i]->calls = 1; sample_ns(order[i], problem) < length.sample_ns;)
            order[i]->calls *= 2;
    }
    const double start = now_ns();
    for (size_t round = 0; round < length.fewest_rounds || now_ns() - start < length.total_ns; round++) {
        for (size_t i = 0; i < count; i++) {
            const size_t drawn = i + random_below(count - i);
            contender *next = order[drawn];
            order[drawn] = order[i];
            order[i] = next;
            if (next->ns < longest_cached_ns)
                sample_ns(&(contender){.run = next->run, .wait = next->wait, .calls = 1}, problem);
            next->ns = fmin(next->ns, sample_ns(next, problem) / (double)next->calls);
        }
    }
}
