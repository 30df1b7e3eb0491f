/* The vector unit. Operators are the host compiler's own, and lanes are v[i]. */
#ifndef TW_C7X_VECTORS_H
#define TW_C7X_VECTORS_H

#define TW_C7X_LANES(name, element, lanes)        \
    typedef element tw_c7x_lane_of_##name##lanes; \
    typedef element name##lanes __attribute__((vector_size((lanes) * sizeof(element)), aligned(1), may_alias));
#define TW_C7X_TYPES(of_8_bits, of_16_bits, of_32_bits, of_64_bits) \
    TW_C7X_LANES(char, int8_t, of_8_bits)                           \
    TW_C7X_LANES(uchar, uint8_t, of_8_bits)                         \
    TW_C7X_LANES(short, int16_t, of_16_bits)                        \
    TW_C7X_LANES(ushort, uint16_t, of_16_bits)                      \
    TW_C7X_LANES(int, int32_t, of_32_bits)                          \
    TW_C7X_LANES(uint, uint32_t, of_32_bits)                        \
    TW_C7X_LANES(float, float, of_32_bits)                          \
    TW_C7X_LANES(long, int64_t, of_64_bits)                         \
    TW_C7X_LANES(ulong, uint64_t, of_64_bits)                       \
    TW_C7X_LANES(double, double, of_64_bits)

TW_C7X_LANES(char, int8_t, 8)
TW_C7X_LANES(uchar, uint8_t, 8)
TW_C7X_LANES(short, int16_t, 4)
TW_C7X_LANES(ushort, uint16_t, 4)
TW_C7X_TYPES(16, 8, 4, 2)
TW_C7X_TYPES(32, 16, 8, 4)

/* They go with a load or a store, and cost nothing of their own. */
#define __convert_char8(x) __builtin_convertvector(x, char8)
#define __convert_char16(x) __builtin_convertvector(x, char16)
#define __convert_short4(x) __builtin_convertvector(x, short4)
#define __convert_short8(x) __builtin_convertvector(x, short8)
#define __convert_short16(x) __builtin_convertvector(x, short16)
#define __convert_short32(x) __builtin_convertvector(x, short32)
#define __convert_ushort16(x) __builtin_convertvector(x, ushort16)
#define __convert_ushort32(x) __builtin_convertvector(x, ushort32)
#define __convert_int4(x) __builtin_convertvector(x, int4)
#define __convert_int8(x) __builtin_convertvector(x, int8)
#define __convert_int16(x) __builtin_convertvector(x, int16)
#define __convert_long4(x) __builtin_convertvector(x, long4)
#define __convert_long8(x) __builtin_convertvector(x, long8)

#if __C7X_VEC_SIZE_BYTES__ == 64
TW_C7X_TYPES(64, 32, 16, 8)
typedef uchar64 __mma_vec;
#define TW_C7X_WHOLE(name, of_512_bits, of_256_bits) name##of_512_bits
#define __as_char64(x) ((char64)(x))
#define __as_uchar64(x) ((uchar64)(x))
#define __as_short32(x) ((short32)(x))
#define __as_ushort32(x) ((ushort32)(x))
#define __as_int16(x) ((int16)(x))
#define __as_uint16(x) ((uint16)(x))
#define __as_float16(x) ((float16)(x))
#define __as_long8(x) ((long8)(x))
#define __as_ulong8(x) ((ulong8)(x))
#define __as_double8(x) ((double8)(x))
#else
typedef uchar32 __mma_vec;
#define TW_C7X_WHOLE(name, of_512_bits, of_256_bits) name##of_256_bits
#define __as_char32(x) ((char32)(x))
#define __as_uchar32(x) ((uchar32)(x))
#define __as_short16(x) ((short16)(x))
#define __as_ushort16(x) ((ushort16)(x))
#define __as_int8(x) ((int8)(x))
#define __as_uint8(x) ((uint8)(x))
#define __as_float8(x) ((float8)(x))
#define __as_long4(x) ((long4)(x))
#define __as_ulong4(x) ((ulong4)(x))
#define __as_double4(x) ((double4)(x))
#endif
#define __as_mma_vec(x) ((__mma_vec)(x))

