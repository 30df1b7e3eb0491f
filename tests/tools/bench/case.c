#define _DEFAULT_SOURCE
#include "bench.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

const char *const bench_op_names[] = {"matmul", "transpose", "interleave", "transpose1xw", "add", "mul", "qmul"};

const bench_op_driver *driver_of(const bench_problem *problem)
{
    return problem->is_dynamic           ? &dynamic_driver
           : problem->op == BENCH_MATMUL ? &matmul_driver
           : problem->op == BENCH_LAYER  ? &layer_driver
                                         : &elementwise_driver;
}

bool plan_case(bench_case *x, uint32_t isas)
{
    tw_error error;
    x->problem.element = size_of(x->problem.type);
    if (driver_of(&x->problem)->plan(x, isas, &error) != TW_OK) {
        warnx("%s is left out: %s", x->name, error.text);
        return false;
    }
    return true;
}

bool prepare_case(bench_case *x, uint32_t isas)
{
    if (!plan_case(x, isas))
        return false;
    driver_of(&x->problem)->fill(x);
    x->workspace_size = tw_workspace_size(&x->plan, x->problem.on_two_threads ? 2 : 1);
    x->workspace = case_buffer(x->workspace_size);
    return true;
}

void pack_case(bench_case *x)
{
    const tw_operands weights = x->operands;
    void *packed = case_buffer(tw_packed_size(&x->plan));
    x->operands = (tw_operands){.a = weights.a, .b = packed, .c = weights.c, .out = weights.out};
    tw_error error;
    if (tw_pack_weights(&x->plan, &weights, packed, tw_packed_size(&x->plan), &error) != TW_OK)
        errx(EXIT_FAILURE, "%s: %s", x->name, error.text);
}

void run_planned(const bench_case *x)
{
    if ((x->problem.is_dynamic && tw_run(&x->quantising_plan, &x->quantising, NULL, 0, NULL) != TW_OK) ||
        tw_run(&x->plan, &x->operands, x->workspace, x->workspace_size, NULL) != TW_OK)
        errx(EXIT_FAILURE, "%s is refused", x->name);
}

bool gives_right_result(const bench_case *x, const contender *candidate)
{
    memset(x->problem.out, 0xff, x->out_size);
    if (x->out_before != NULL)
        memcpy(x->problem.out, x->out_before, x->out_size);
    candidate->run_once != NULL ? candidate->run_once(candidate, &x->problem) : candidate->run(&x->problem);
    return driver_of(&x->problem)->out_is_right(&x->problem);
}
