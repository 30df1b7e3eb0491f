/* The models as their files have them, before any pass, as the generator lists them for the regression. */
#ifndef TESTS_MODEL_PROBLEMS_H
#define TESTS_MODEL_PROBLEMS_H

#include "fixed_problems.h"

#include <float.h>

typedef struct model_tensor {
    tw_type type;
    int32_t zero_point;
    size_t count;
    const void *data; /* of a constant */
} model_tensor;

typedef struct copy_axis {
    size_t count;
    ptrdiff_t from, to;     /* elements between neighbours */
    const int32_t *indices; /* into the input; or NULL for 0, 1, 2 and so on */
} copy_axis;

typedef struct model_copy {
    ptrdiff_t from, to;
    size_t rank;
    copy_axis axes[TW_MAX_RANK];
} model_copy;

typedef struct model_layer {
    const size_t *inputs; /* these and out are indices of tensors */
    size_t input_count, out;

    /* It is one of three things: an op, with an input for each of its other operands; */
    const test_problem *problem;

    /* a copy from each input, over a background of one byte; */
    const model_copy *copies;
    uint8_t fill;

    /* or an activation of floats. */
    const char *activation;
    double alpha, min, max;
} model_layer;

typedef struct model_port {
    size_t tensor, offset;
} model_port;

typedef struct model_problem {
    const char *name;
    const model_layer *layers;
    const model_tensor *tensors;
    const model_port *ports; /* the inputs, and then the outputs */
    size_t layer_count, tensor_count, input_count, port_count, workspace_size;
    bool is_inexact;

    /* x has each port. With no ISAs, this calls the public function. */
    void (*call)(uint32_t isas, void *const x[], void *workspace);
} model_problem;

extern const model_problem model_problems[]; /* ends with a NULL name */

#endif