/* X(suffix, whole vector, element, argument), for every type. */
#define TW_C7X_EACH(X, argument)                             \
    X(s8, TW_C7X_WHOLE(char, 64, 32), int8_t, argument)      \
    X(u8, TW_C7X_WHOLE(uchar, 64, 32), uint8_t, argument)    \
    X(s16, TW_C7X_WHOLE(short, 32, 16), int16_t, argument)   \
    X(u16, TW_C7X_WHOLE(ushort, 32, 16), uint16_t, argument) \
    X(s32, TW_C7X_WHOLE(int, 16, 8), int32_t, argument)      \
    X(u32, TW_C7X_WHOLE(uint, 16, 8), uint32_t, argument)    \
    X(f32, TW_C7X_WHOLE(float, 16, 8), float, argument)      \
    X(s64, TW_C7X_WHOLE(long, 8, 4), int64_t, argument)      \
    X(u64, TW_C7X_WHOLE(ulong, 8, 4), uint64_t, argument)    \
    X(f64, TW_C7X_WHOLE(double, 8, 4), double, argument)

/* A bit for each byte. One from an address generator remembers which step it is for. */
typedef struct tw_c7x_predicate {
    uint64_t bytes;
    uint64_t step; /* from 1, or 0 */
    unsigned generator;
} __vpred;

static inline __vpred __mask_char(uint32_t count)
{
    return (__vpred){count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1, 0, 0};
}

static inline __vpred __mask_int(uint32_t count)
{
    return __mask_char(count * sizeof(int32_t));
}

/* An expression that takes one instruction at that port. */
#define TW_C7X_AT(port, operation) (tw_c7x_issue(TW_C7X_##port), operation)

#define TW_C7X_FOR_LANES(element) for (size_t i = 0; i < __C7X_VEC_SIZE_BYTES__ / sizeof(element); i++)
#define TW_C7X_DEFINE(suffix, vector, element, unused)                                             \
    typedef vector tw_c7x_##suffix;                                                                \
    static inline vector tw_c7x_duplicate_##suffix(element x)                                      \
    {                                                                                              \
        vector copies;                                                                             \
        tw_c7x_issue(TW_C7X_LOAD);                                                                 \
        TW_C7X_FOR_LANES(element) copies[i] = x;                                                   \
        return copies;                                                                             \
    }                                                                                              \
    static inline __vpred tw_c7x_less_##suffix(vector x, vector y)                                 \
    {                                                                                              \
        __vpred less = {0, 0, 0};                                                                  \
        TW_C7X_FOR_LANES(element)                                                                  \
        less.bytes |= x[i] < y[i] ? __mask_char(sizeof(element)).bytes << i * sizeof(element) : 0; \
        return less;                                                                               \
    }                                                                                              \
    static inline vector tw_c7x_select_##suffix(__vpred first, vector x, vector y)                 \
    {                                                                                              \
        TW_C7X_FOR_LANES(element) y[i] = first.bytes >> i * sizeof(element) & 1 ? x[i] : y[i];     \
        return y;                                                                                  \
    }                                                                                              \
    static inline vector tw_c7x_max_##suffix(vector x, vector y)                                   \
    {                                                                                              \
        TW_C7X_FOR_LANES(element) x[i] = x[i] < y[i] ? y[i] : x[i];                                \
        return x;                                                                                  \
    }                                                                                              \
    static inline vector tw_c7x_min_##suffix(vector x, vector y)                                   \
    {                                                                                              \
        TW_C7X_FOR_LANES(element) x[i] = y[i] < x[i] ? y[i] : x[i];                                \
        return x;                                                                                  \
    }                                                                                              \
    static inline vector tw_c7x_shuffle_##suffix(vector odd, vector even, size_t half)             \
    {                                                                                              \
        vector zipped;                                                                             \
        TW_C7X_FOR_LANES(element)                                                                  \
        zipped[i] = (i % 2 ? odd : even)[(half * sizeof odd / sizeof(element) + i) / 2];           \
        return zipped;                                                                             \
    }
