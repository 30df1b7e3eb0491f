/* The trial of a compiled model. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "../support/model_problems.h"
#include "trial.h"

/* `values` has an array from malloc for each input, and NULL for the other tensors. It ends up with the inputs and the
 * outputs. Returns false if memory runs out. */
bool model_reference(const model_problem *model, double *values[]);

/* Tests the model on each of these ISAs that the CPU has, and then its public function. */
outcome run_model(const model_problem *model, uint32_t isas, uint64_t seed);

#endif
