/* A tensor under test: its descriptor, its guarded and poisoned memory, and its values as plain doubles. */
#ifndef TESTS_OPERAND_H
#define TESTS_OPERAND_H

#include "../support/element.h"
#include "../support/guarded.h"
#include "trial.h"

typedef enum operand_layout {
    DENSE,
    PADDED,         /* dense rows with a gap after each */
    FLIPPED,        /* padded, with the last two dimensions swapped in memory */
    SCATTERED,      /* any order of dimensions, gaps in each, some of them backwards */
    SCATTERED_ROWS, /* the same, but for a dense last dimension */
    AS_GIVEN,       /* the tensor's own strides, which go forwards; a vector may have none */
} operand_layout;

typedef struct operand {
    tw_tensor tensor; /* all zero for an absent one, whose data is NULL */
    ptrdiff_t stride[TW_MAX_RANK];
    size_t count;
    char *data;
    guarded memory;
    double *values; /* row-major; what the memory held when it was last written or collected */
} operand;

/* Mostly DENSE or PADDED, since those reach the kernels unstaged. */
operand_layout random_layout(void);

/* Sometimes sets both limits of a clamp. */
void draw_limits(uint32_t type, uint32_t *flags, double *min, double *max);

/* Its elements and the gaps between them are all poison. `name` is for the trial's description. */
operand make_operand(const char *name, tw_tensor tensor, operand_layout layout);
operand random_operand(const char *name, tw_tensor tensor, operand_layout layout);

/* An input in out's own memory, which remembers the values that it is given. */
operand alias_of(const operand *out, const char *name);

/* Dense, and with a case's data unless `blank`. A NULL tensor gives an absent operand. */
operand case_operand(const case_tensor *tensor, bool blank);

/* Fails unless out holds the case's result, within its tolerance. */
bool matches_case(const operand *out, const test_case *given);

/* Whether two values of out are at most the case's tolerance apart. No infinity or NaN is near anything. */
bool is_within_tolerance(const test_case *given, double got, double wanted);

/* The signs of zeros count, and those of NaNs do not. */
bool same_value(double x, double y);

char *element_address(const operand *x, size_t index);
void set_element(operand *x, size_t index, double value);

/* The row-major index in x of what broadcasts to element `index` of `whole`. The last `skipped` dimensions of both
 * are left out of the count. */
size_t broadcast_index(const tw_tensor *x, const tw_tensor *whole, size_t index, size_t skipped);

/* Reads out->values. Fails unless all else in its memory is as `before`, which it overwrites. */
bool collect_output(operand *out, char *before);

/* Runs a plan whole, and then in several slices, in reverse order, from the same start. Fails unless both runs give the
 * same bytes and write only to out's elements and the workspace. out->values is then the result. */
bool run_plan(const tw_plan *plan, const tw_operands *operands, operand *out);

/* Fails with the message of an init function that refused a trial. */
bool planned(tw_status status, const tw_error *error);

#endif
