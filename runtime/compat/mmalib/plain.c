/* The reference matmul, which shares no kernel with the fast one and needs no workspace. */
#include "layer.h"
#include "ops/matmul/matmul.h"

static char *element_in(const tw_matmul_problem *problem, const void *data, const tw_matmul_strides *x, size_t matrix,
                        size_t i, size_t j)
{
    return (char *)data + tw_batch_offset(problem->batch, x->batch, matrix) + tw_offset(i, x->row) +
           tw_offset(j, x->col);
}

static int64_t value_at(const char *place, size_t size)
{
    return size == 1   ? (int64_t) * (const int8_t *)place
           : size == 2 ? *(const int16_t *)place
                       : *(const int32_t *)place;
}

TW_PRIVATE tw_int128 tw_accumulate_plainly(const tw_plan *storage, const tw_operands *operands, size_t row, size_t j)
{
    const tw_matmul_problem *problem = &((const tw_matmul_plan *)storage)->problem;
    const size_t size = problem->out_size, matrix = row / problem->m, i = row % problem->m;
    const char *a = element_in(problem, operands->a, &problem->a, matrix, i, 0),
               *b = element_in(problem, operands->b, &problem->b, matrix, 0, j);
    const int64_t c = problem->has_c ? value_at(element_in(problem, operands->c, &problem->c, matrix, i, j), size) : 0;
    tw_int128 acc = tw_int128_add((tw_int128){0, 0}, c);
    for (size_t p = 0; p < problem->k; p++)
        acc = tw_int128_add(acc, value_at(a + tw_offset(p, problem->a.col), size) *
                                     value_at(b + tw_offset(p, problem->b.row), size));
    return size == 1 ? tw_int128_add((tw_int128){0, 0}, (int32_t)(uint32_t)acc.low) : acc;
}

TW_PRIVATE void tw_multiply_plainly(const tw_plan *storage, const tw_operands *operands)
{
    const tw_matmul_problem *problem = &((const tw_matmul_plan *)storage)->problem;
    const tw_stage *stage = &problem->epilogue.stage;
    for (size_t at = 0; at < tw_batch_count(problem->batch) * problem->m * problem->n; at++) {
        const size_t matrix = at / problem->n / problem->m, i = at / problem->n % problem->m, j = at % problem->n;
        const tw_int128 acc = tw_accumulate_plainly(storage, operands, at / problem->n, j);
        const int64_t result = tw_clamp(tw_shift_to_nearest(acc, (unsigned)stage->shift), stage->min, stage->max);
        char *place = element_in(problem, operands->out, &problem->out, matrix, i, j);
        if (problem->out_size == 1)
            *(int8_t *)place = (int8_t)result;
        else if (problem->out_size == 2)
            *(int16_t *)place = (int16_t)result;
        else
            *(int32_t *)place = (int32_t)result;
    }
}