TW_C7X_EACH(TW_C7X_DEFINE, )

#define TW_C7X_BY_VECTOR(suffix, vector, element, name) , vector : tw_c7x_##name##_##suffix
#define TW_C7X_BY_ELEMENT(suffix, vector, element, name) , element : tw_c7x_##name##_##suffix
#define TW_C7X_OVERLOAD(name, x) _Generic((x)TW_C7X_EACH(TW_C7X_BY_VECTOR, name))

#define __duplicate(x) _Generic((x)TW_C7X_EACH(TW_C7X_BY_ELEMENT, duplicate))(x)
#define __cmp_lt_pred(x, y) TW_C7X_AT(ALU, TW_C7X_OVERLOAD(less, x)(x, y))
#define __select(first, x, y) TW_C7X_AT(ALU, TW_C7X_OVERLOAD(select, x)(first, x, y))
#define __max(x, y) TW_C7X_AT(ALU, TW_C7X_OVERLOAD(max, x)(x, y))
#define __min(x, y) TW_C7X_AT(ALU, TW_C7X_OVERLOAD(min, x)(x, y))
#define __shuffle_stride2_low_low(odd, even) TW_C7X_AT(SHUFFLE, TW_C7X_OVERLOAD(shuffle, odd)(odd, even, 0))
#define __shuffle_stride2_high_high(odd, even) TW_C7X_AT(SHUFFLE, TW_C7X_OVERLOAD(shuffle, odd)(odd, even, 1))

static inline tw_c7x_f32 __int_to_float(tw_c7x_s32 x)
{
    return TW_C7X_AT(ALU, __builtin_convertvector(x, tw_c7x_f32));
}

/* To nearest even, which adding 1.5 * 2^52 does. It saturates, and a NaN gives 0. */
static inline tw_c7x_s32 __float_to_int(tw_c7x_f32 x)
{
    tw_c7x_s32 nearest;
    TW_C7X_FOR_LANES(float)
    {
        const double whole = (double)x[i] + 0x1.8p52 - 0x1.8p52;
        nearest[i] = whole >= INT32_MAX ? INT32_MAX : whole >= INT32_MIN ? (int32_t)whole : whole < 0 ? INT32_MIN : 0;
    }
    return TW_C7X_AT(ALU, nearest);
}

/* Generated kernels put their loads, stores and operators in these, which on a chip do nothing. */
#define TW_VECTOR_FROM(type, from) (*TW_C7X_AT(LOAD, (const type *)(from)))
#define TW_VECTOR_AT(type, to) (*TW_C7X_AT(STORE, (type *)(to)))
#define TW_ALU(operation) TW_C7X_AT(ALU, (operation))
#define TW_MULTIPLY(operation) TW_C7X_AT(MULTIPLY, (operation))

void tw_c7x_begin_store(void);
void tw_c7x_store(__vpred predicate, void *to, const void *x, size_t element, size_t kept);
void tw_c7x_load(__vpred predicate, const void *from, void *x);

/* Stores the low `kept` bytes of each element. */
#define TW_C7X_STORE_LOW(predicate, to, x, element, kept) \
    (tw_c7x_begin_store(), tw_c7x_store(predicate, to, (const __mma_vec[]){__as_mma_vec(x)}, element, kept))
#define __vstore_pred(predicate, to, x) TW_C7X_STORE_LOW(predicate, to, x, 1, 1)
#define __vstore_pred_pack_byte(predicate, to, x) TW_C7X_STORE_LOW(predicate, to, x, sizeof(int32_t), 1)
#define __vstore_pred_packl(predicate, to, x) TW_C7X_STORE_LOW(predicate, to, x, sizeof(x)[0], sizeof(x)[0] / 2)
#define __vload_pred(predicate, from)             \
    __extension__({                               \
        __mma_vec tw_loaded;                      \
        tw_c7x_load(predicate, from, &tw_loaded); \
        (__typeof__(*(from)))tw_loaded;           \
    })

#endif
