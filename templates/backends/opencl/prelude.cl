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
#define TW_CONSTANT const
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

/* Correctly rounded, for a finite y above 0. A remainder sets the last bit, so it cannot pass for a tie. */
TW_VERB float tw_divide(float x, float y)
{
#ifdef TW_DIVIDES_EXACTLY
    return x / y;
#else
    if (x == 0 || !isfinite(x))
        return x;
    const int x_exponent = ilogb(x), y_exponent = ilogb(y);
    const ulong dividend = (ulong)ldexp(fabs(x), 51 - x_exponent), divisor = (ulong)ldexp(y, 23 - y_exponent);
    const uint quotient = (uint)(dividend / divisor) | (dividend % divisor != 0);
    return copysign(ldexp(convert_float_rte(quotient), x_exponent - y_exponent - 28), x);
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
