/* tw-bench --estimate NAME [SIZE]: a fixed-shape kernel, which may be a chain that no descriptor stands for. */
#include "../support/command_line.h"
#include "../support/fixed_problems.h"
#include "bench.h"
#include "cost/estimate.h"

tw_cycles estimate_fixed(const char *core, const char *name, const char *size)
{
    const test_problem *fixed = test_problems;
    while (fixed->name != NULL && strcmp(fixed->name, name) != 0 && strcmp(fixed->name + strlen("tw_"), name) != 0)
        fixed++;
    if (fixed->name == NULL)
        usage_error("no kernel of this build's spec is named '%s'", name);
    if (fixed->has_free_size != (size != NULL))
        usage_error("%s takes %s size at run time", fixed->name, fixed->has_free_size ? "a" : "no");
    const size_t count = size != NULL ? parse_count(&size, '\0', "a size") : 0;

    /* The plan of its first op gives the work and the bytes, and the kernel's own counts give the instructions. */
    tw_any_desc descs[MOST_STEPS];
    tw_plan plan;
    tw_error error;
    fixed->describe(descs, count);
    if (init_described(&plan, fixed->ops[0], descs, &error) != TW_OK)
        usage_error("an estimate needs a build with the general kernels too: %s", error.text);
    tw_plan_head *head = (tw_plan_head *)&plan;
    head->fixed = &(const tw_fixed_problem){.number = (size_t)(fixed - test_problems) + 1};
    head->free_size = count;
    return tw_estimate_on(tw_core_named(core), &plan);
}
