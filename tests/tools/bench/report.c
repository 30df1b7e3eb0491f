/* The results as one page that needs no other file. */
#include "bench.h"
#include "config.h"
#include "plot.h"

#include <math.h>
#include <stdlib.h>

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content='width=device-width'>\n"
    "<title>Tilewright benchmarks</title>\n<style>\n"
    ":root { color-scheme: light dark; --win: #2a7fc9; --loss: #d9622b; --faint: #8884 }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }\n"
    ".plots { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)) }\n"
    "svg text { font-size: 12px; fill: currentColor } .legend span { margin-right: 1em; white-space: nowrap }\n"
    ".mark { text-anchor: middle; dominant-baseline: central; cursor: default; opacity: .85 }\n"
    ".grid { stroke: var(--faint) } .line, .band { stroke: currentColor } .band { stroke-dasharray: 3 4; opacity: .5 "
    "}\n"
    ".s0 { color: #2a7fc9 } .s1 { color: #d9622b } .s2 { color: #2f9e6e } .s3 { color: #a55fd0 } .s4 { color: #b8960c "
    "}\n"
    ".table { overflow-x: auto } table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2rem .6rem; border-bottom: 1px solid var(--faint); text-align: right; white-space: nowrap }\n"
    "th { white-space: normal; vertical-align: bottom } tr > :first-child { text-align: left } .best { font-weight: "
    "700 }\n"
    ".bar { width: 12rem; min-width: 8rem; background: linear-gradient(gray 0 0) center / 1px 100% no-repeat }\n"
    ".bar i { display: block; height: .7rem; background: var(--win) } .bar .loss { background: var(--loss) }\n"
    "</style>\n<h1>Tilewright benchmarks</h1>\n"
    "<p>Measured on the machine that ran <code>tw-bench</code>: warm caches, one thread but in the suite "
    "<code>threads</code>, and the best of shuffled "
    "samples. "
    "A ratio is a peer's time over ours, so above 1 we are the faster.</p>\n";

enum { OF_F32, OF_BYTES, OF_OTHERS, MOVING, POINTWISE, SERIES };

static int series_of(const bench_problem *x)
{
    return x->op >= BENCH_ADD      ? POINTWISE
           : x->op != BENCH_MATMUL ? MOVING
           : x->type == TW_F32     ? OF_F32
           : x->element == 1       ? OF_BYTES
                                   : OF_OTHERS;
}

static const char *const series_names[SERIES] = {"f32 products", "8-bit products", "other products", "moves",
                                                 "pointwise"};

static double intensity_of(const bench_result *x)
{
    const bench_problem *p = &x->problem;
    return x->work / (double)(p->batch * p->element * (p->rows * p->depth + p->depth * p->cols + p->rows * p->cols));
}

/* GB/s, read and written. */
static double bandwidth_of(size_t bytes)
{
    release_buffers();
    const bench_ceiling copy = elementwise_driver.ceiling(&(bench_case){.work = (double)bytes}, 0);
    contender alone = {.run = copy.run};
    race(&alone, 1, NULL);
    return copy.work / alone.ns;
}

