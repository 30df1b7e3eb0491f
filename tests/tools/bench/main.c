/* tw-bench: Tilewright against its peers, in one process. */
#define _DEFAULT_SOURCE
#include "../support/command_line.h"
#include "bench.h"
#include "compat/isa_cap.h"
#include "config.h"
#include "core/plan.h"
#include "cost/estimate.h"
#include "sweep.h"
#ifdef TW_OPENCL
#include "../opencl/bench.h"
#endif

#include <err.h>
#include <getopt.h>
#include <inttypes.h>

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char usage[] =
    "usage: tw-bench [OPTION]... [OP TYPE SHAPE]\n"
    "       tw-bench --estimate --core=NAME KERNEL [SIZE]    for a fixed-shape kernel\n"
    "       tw-bench --sweep [--seed=N] [--count=N]          list the random descriptors that run slowly;\n"
    "                                                        by default, seed 0 draws 1000\n"
    "  --suite=NAME  one suite, and not all; an unknown name lists them\n"
    "  --isa=LIST    cap Tilewright and its peers at these ISAs\n"
    "  --csv         one row a case, with its best peer\n"
    "  --estimate    time nothing, and end with the ideal, arch and est cycles of all the cases\n"
    "  --core=NAME   the core to estimate for, unless the build was configured for one\n"
    "  --html=FILE   also write the results as one page, with plots\n"

#ifdef TW_OPENCL
    "  --opencl[=TEXT]  time the OpenCL device with TEXT in its name; by default, a GPU\n"
#endif
    "SHAPE is MxNxK for matmul, and otherwise RxC. A matmul of bytes is a quantised\n"
    "layer with packed weights; to --estimate on a C7x, it is shift-only, like MMALIB's.\n";

enum { USUALLY_SWEPT = 1000, MOST_SWEPT = 100000 };

typedef struct session {
    const char *suite, *device, *core, *html;
    uint32_t isas;
    uint64_t seed, count; /* of a sweep */
    bool csv, on_device, estimates, sweeps, has_sweep_option;
    loaded_peer peers[MAX_CONTENDERS - 2];
    size_t peer_count, result_count;
    bench_result results[MOST_RESULTS];
} session;

static bench_case current;

static size_t keep_if_right(contender *contenders, size_t count, contender candidate)
{
    contenders[count] = candidate;
    if (gives_right_result(&current, &candidate))
        return count + 1;
    if (count == 0)
        errx(EXIT_FAILURE, "%s: %s gives a wrong result", current.name, candidate.name);
    warnx("%s: one strategy of %s is inexact, and is left out of the ratio", current.name, candidate.name);
    return count;
}

/* Tilewright, and then the peers that get the case right. */
static size_t gather_contenders(const session *run, contender *contenders, bench_ceiling *ceiling)
{
    size_t count = 0;
#ifdef TW_OPENCL
    if (run->on_device) {
        for (size_t i = 0, found = device_contenders(&current, contenders, ceiling); i < found; i++)
            count = keep_if_right(contenders, count, contenders[i]);
        return count;
    }
#endif
    count = keep_if_right(contenders, count, our_contender(&current, ceiling));
    for (const loaded_peer *peer = run->peers; peer < run->peers + run->peer_count; peer++)
        for (const bench_strategy *strategy = peer->plugin->strategies;
             strategy < peer->plugin->strategies + BENCH_MOST_STRATEGIES; strategy++)
            if (strategy->run != NULL && count + 1 < MAX_CONTENDERS && strategy->prepare(&current.problem))
                count = keep_if_right(contenders, count, (contender){.name = peer->name, .run = strategy->run});
    return count;
}

