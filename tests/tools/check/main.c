/* tw-check: the regression over every kernel in the build. It needs only libc, so it can be copied to a board. */
#define _DEFAULT_SOURCE
#include "../support/command_line.h"
#include "fixed.h"
#include "model.h"
#ifdef TW_OPENCL
#include "../opencl/check.h"
#endif

#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: tw-check [OPTION]...\n"
    "  --list          print the names of the tests, and run none\n"
    "  --filter=GLOB   only the tests whose names match\n"
    "  --except=GLOB   and not those that match this\n"
    "  --isa=LIST      only these ISAs and those that they fall back on\n"
    "  --cases         only the cases that configure compiled in\n"
    "  --digest        print one hash of the integer results, the same on every ISA and target\n"

#ifdef TW_OPENCL
    "  --opencl[=TEXT] run on the OpenCL device with TEXT in its name; by default, a GPU\n"
#endif
    "  --full          add the long sweeps\n"
    "  --seed=N        draw other data and layouts (default 1)\n"
    "  --shard=I/N     only the Ith of every N tests, counting from 0\n"
    "  --junit=FILE    also write the results as JUnit XML\n";

typedef struct session {
    bool list, digest, only_cases;
    const char *junit_path;
    uint32_t isas;
    uint64_t seed, shard, shards, matched;
    size_t counts[SKIPPED + 1];
    FILE *junit;
} session;

static const char *filter = "*", *except = "";

static void read_options(session *run, int argc, char **argv)
{
    static const struct option options[] = {
        {"list", no_argument, NULL, 'l'},         {"filter", required_argument, NULL, 'f'},
        {"isa", required_argument, NULL, 'i'},    {"cases", no_argument, NULL, 'c'},
        {"full", no_argument, NULL, 'F'},         {"seed", required_argument, NULL, 's'},
        {"shard", required_argument, NULL, 'S'},  {"junit", required_argument, NULL, 'j'},
        {"digest", no_argument, NULL, 'd'},       {"except", required_argument, NULL, 'e'},

#ifdef TW_OPENCL
        {"opencl", optional_argument, NULL, 'o'},
#endif
        {"help", no_argument, NULL, 'h'},         {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        const char *value = optarg;
        switch (option) {
        case 'l': run->list = true; break;
        case 'f': filter = value; break;
        case 'e': except = value; break;
        case 'i': run->isas = parse_isa_cap(value); break;
        case 'c': run->only_cases = true; break;
        case 'd': run->digest = true; break;
#ifdef TW_OPENCL
        case 'o': check_on_device(value); break;
#endif
        case 'F': thorough = true; break;
        case 's': run->seed = parse_count(&value, '\0', "--seed=N"); break;
        case 'j': run->junit_path = value; break;
        case 'S':
            run->shard = parse_count(&value, '/', "--shard=I/N");
            run->shards = parse_count(&value, '\0', "--shard=I/N");
            if (run->shard >= run->shards)
                usage_error("--shard=%s: I counts from 0, and must be below N", optarg);
            break;
        default: fputs(usage, option == 'h' ? stdout : stderr); exit(option == 'h' ? EXIT_SUCCESS : USAGE_ERROR);
        }
    }
    if (optind < argc)
        usage_error("unexpected argument '%s'; see --help", argv[optind]);
}

static bool is_wanted(const char *name)
{
    return fnmatch(filter, name, 0) == 0 && fnmatch(except, name, 0) != 0;
}

static bool should_run(session *run, const char *name)
{
    if (!is_wanted(name) || run->matched++ % run->shards != run->shard)
        return false;
    if (run->list)
        puts(name);
    return !run->list;
}

static void put_xml(FILE *file, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++)
        fprintf(file, strchr("<>&\"", *at) != NULL ? "&#%d;" : "%c", *at < ' ' ? '?' : *at);
}

static void record(session *run, const char *name, outcome result)
{
#ifdef TW_OPENCL
    result = failed_for_want_of_a_feature() && result == FAILED ? SKIPPED : result;
#endif
    run->counts[result]++;
    if (result == FAILED)
        printf("FAIL %s, --seed=%" PRIu64 ": %s\n", name, run->seed, last_reason());
    if (result == SKIPPED)
        printf("skip %s: %s\n", name, last_reason());
    fflush(stdout);
    if (run->junit == NULL)
        return;
    fputs("  <testcase classname=\"tw-check\" name=\"", run->junit);
    put_xml(run->junit, name);
    fputs("\">", run->junit);
    if (result != PASSED) {
        fputs(result == FAILED ? "<failure message=\"" : "<skipped message=\"", run->junit);
        put_xml(run->junit, last_reason());
        fputs("\"/>", run->junit);
    }
    fputs("</testcase>\n", run->junit);
}

