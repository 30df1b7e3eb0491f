/* Calls an elementwise kernel on dense runs of its operands. */
#include "elementwise.h"

/* Fills each row with its one element. */
TW_INLINE void spread_elements(tw_view to, tw_view from, size_t rows, size_t bytes, size_t element)
{
    for (size_t r = 0; r < rows; r++) {
        union {
            uint8_t u8;
            uint16_t u16;
            uint32_t u32;
            uint64_t u64;
        } x;
        memcpy(&x, tw_view_at(from, r, 0).data, element);
        const uint64_t word = element == 1   ? x.u8 * UINT64_C(0x0101010101010101)
                              : element == 2 ? x.u16 * UINT64_C(0x0001000100010001)
                              : element == 4 ? x.u32 * UINT64_C(0x0000000100000001)
                                             : x.u64;
        size_t at = 0;
        do {
            memcpy(tw_view_at(to, r, 0).data + at, &word, sizeof word);
            memcpy(tw_view_at(to, r, 0).data + at + sizeof word, &word, sizeof word);
        } while ((at += TW_SPREAD_BYTES) < bytes);
    }
}

static void spread(tw_view to, tw_view from, size_t rows, size_t bytes)
{
    switch (to.col) { /* a constant size makes the element one load */
    case 1: spread_elements(to, from, rows, bytes, 1); break;
    case 2: spread_elements(to, from, rows, bytes, 2); break;
    case 4: spread_elements(to, from, rows, bytes, 4); break;
    default: spread_elements(to, from, rows, bytes, 8);
    }
}

static void stage_input(tw_view to, tw_view from, size_t rows, size_t cols)
{
    const size_t bytes = (size_t)to.row, distinct = from.row == 0 ? 1 : rows;
    if (from.col == 0)
        spread(to, from, distinct, bytes);
    else
        tw_copy(&(tw_copiers){.element = (size_t)to.col}, to, from, distinct, cols);
    for (size_t done = distinct; done < rows; done *= 2)
        memcpy(to.data + done * bytes, to.data, tw_min(done, rows - done) * bytes);
}

static void run_elementwise_area(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_elementwise_plan *plan = (const tw_elementwise_plan *)job->plan;
    const tw_elementwise_operand *out = &plan->operands[0];
    tw_view views[TW_NEST_OPERANDS] = {0};
    for (size_t x = 0; x < plan->operand_count; x++)
        views[x] = tw_nest_matrix(&plan->problem.nest, x, tw_operand(job->operands, plan->operands[x].field), matrix);

    /* Where each input in the workspace came from. No chunk from the same place is larger than the one before. */
    const char *held[TW_NEST_OPERANDS] = {0};
    for (size_t i = area.i; i < area.i + area.rows; i += plan->chunk_rows) {
        for (size_t j = area.j; j < area.j + area.cols; j += plan->chunk_cols) {
            const size_t rows = tw_min(plan->chunk_rows, area.i + area.rows - i);
            const size_t cols = tw_min(plan->chunk_cols, area.j + area.cols - j);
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
                    spread(dense[x], source, 1, tw_repeated_bytes(plan));
                if (operand->access == TW_STAGED && held[x] != source.data)
                    stage_input(dense[x], source, rows, cols);
                held[x] = source.data;
                run.in[x - 1] = dense[x].data;
                run.mask[x - 1] = operand->access == TW_REPEATED ? 0 : SIZE_MAX;
                run.in_row[x - 1] = operand->access == TW_REPEATED ? 0 : dense[x].row;
            }
            run.out = dense[0].data;
            run.out_row = dense[0].row;
            run.rows = plan->joins_rows ? 1 : rows;
            plan->run(&run, &plan->problem.constants, plan->joins_rows ? rows * cols : cols);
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
    if (!plan->is_one_call || job->slices > 1) {
        tw_visit_slice(job, &plan->grid, run_elementwise_area);
        return;
    }
    const tw_nest *nest = &plan->problem.nest;
    tw_elementwise_run run = {.mask = {SIZE_MAX, SIZE_MAX, SIZE_MAX},
                              .out = job->operands->out,
                              .rows = plan->grid.rows,
                              .out_row = nest->stride[0][TW_ROW]};
    for (size_t x = 1; x < plan->operand_count; x++) {
        run.in[x - 1] = tw_operand(job->operands, plan->operands[x].field);
        run.in_row[x - 1] = nest->stride[x][TW_ROW];
    }
    plan->run(&run, &plan->problem.constants, plan->grid.cols);
}