/* Leaves each peer its fastest strategy, and finds the fastest peer. */
static void rank_peers(bench_result *x)
{
    size_t kept = 1;
    for (const contender *strategy = x->contenders + 1; strategy < x->contenders + x->count; strategy++) {
        const bool is_new = strategy->name != x->contenders[kept - 1].name;
        kept += is_new;
        if (is_new || strategy->ns < x->contenders[kept - 1].ns)
            x->contenders[kept - 1] = *strategy;
        x->best = x->best == 0 || strategy->ns < x->contenders[x->best].ns ? kept - 1 : x->best;
    }
    x->count = kept;
}

/* The configured core, unless that is no CPU or the ISAs are capped; then the one that stands for the kernel's ISA. */
static const char *core_at_hand(const session *run, uint32_t isa)
{
    const bool is_configured =
        *run->core != '\0' && tw_core_named(run->core)->core.kind == (run->on_device ? TW_DEVICE_CORE : TW_CPU_CORE);
    return is_configured && (run->on_device || run->isas == tw_available_isas()) ? run->core
           : run->on_device                                                      ? NULL
                            : tw_core_of_isa[tw_isa_info_of(isa) - tw_isas];
}

/* An estimate is for one plan on one thread, and for weights of any size. */
static bool has_an_estimate(const bench_problem *problem)
{
    return !problem->on_two_threads && !problem->looks_trained && !problem->is_dynamic;
}

static bool measure(const session *run, const char *suite, const bench_problem *problem, bench_result *x)
{
    release_buffers();
    current = (bench_case){.problem = *problem};
    current.problem.on_device = run->on_device;
    if (!prepare_case(&current, run->isas))
        return false;
    const uint32_t isa = tw_sealed_plan(&current.plan)->kernel->isa;
    bench_ceiling ceiling;
    *x = (bench_result){.suite = suite,
                        .problem = current.problem,
                        .work = current.work,
                        .isa = run->on_device ? "opencl" : tw_isa_info_of(isa)->name};
    memcpy(x->name, current.name, sizeof x->name);
    x->count = gather_contenders(run, x->contenders, &ceiling);
    x->contenders[x->count] = (contender){.run = ceiling.run, .wait = x->contenders[0].wait};
    race(x->contenders, x->count + (ceiling.run != NULL), &current.problem);

    x->ceiling = ceiling.name;
    x->ceiling_rate = ceiling.run != NULL ? ceiling.work / x->contenders[x->count].ns : 0;
    rank_peers(x);
    x->core = problem->entry != NULL || !has_an_estimate(problem) ? NULL : core_at_hand(run, isa);
    if (x->core != NULL && tw_estimate(&current.plan, x->core, &x->cycles, NULL) != TW_OK)
        x->core = NULL;
    return true;
}

static const char *group_of(const bench_problem *problem)
{
    return problem->group != NULL ? problem->group : "";
}

/* Returns whether any case ran. */
static bool run_suite(session *run, const bench_suite *suite)
{
    const size_t first = run->result_count;
    size_t group = first;
    for (const bench_problem *problem = problems_of(suite);
         problem->batch != 0 && run->result_count < COUNT(run->results); problem++) {
        if (measure(run, suite->name, problem, &run->results[run->result_count]))
            (run->csv ? print_csv : print_result)(&run->results[run->result_count++]);
        if (!run->csv && (problem[1].batch == 0 || !tw_same_text(group_of(problem), group_of(&problem[1])))) {
            print_summary(run->results + group, run->result_count - group);
            group = run->result_count;
        }
    }
    return run->result_count != first;
}

static tw_cycles estimated;

/* Returns whether any case has an estimate. */
static bool estimate_suite(session *run, const bench_suite *suite)
{
    bool has_estimate = false;
    for (const bench_problem *problem = problems_of(suite); problem->batch != 0; problem++) {
        tw_cycles x;
        tw_error error;
        current = (bench_case){.problem = *problem};
        if (!has_an_estimate(problem) || !plan_case(&current, run->isas))
            continue;
        if (tw_estimate(&current.plan, run->core, &x, &error) != TW_OK) {
            warnx("%s is left out: %s", current.name, error.text);
            continue;
        }
        printf("%-30s on %s: ideal %" PRIu64 ", arch %" PRIu64 ", est %" PRIu64 "\n", current.name, run->core, x.ideal,
               x.arch, x.est);
        estimated = (tw_cycles){
            .ideal = estimated.ideal + x.ideal, .arch = estimated.arch + x.arch, .est = estimated.est + x.est};
        has_estimate = true;
    }
    return has_estimate;
}

