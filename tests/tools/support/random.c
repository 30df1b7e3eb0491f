#include "random.h"

static uint64_t state;

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

void random_seed(uint64_t seed)
{
    state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t random_below(size_t limit)
{
    return (size_t)(random_bits() % limit);
}

int64_t random_between(int64_t first, int64_t last)
{
    return first + (int64_t)(random_bits() % (uint64_t)(last - first + 1));
}

bool one_in(size_t odds)
{
    return random_below(odds) == 0;
}

double random_real(void)
{
    return (double)(random_bits() >> 10) * 0x1p-53 - 1;
}
