/* Seeded random numbers that are the same on every machine. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[random_below(COUNT(array))]

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count);

void random_seed(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);
int64_t random_between(int64_t first, int64_t last);
bool one_in(size_t odds);

/* In [-1, 1), with all 53 bits in use. */
double random_real(void);

#endif