static const char *listed(const char *const names[], size_t count)
{
    static char list[512];
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(list))
        snprintf(list + used, sizeof list - used, " %s", names[i]);
    return list;
}

static size_t choose(const char *what, const char *name, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    usage_error("unknown %s '%s'; the choices are%s", what, name, listed(names, count));
}

static bench_problem parse_problem(const session *run, char **words)
{
    const char *names[TW_TYPE_COUNT - TW_U8];
    bench_problem problem = {.batch = 1};
    problem.op = (bench_op)choose("op", words[0], bench_op_names, COUNT(bench_op_names));
    for (size_t type = TW_U8; type < TW_TYPE_COUNT; type++)
        names[type - TW_U8] = tw_types[type].name;
    problem.type = (tw_type)(TW_U8 + choose("type", words[1], names, COUNT(names)));

    const char *shape = words[2], *form = driver_of(&problem)->shape_form;
    const bool has_depth = problem.op == BENCH_MATMUL;
    problem.rows = parse_count(&shape, 'x', form);
    problem.cols = parse_count(&shape, has_depth ? 'x' : '\0', form);
    problem.depth = has_depth ? parse_count(&shape, '\0', form) : 1;
    const bool is_shift_only = run->estimates && tw_core_named(run->core)->core.kind == TW_C7X_CORE;
    problem.packed_b = problem.transposed_b = has_depth && size_of(problem.type) == 1 && !is_shift_only;
    if (has_depth && !is_float(problem.type) && is_shift_only)
        problem.rounding = TW_ROUND_SHIFT;
    if (problem.rows == 0 || problem.cols == 0 || problem.depth == 0)
        usage_error("the shape %s is empty, which leaves nothing to time", words[2]);
    return problem;
}

static const bench_suite *parse_suite(const char *name)
{
    const char *names[32];
    size_t count = 0;
    for (; bench_suites[count].name != NULL; count++)
        names[count] = bench_suites[count].name;
    return &bench_suites[choose("suite", name, names, count)];
}

/* An empty name stays, unless a core is needed. */
static const char *parse_core(const char *name, bool is_needed)
{
    const char *names[32];
    size_t count = 0;
    for (; tw_cores[count].core.name != NULL; count++)
        names[count] = tw_cores[count].core.name;
    if (*name == '\0' && is_needed)
        usage_error("--estimate needs --core=NAME; the choices are%s", listed(names, count));
    return *name == '\0' ? name : names[choose("core", name, names, count)];
}

