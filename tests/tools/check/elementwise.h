/* The trials that every elementwise op gets, and what an op supplies to them. */
#ifndef TESTS_ELEMENTWISE_H
#define TESTS_ELEMENTWISE_H

#include "operand.h"

typedef struct elementwise elementwise;

typedef struct elementwise_op {
    /* Draws the parameters that the variant leaves open, into x->desc and into the tensors' quantisation. */
    void (*draw)(elementwise *x, const tw_variant *variant);
    /* Completes x->desc with the tensors, and plans it. */
    tw_status (*init)(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error);
    double (*formula)(const elementwise *x, double a, double b);
    enum { UNARY, BINARY, ACCUMULATING } form; /* in the last, a is what out held, and b is the operand c */
} elementwise_op;

struct elementwise {
    const elementwise_op *op;
    operand a, b, out;
    tw_any_desc desc;
};

/* Each tries every variant of the kernel. */
bool elementwise_values(const elementwise_op *op, const tw_kernel *kernel);
bool elementwise_lengths(const elementwise_op *op, const tw_kernel *kernel);
bool elementwise_layouts(const elementwise_op *op, const tw_kernel *kernel);

/* x has its op and the parameters of the case. */
outcome elementwise_case(elementwise *x, const test_case *given, const tw_kernel *kernel);

#endif
