/* The parts of the digest. Draws are separate statements, because compilers evaluate arguments in different orders. */
#ifndef TESTS_DIGEST_H
#define TESTS_DIGEST_H

#include "stage.h"

typedef struct digest {
    uint64_t hash;
    uint32_t isas;
    tw_plan plan;
    tw_error error;
    size_t rows, cols; /* drawn for each round */
} digest;

/* Gives an operand a scale and, if it is of bytes, a zero point. */
void quantise(operand *x);

/* Runs the plan, if `status` says that there is one, and hashes out. It packs the weights first if the plan has any. */
bool absorb(digest *d, tw_status status, tw_operands operands, const operand *out);

typedef bool digest_part(digest *d, size_t round);
digest_part digest_conv2d, digest_pool2d, digest_reduce, digest_softmax, digest_quantised_pairs, digest_convert,
    digest_lookup;

#endif
