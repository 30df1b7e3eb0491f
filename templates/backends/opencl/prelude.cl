#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#define double ulong /* keeps the arguments' layout */
#endif

#define uint8_t uchar
#define int8_t char
#define uint16_t ushort
#define int16_t short
#define uint32_t uint
#define int32_t int
#define uint64_t ulong
#define int64_t long
#define UINT8_MAX 255
#define INT8_MIN (-128)
#define INT8_MAX 127
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define INT64_C(x) x##L

#ifndef TW_VERB
#define TW_VERB static inline __attribute__((always_inline))
#endif
#define tw_clamp(x, min, max) ((x) < (min) ? (min) : (x) > (max) ? (max) : (x))

/* shared with the host */

/* Halves are only ever stored, which needs no extension. */
TW_VERB float tw_f32_from_f16(ushort bits)
{
    return vload_half(0, (const private half *)&bits);
}

TW_VERB ushort tw_f16_from_f32(float x)
{
    ushort bits;
    vstore_half_rte(x, 0, (private half *)&bits);
    return bits;
}

TW_VERB float tw_f32_from_bf16(ushort top)
{
    return as_float((uint)top << 16);
}

TW_VERB ushort tw_bf16_from_f32(float x)
{
    const uint bits = as_uint(x);
    return (bits & INT32_MAX) > 0x7f800000 ? (bits >> 16 & 0x8000) | 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* A device without the instruction would emulate fma, many times slower. */
#ifdef TW_HAS_FMA
#define tw_multiply_add fma
#else
#define tw_multiply_add(x, y, addend) ((x) * (y) + (addend))
#endif

/* Quantised results depend on the next two, so where the device might get them wrong they work on the bits. A finite
 * float other than 0 is taken apart into a significand of 24 bits, and the power of two that goes with it. */
TW_VERB ulong tw_take_apart(float x, int *power)
{
    const uint field = as_uint(x) >> 23 & 255, bits = (as_uint(x) & 0x7fffff) | (field != 0) << 23, spare = clz(bits) - 8;
    *power = (int)max(field, 1U) - 150 - (int)spare;
    return bits << spare;
}

/* The float nearest to significand * 2^power, with the sign of x * y. The significand has 26 to 48 bits. */
TW_VERB float tw_put_together(ulong significand, int power, float x, float y)
{
    const int dropped = min(max(40 - (int)clz(significand), -149 - power), 60);
    const ulong kept = (significand + (1UL << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    const ulong bits = kept + ((ulong)max(dropped + power + 149, 0) << 23);
    return as_float((uint)min(bits, 0x7f800000UL) | ((as_uint(x) ^ as_uint(y)) & 0x80000000U));
}

TW_VERB bool tw_is_special(float x)
{
    return (as_uint(x) << 1) - 1 >= 0xfeffffffU; /* 0, an infinity or a NaN */
}

/* Beside such a number, only the sign of any other matters. */
TW_VERB float tw_sign_or_special(float x)
{
    return tw_is_special(x) ? x : as_float((as_uint(x) & 0x80000000U) | 0x3f800000U);
}

TW_VERB float tw_multiply_subnormal(float x, float y)
{
#ifdef TW_HAS_SUBNORMALS
    return x * y;
#else
    if (tw_is_special(x) || tw_is_special(y))
        return tw_sign_or_special(x) * tw_sign_or_special(y);
    int x_power, y_power;
    const ulong product = tw_take_apart(x, &x_power) * tw_take_apart(y, &y_power);
    return tw_put_together(product, x_power + y_power, x, y);
#endif
}

/* A remainder sets the last bit, so it cannot pass for a tie. */
TW_VERB float tw_divide(float x, float y)
{
#if defined(TW_DIVIDES_EXACTLY) && defined(TW_HAS_SUBNORMALS)
    return x / y;
#else
    if (tw_is_special(x) || tw_is_special(y))
        return tw_sign_or_special(x) / tw_sign_or_special(y);
    int x_power, y_power;
    const ulong dividend = tw_take_apart(x, &x_power) << 28, divisor = tw_take_apart(y, &y_power);
    return tw_put_together(dividend / divisor | (dividend % divisor != 0), x_power - y_power - 28, x, y);
#endif
}

/* With ties up. */
TW_VERB long tw_shift_s64_to_nearest(long x, uint count)
{
    return count == 0 ? x : (x >> count) + (x >> (count - 1) & 1);
}

TW_VERB ulong tw_divide_up(ulong x, ulong divisor)
{
    return (x + divisor - 1) / divisor;
}

/* Returns index % size, and leaves the quotient in index. Division is slow, and often not needed. */
TW_VERB ulong tw_take(ulong *index, ulong size)
{
    const ulong whole = *index;
    *index = whole < size ? 0 : whole / size;
    return whole - *index * size;
}

/* The coordinates of matrix number `index`. */
TW_VERB long4 tw_batch_of(const tw_cl_shape *shape, ulong index)
{
    long4 batch = 0;
    if (index != 0) {
        batch.s3 = tw_take(&index, shape->batch[3]);
        batch.s2 = tw_take(&index, shape->batch[2]);
        batch.s1 = tw_take(&index, shape->batch[1]);
        batch.s0 = index;
    }
    return batch;
}

/* Where an element lies in its operand's buffer. */
TW_VERB long tw_at(const tw_cl_strides *x, long4 batch, long i, long j)
{
    long at = x->offset + i * x->row + j * x->col;
    if ((batch.s0 | batch.s1 | batch.s2 | batch.s3) != 0)
        at += batch.s0 * x->batch[0] + batch.s1 * x->batch[1] + batch.s2 * x->batch[2] + batch.s3 * x->batch[3];
    return at;
}

/* The share of a matmul that some work-items have: one matrix of the batch, and one part of K. */
typedef struct tw_share {
    long4 batch;
    long part, first_k, k, out_at;
} tw_share;

TW_VERB void tw_find_share(tw_share *share, const tw_cl_matmul *x, ulong index)
{
    share->part = x->parts > 1 ? tw_take(&index, x->parts) : 0;
    share->first_k = share->part * x->part_k;
    share->k = x->parts > 1 ? min(x->part_k, x->k - share->first_k) : x->k;
    share->batch = tw_batch_of(&x->shape, index);
    share->out_at = tw_at(&x->out, share->batch, 0, 0) + share->part * x->part_bytes;
}

TW_VERB bool tw_is_aligned(const global char *address, uint bytes)
{
    return ((uint)(size_t)address & (bytes - 1)) == 0;
}

/* A buffer over the caller's own memory may start anywhere. */
TW_VERB global char *tw_next_line(global char *address)
{
    return address + (-(size_t)address & 63);
}

/* Whether lines that start here, `stride` apart and with elements `spacing` apart, can move as words of `bytes`. */
TW_VERB bool tw_has_words(const global char *first, long stride, long spacing, uint element, uint bytes)
{
    return spacing == element && tw_is_aligned(first, bytes) && (stride & (bytes - 1)) == 0;
}
