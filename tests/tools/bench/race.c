#define _DEFAULT_SOURCE
#include "bench.h"

#include <math.h>
#include <time.h>

/* Where a call takes nanoseconds, a busy neighbour decides the race unless its pauses hold a sample of every contender.
 */
static const double plan_sample_ns = 1e6, fixed_sample_ns = 3e4, race_ns = 5e8;

/* The others have evicted a contender's own weights and code, so one call goes untimed, unless it is too long to
 * notice. */
static const double longest_cached_ns = 2e7;
enum { FEWEST_ROUNDS = 9 };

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
    const double shortest_sample_ns = problem != NULL && problem->is_fixed ? fixed_sample_ns : plan_sample_ns;
    contender *order[MAX_CONTENDERS];
    for (size_t i = 0; i < count; i++) {
        order[i] = &contenders[i];
        order[i]->ns = INFINITY;
        for (order[i]->calls = 1; sample_ns(order[i], problem) < shortest_sample_ns;)
            order[i]->calls *= 2;
    }
    const double start = now_ns();
    for (size_t round = 0; round < FEWEST_ROUNDS || now_ns() - start < race_ns; round++) {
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
