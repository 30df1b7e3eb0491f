/* The trials that every pointwise op gets, and what an op supplies to them. */
#ifndef TESTS_POINTWISE_H
#define TESTS_POINTWISE_H

#include "operand.h"

typedef struct pointwise pointwise;

typedef struct pointwise_op {
    /* Draws the parameters that the form leaves open, into x->desc and into the tensors' quantisation. */
    void (*draw)(pointwise *x, const tw_variant *form);
    /* Completes x->desc with the tensors, and plans it. */
    tw_status (*init)(pointwise *x, const char *kernel, tw_plan *plan, tw_error *error);
    double (*formula)(const pointwise *x, double a, double b);
    bool accumulates; /* a is what out held, and b is the operand c */
} pointwise_op;

struct pointwise {
    const pointwise_op *op;
    operand a, b, out;
    union {
        tw_add_desc add;
        tw_mul_desc mul;
        tw_qmul_desc qmul;
    } desc;
};

/* Each tries every form of the kernel. */
bool pointwise_values(const pointwise_op *op, const tw_kernel *kernel);
bool pointwise_lengths(const pointwise_op *op, const tw_kernel *kernel);
bool pointwise_layouts(const pointwise_op *op, const tw_kernel *kernel);

/* x has its op and the parameters of the case. */
outcome pointwise_case(pointwise *x, const test_case *given, const tw_kernel *kernel);

#endif