static void put_roofline(FILE *page, const bench_result *results, size_t count)
{
    plot figure = {page, {.title = "operations for each byte of the operands"}, {.title = "Gop/s"}};
    const char *names[SERIES] = {0};
    double peaks[SERIES] = {0};
    char label[128];
    for (const bench_result *x = results; x < results + count; x++) {
        const int series = series_of(&x->problem);
        if (x->problem.op != BENCH_MATMUL)
            continue;
        names[series] = series_names[series];
        peaks[series] = series == OF_OTHERS ? 0 : fmax(peaks[series], x->ceiling_rate);
        plot_include(&figure.x, intensity_of(x));
        plot_include(&figure.y, x->work / x->contenders[0].ns);
        plot_include(&figure.y, fmax(peaks[series], figure.y.most));
    }
    if (figure.x.most == 0)
        return;
    fputs("<section><h2>Roofline</h2>\n<p>Products against this machine's measured peaks, and against memcpy's "
          "bandwidth. "
          "Operands that stay in a cache can pass the slower of those.</p>\n",
          page);
    plot_open(&figure, "Speed against arithmetic intensity");
    for (size_t bytes = 256 << 10; bytes <= 128 << 20 && results->contenders[0].wait == NULL; bytes *= 512) {
        const double bandwidth = bandwidth_of(bytes);
        snprintf(label, sizeof label, "%s: %.0f GB/s", bytes < 1 << 20 ? "256 KiB" : "128 MiB", bandwidth);
        plot_line(&figure, bandwidth, 0, label);
    }
    const bool are_close = fabs(log((peaks[OF_F32] + 1) / (peaks[OF_BYTES] + 1))) < 0.3;
    for (int series = OF_F32; series <= OF_BYTES; series++) {
        if (are_close && series == OF_BYTES)
            label[0] = '\0';
        else if (are_close)
            snprintf(label, sizeof label, "peaks: f32 %.0f, 8-bit %.0f", peaks[OF_F32], peaks[OF_BYTES]);
        else
            snprintf(label, sizeof label, "%s peak: %.0f", series == OF_F32 ? "f32" : "8-bit", peaks[series]);
        if (peaks[series] != 0)
            plot_line(&figure, 0, peaks[series], label);
    }
    for (const bench_result *x = results; x < results + count; x++) {
        snprintf(label, sizeof label, "%s: %s, %.1f Gop/s", x->suite, x->name, x->work / x->contenders[0].ns);
        if (x->problem.op == BENCH_MATMUL)
            plot_point(&figure, intensity_of(x), x->work / x->contenders[0].ns, series_of(&x->problem), label);
    }
    plot_close(&figure, names, SERIES);
    fputs("</section>\n", page);
}

static double measured_cycles(const bench_result *x)
{
    return x->contenders[0].ns * (double)x->cycles.megahertz / 1000;
}

