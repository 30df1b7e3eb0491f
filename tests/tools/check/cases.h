/* Case files, as `configure --cases` compiles them in. Every list ends with a NULL name. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include <tilewright.h>

typedef struct case_numbers {
    size_t count;
    const double *values;
} case_numbers;

typedef struct case_tensor {
    const char *name;
    tw_type type;
    case_numbers shape, data, scale; /* the data of f16 and bf16 are bit patterns */
    int32_t zero_point;
    uint32_t frac_bits;
} case_tensor;

typedef struct case_param {
    const char *name, *text;
    case_numbers numbers;
} case_param;

typedef struct test_case {
    const char *name, *place, *op;
    uint32_t tolerance;
    const case_tensor *tensors;
    const case_param *params;
} test_case;

extern const test_case compiled_cases[];

/* Both give NULL for what the case does not have. */
const case_tensor *tensor_named(const test_case *given, const char *name);
const case_param *param_named(const test_case *given, const char *name);

double number_param(const test_case *given, const char *name, double otherwise);
double listed_param(const test_case *given, const char *name, size_t index,
                    double otherwise);                                        /* one value serves all */
uint32_t flag_param(const test_case *given, const char *name, uint32_t flag); /* or 0, if it is false */
void read_limits(const test_case *given, uint32_t *flags, double *min, double *max);
tw_rounding rounding_param(const test_case *given);

#endif