static void run_groups(session *run, const char *title, const trial_group *groups, const tw_kernel *kernel)
{
    for (const trial_group *group = groups; group->name != NULL; group++) {
        char name[256];
        snprintf(name, sizeof name, "%s/%s", title, group->name);
        if (should_run(run, name))
            record(run, name, run_group(group, kernel, run->seed));
    }
}

#ifdef TW_OPENCL
/* The scalar kernels stand for their types, and each of the device's matmul kernels is forced in turn. */
static void run_device_kernels(session *run, const op_suite *suite, const tw_kernel *kernel)
{
    char title[128];
    snprintf(title, sizeof title, "opencl_%s", kernel->name);
    if (suite != &matmul_suite && !(suite == &conv2d_suite && ((const tw_matmul_kernel *)kernel)->tap_depth != 0))
        run_groups(run, title, suite->groups, kernel);
    for (const char *name = NULL; suite == &matmul_suite && (name = force_next_schedule(name, kernel->type)) != NULL;)
        run_groups(run, name, device_matmul_groups, kernel);
}
#endif

static void run_kernels(session *run, const op_suite *suite)
{
    for (const tw_kernel *const *kernel = suite->kernels; *kernel != NULL; kernel++) {
        if (((*kernel)->isa & run->isas) != 0 && device_runner == NULL)
            run_groups(run, (*kernel)->name, suite->groups, *kernel);
#ifdef TW_OPENCL
        if ((*kernel)->isa == TW_ISA_SCALAR && device_runner != NULL)
            run_device_kernels(run, suite, *kernel);
#endif
    }
}

static void run_one_fixed(session *run, const char *title, const test_problem *problem, const tw_fixed_kernel *kernel)
{
    char name[128];
    snprintf(name, sizeof name, "%s/%s", title, device_runner != NULL ? "opencl" : "ordered");
    if (should_run(run, name))
        record(run, name, run_fixed(problem, kernel, run->seed));
}

static void run_fixed_problems(session *run)
{
    for (const test_problem *problem = test_problems; problem->name != NULL; problem++) {
        for (const tw_fixed_kernel *x = problem->kernels; x->function != NULL && device_runner == NULL; x++)
            if ((x->kernel.isa & run->isas) != 0)
                run_one_fixed(run, x->kernel.name, problem, x);
#ifdef TW_OPENCL
        if (device_runner != NULL && problem->enqueue == NULL)
            continue;
#endif
        run_one_fixed(run, problem->name, problem, NULL);
    }
}

static void run_models(session *run)
{
    for (const model_problem *model = model_problems; model->name != NULL && device_runner == NULL; model++) {
        char name[128];
        snprintf(name, sizeof name, "%s/model", model->name);
        if (should_run(run, name))
            record(run, name, run_model(model, run->isas, run->seed));
    }
}

int main(int argc, char **argv)
{
    session run = {.isas = UINT32_MAX, .seed = 1, .shards = 1};
    read_options(&run, argc, argv);
    if (run.digest) {
        uint64_t hash;
        if (run.isas != UINT32_MAX && (run.isas & tw_available_isas()) != run.isas)
            errx(EXIT_FAILURE, "--isa is more than this build runs on this CPU");
        if (!compute_digest(run.isas, is_wanted, &hash))
            errx(EXIT_FAILURE, "%s", last_reason());
        return printf("%016" PRIx64 "\n", hash) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (run.junit_path != NULL) {
        run.junit = fopen(run.junit_path, "w");
        if (run.junit == NULL)
            err(USAGE_ERROR, "--junit=%s", run.junit_path);
        fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"tw-check\">\n", run.junit);
    }

    for (const op_suite *const *suite = op_suites; *suite != NULL && !run.only_cases; suite++)
        run_kernels(&run, *suite);
    if (!run.only_cases) {
        run_fixed_problems(&run);
        run_models(&run);
    }
    for (const test_case *given = compiled_cases; given->name != NULL && run.only_cases; given++)
        if (should_run(&run, given->name))
            record(&run, given->name, run_case(given, device_runner != NULL ? TW_ISA_SCALAR : run.isas));

    if (run.junit != NULL && (fputs("</testsuite>\n", run.junit) == EOF || fclose(run.junit) != 0))
        err(EXIT_FAILURE, "--junit=%s", run.junit_path);
    if (run.only_cases && compiled_cases[0].name == NULL)
        warnx("this build has no cases; give them to configure with --cases");
    if (run.list)
        return run.matched != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    printf("%zu passed, %zu failed, %zu skipped\n", run.counts[PASSED], run.counts[FAILED], run.counts[SKIPPED]);
    return run.counts[FAILED] == 0 && run.counts[PASSED] != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