static void read_options(session *run, int argc, char **argv)
{
    static const struct option options[] = {
        {"suite", required_argument, NULL, 's'},  {"isa", required_argument, NULL, 'i'},
        {"csv", no_argument, NULL, 'c'},          {"estimate", no_argument, NULL, 'e'},
        {"core", required_argument, NULL, 'k'},   {"html", required_argument, NULL, 'H'},
        {"opencl", optional_argument, NULL, 'o'}, {"sweep", no_argument, NULL, 'w'},
        {"seed", required_argument, NULL, 'S'},   {"count", required_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},         {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 's': run->suite = optarg; break;
        case 'i':
            if ((parse_isa_cap(optarg) & ~run->isas) != 0)
                usage_error("--isa=%s is more than this build runs on this CPU", optarg);
            run->isas = parse_isa_cap(optarg);
            break;
#ifdef TW_OPENCL
        case 'o':
            run->device = optarg;
            run->on_device = true;
            break;
#else
        case 'o': usage_error("--opencl needs a build configured with --opencl");
#endif
        case 'e': run->estimates = true; break;
        case 'k': run->core = optarg; break;
        case 'H': run->html = optarg; break;
        case 'c': run->csv = true; break;
        case 'w': run->sweeps = true; break;
        case 'S':
        case 'n':
            *(option == 'S' ? &run->seed : &run->count) =
                parse_count(&(const char *){optarg}, '\0', option == 'S' ? "--seed=NUMBER" : "--count=NUMBER");
            run->has_sweep_option = true;
            break;
        default: fputs(usage, option == 'h' ? stdout : stderr); exit(option == 'h' ? EXIT_SUCCESS : USAGE_ERROR);
        }
    }
    if (optind != argc && (argc - optind > 3 || (argc - optind < 3 && !run->estimates) || run->suite != NULL))
        usage_error("give --suite=NAME or OP TYPE SHAPE, such as matmul f32 64x64x64; see --help");
    if (run->estimates && (run->csv || run->on_device || run->html != NULL))
        usage_error("--estimate does not go with --csv, --html or --opencl");
    if (run->core != NULL && !run->estimates && run->html == NULL)
        usage_error("--core goes with --estimate or --html");
    if (run->sweeps
            ? optind != argc || run->suite != NULL || run->csv || run->html != NULL || run->estimates || run->on_device
            : run->has_sweep_option)
        usage_error("--seed and --count go with --sweep, and that goes with no other option but --isa");
    if (run->count == 0 || run->count > MOST_SWEPT)
        usage_error("--count takes 1 to %d descriptors", MOST_SWEPT);
    run->core = parse_core(run->core != NULL ? run->core : TW_CONFIGURED_CORE, run->estimates);
}

int main(int argc, char **argv)
{
    static session run;
    run.isas = tw_available_isas();
    run.count = USUALLY_SWEPT;
    read_options(&run, argc, argv);
    if (run.sweeps)
        return run_sweep(run.seed, (size_t)run.count, run.isas) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (optind != argc && argc - optind < 3) {
        const tw_cycles x = estimate_fixed(run.core, argv[optind], argv[optind + 1]);
        return printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", x.ideal, x.arch, x.est) < 0;
    }
    bench_problem single[2] = {0};
    const bench_suite custom = {.name = "custom", .problems = single},
                      *chosen = run.suite != NULL ? parse_suite(run.suite) : NULL;
    if (chosen != NULL && chosen->for_device && !run.on_device && !run.estimates)
        usage_error("the suite %s needs --opencl", chosen->name);
    if (optind != argc) {
        single[0] = parse_problem(&run, argv + optind);
        chosen = &custom;
    }

#ifdef TW_OPENCL
    if (run.on_device)
        bench_on_device(run.device);
#endif
    run.peer_count = run.on_device || run.estimates ? 0 : load_peers(argv[0], run.peers, COUNT(run.peers), run.isas);
    FILE *page = run.html != NULL ? fopen(run.html, "w") : NULL;
    if (run.html != NULL && page == NULL)
        err(USAGE_ERROR, "--html=%s", run.html);
    if (run.csv)
        puts("suite,case,isa,ns,peer,peer_ns,ratio");
    bool (*const take)(session *, const bench_suite *) = run.estimates ? estimate_suite : run_suite;
    bool ran = chosen != NULL && take(&run, chosen);
    for (const bench_suite *suite = bench_suites; chosen == NULL && suite->name != NULL; suite++)
        ran = (suite->for_device == run.on_device && take(&run, suite)) || ran;
    if (ran && run.estimates)
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", estimated.ideal, estimated.arch, estimated.est);
    if (page != NULL) {
        write_report(page, run.results, run.result_count);
        if (ferror(page) || fclose(page) != 0)
            err(EXIT_FAILURE, "--html=%s", run.html);
    }
    release_buffers();
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