static int ascending(const void *x, const void *y)
{
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

static void put_estimates(FILE *page, const bench_result *results, size_t count)
{
    plot figure = {page, {.title = "measured cycles"}, {.title = "estimated cycles (est)"}};
    const char *names[SERIES] = {0};
    const bench_result *priced = NULL;
    double errors[MOST_RESULTS];
    size_t cases = 0;
    for (const bench_result *x = results; x < results + count; x++) {
        if (x->core == NULL)
            continue;
        priced = priced != NULL ? priced : x;
        errors[cases++] = 100 * fabs((double)x->cycles.est / measured_cycles(x) - 1);
        plot_include(&figure.x, measured_cycles(x));
        plot_include(&figure.x, (double)x->cycles.est);
    }
    if (priced == NULL)
        return;
    qsort(errors, cases, sizeof *errors, ascending);
    fputs("<section><h2>Estimates</h2>\n<p>On the core <code>", page);
    put_text(page, priced->core);
    fprintf(page,
            "</code> at %u MHz, est is off by %.0f%% at the median and %.0f%% at the 90th percentile. The dashes are "
            "25%% to either side.%s</p>\n",
            (unsigned)priced->cycles.megahertz, errors[cases / 2], errors[cases * 9 / 10],
            strcmp(priced->core, TW_TUNED_CORE) == 0
                ? ""
                : " <b>That table is not calibrated for this machine:</b> run <code>ninja tune</code>, and configure "
                  "with <code>--tuning</code>.");
    figure.y = (plot_axis){figure.y.title, figure.x.least, figure.x.most};
    plot_open(&figure, "Estimated against measured cycles");
    plot_line(&figure, 1, 0, "");
    plot_line(&figure, 1.25, 0, NULL);
    plot_line(&figure, 0.75, 0, NULL);
    for (const bench_result *x = results; x < results + count; x++) {
        char label[160];
        if (x->core == NULL)
            continue;
        snprintf(label, sizeof label, "%s: %s, est is %.2f of the time", x->suite, x->name,
                 (double)x->cycles.est / measured_cycles(x));
        names[series_of(&x->problem)] = series_names[series_of(&x->problem)];
        plot_point(&figure, measured_cycles(x), (double)x->cycles.est, series_of(&x->problem), label);
    }
    plot_close(&figure, names, SERIES);
    fputs("</section>\n", page);
}

/* A bar from the middle, which is a tie, to twice or half as fast at its ends. */
static void put_ratio(FILE *page, const bench_result *x)
{
    if (x->best == 0) {
        fputs("<td><td class=bar>", page);
        return;
    }
    const double ratio = x->contenders[x->best].ns / x->contenders[0].ns, width = 50 * fmin(fabs(log2(ratio)), 1);
    fprintf(page, "<td>%.2f<td class=bar><i class=%s style='margin-left:%.1f%%;width:%.1f%%'></i>", ratio,
            ratio < 1 ? "loss" : "win", ratio < 1 ? 50 - width : 50, width);
}

static void put_row(FILE *page, const bench_result *x, const char *const peers[], size_t peer_count)
{
    const double ns = x->contenders[0].ns;
    fputs("<tr><td>", page);
    put_text(page, x->name);
    fprintf(page, "<td>%s<td class=%s>%.1f", x->isa, ns <= x->contenders[x->best].ns ? "best" : "beaten", x->work / ns);
    for (size_t peer = 0; peer < peer_count; peer++) {
        size_t i = 1;
        while (i < x->count && x->contenders[i].name != peers[peer])
            i++;
        fprintf(page, i == x->count ? "<td>" : "<td class=%s>%.1f",
                i == x->best && x->contenders[i].ns < ns ? "best" : "beaten", x->work / x->contenders[i].ns);
    }
    put_ratio(page, x);
    fprintf(page, x->ceiling_rate != 0 ? "<td>%.0f%% of %s" : "<td>", 100 * x->work / ns / x->ceiling_rate, x->ceiling);
    fprintf(page, x->core != NULL ? "<td>%.2f\n" : "<td>\n", (double)x->cycles.est / measured_cycles(x));
}

static void put_suite(FILE *page, const bench_result *results, size_t count)
{
    const char *peers[MAX_CONTENDERS];
    size_t peer_count = 0;
    for (const bench_result *x = results; x < results + count; x++) {
        for (size_t i = 1; i < x->count; i++) {
            size_t peer = 0;
            while (peer < peer_count && peers[peer] != x->contenders[i].name)
                peer++;
            peers[peer] = x->contenders[i].name;
            peer_count += peer == peer_count;
        }
    }
    const bench_summary summary = summarise(results, count, NULL);
    fprintf(page, "<h2>%s</h2>\n<p>In %s. ", results->suite,
            strcmp(results->suite, "gpu") == 0 ? "Gop/s for products, and otherwise GB/s"
                                               : driver_of(&results->problem)->unit);
    fprintf(page,
            summary.cases != 0 ? "%.2f times the best peer as a geometric mean; the least is %.2f."
                               : "No peer was found.",
            summary.mean, summary.least);
    fputs("</p>\n<div class=table><table><tr><th>Case<th>ISA<th>Tilewright", page);
    for (size_t peer = 0; peer < peer_count; peer++) {
        fputs("<th>", page);
        put_text(page, peers[peer]);
    }
    fputs("<th>Ratio to the best<th style='text-align:center'>&frac12; &nbsp;&larr;&nbsp; 1 &nbsp;&rarr;&nbsp; "
          "2<th>Ceiling<th>est over measured\n",
          page);
    for (const bench_result *x = results; x < results + count; x++)
        put_row(page, x, peers, peer_count);
    fputs("</table></div>\n", page);
}

void write_report(FILE *page, const bench_result *results, size_t count)
{
    fputs(head, page);
    fputs("<div class=plots>\n", page);
    put_roofline(page, results, count);
    put_estimates(page, results, count);
    fputs("</div>\n", page);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && results[end].suite == results[first].suite)
            end++;
        put_suite(page, results + first, end - first);
    }
}
