/* Calls an elementwise kernel on dense runs of its operands. */
#include "elementwise.h"

static void repeat_element(char *to, size_t bytes, const char *from, size_t element)
{
    char pattern[sizeof(uint64_t)];
    for (size_t at = 0; at < sizeof pattern; at++)
        pattern[at] = from[at & (element - 1)];
    for (size_t at = 0; at < bytes; at += sizeof pattern)
        memcpy(to + at, pattern, sizeof pattern);
}

static void run_elementwise_window(const tw_job *job, size_t matrix, tw_window window)
{
    const tw_elementwise_plan *plan = (const tw_elementwise_plan *)job->plan;
    const tw_elementwise_operand *out = &plan->operands[0];
    tw_view views[TW_NEST_OPERANDS] = {0};
    for (size_t x = 0; x < plan->operand_count; x++)
        views[x] = tw_nest_matrix(&plan->problem.nest, x, tw_operand(job->operands, plan->operands[x].field), matrix);

    /* Where each input in the workspace came from. No chunk from the same place is larger than the one before. */
    const char *held[TW_NEST_OPERANDS] = {0};
    for (size_t i = window.i; i < window.i + window.rows; i += plan->chunk_rows) {
        for (size_t j = window.j; j < window.j + window.cols; j += plan->chunk_cols) {
            const size_t rows = tw_min(plan->chunk_rows, window.i + window.rows - i);
            const size_t cols = tw_min(plan->chunk_cols, window.j + window.cols - j);
            tw_view dense[TW_NEST_OPERANDS] = {0};
            tw_elementwise_run run = {0};
            for (size_t x = 0; x < plan->operand_count; x++) {
                const tw_elementwise_operand *operand = &plan->operands[x];
                const tw_view source = dense[x] = tw_view_at(views[x], i, j);
                if (operand->access != TW_DIRECT)
                    dense[x] =
                        (tw_view){job->workspace + operand->at, tw_offset(cols, operand->element), operand->element};
                if (x == 0)
                    continue;
                if (operand->access == TW_REPEATED && held[x] != source.data)
                    repeat_element(dense[x].data, tw_repeated_bytes(plan), source.data, operand->element);
                if (operand->access == TW_STAGED && held[x] != source.data)
                    tw_copy(&(tw_copiers){.element = operand->element}, dense[x], source, rows, cols);
                held[x] = source.data;
                run.in[x - 1] = dense[x].data;
                run.mask[x - 1] = operand->access == TW_REPEATED ? 0 : SIZE_MAX;
            }
            run.out = dense[0].data;
            plan->run(&run, &plan->problem.constants, rows * cols);
            if (out->access == TW_STAGED)
                tw_copy(&(tw_copiers){.element = out->element}, tw_view_at(views[0], i, j), dense[0], rows, cols);
        }
    }
}

TW_PRIVATE void tw_run_elementwise(const tw_job *job)
{
    const tw_elementwise_plan *plan = (const tw_elementwise_plan *)job->plan;
    if (plan->run == NULL)
        return;
    if (!plan->is_one_run || job->slices > 1) {
        tw_visit_slice(job, &plan->grid, run_elementwise_window);
        return;
    }
    tw_elementwise_run run = {.mask = {SIZE_MAX, SIZE_MAX, SIZE_MAX}, .out = job->operands->out};
    for (size_t x = 1; x < plan->operand_count; x++)
        run.in[x - 1] = tw_operand(job->operands, plan->operands[x].field);
    plan->run(&run, &plan->problem.constants, plan->grid.cols);
}
