/* The results as lines of text. */
#include "bench.h"

#include <math.h>

bench_summary summarise(const bench_result *results, size_t count, const char *peer)
{
    bench_summary summary = {.least = INFINITY};
    for (const bench_result *x = results; x < results + count; x++) {
        for (size_t i = 1; i < x->count; i++) {
            if (peer == NULL ? i != x->best : x->contenders[i].name != peer)
                continue;
            summary.mean += log(x->contenders[i].ns / x->contenders[0].ns);
            summary.least = fmin(summary.least, x->contenders[i].ns / x->contenders[0].ns);
            summary.cases++;
        }
    }
    summary.mean = exp(summary.mean / (double)summary.cases);
    return summary;
}

/* Beside the best. */
static bool shows_every_peer(const bench_result *x)
{
    return x->problem.is_fixed || x->contenders[0].wait != NULL;
}

void print_result(const bench_result *x)
{
    const double ns = x->contenders[0].ns;
    printf("%-30s %-10s %8.1f %-6s", x->name, x->isa, x->work / ns, driver_of(&x->problem)->unit);
    if (x->ceiling_rate != 0)
        printf(" %4.0f%% of %-6s", 100 * x->work / ns / x->ceiling_rate, x->ceiling);
    for (size_t i = 1; i < x->count; i++)
        if (i == x->best || shows_every_peer(x))
            printf(" %6.2fx %s (%.1f)", x->contenders[i].ns / ns, x->contenders[i].name, x->work / x->contenders[i].ns);
    puts("");
    fflush(stdout);
}

void print_csv(const bench_result *x)
{
    const contender *best = &x->contenders[x->best];
    printf("%s,%s,%s,%.1f,", x->suite, x->name, x->isa, x->contenders[0].ns);
    x->best != 0 ? printf("%s,%.1f,%.3f\n", best->name, best->ns, best->ns / x->contenders[0].ns) : puts(",,");
    fflush(stdout);
}

void print_summary(const bench_result *results, size_t count)
{
    for (size_t i = count != 0 && shows_every_peer(results) ? results->count : count != 0; i-- > 0;) {
        const char *peer = i != 0 ? results->contenders[i].name : NULL;
        const bench_summary x = summarise(results, count, peer);
        if (x.cases > 1)
            printf("%s: %.2fx %s as a geometric mean of %zu cases; the least is %.2fx\n%s",
                   results->problem.group != NULL ? results->problem.group : results->suite, x.mean,
                   peer != NULL ? peer : "the best peer", x.cases, x.least, peer != NULL ? "" : "\n");
    }
}
