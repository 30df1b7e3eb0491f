/* Tilewright: generated matrix kernels behind one plan-and-run interface.
 *
 * Describe an operation, plan it once with its init function, and run the plan as often as you like. The library
 * allocates nothing, starts no thread and reads no environment: every byte that it touches belongs to the caller.
 *
 * A descriptor starts with its own size, and zero is the default of every other field, so initialise it whole:
 * `tw_matmul_desc d = {.size = sizeof d, ...};`. Later releases add fields at the end only, and the fields past
 * `size` count as zero. */
#ifndef TW_TILEWRIGHT_H
#define TW_TILEWRIGHT_H

#include <stddef.h>
#include <stdint.h>

/* configure: version */

/* Stops the build of a file that was not generated together with this one. */
#ifdef __cplusplus
#define TW_MIXED_WITH(origin) static_assert(0, "Tilewright " origin " is mixed with the header of " TW_ORIGIN)
#else
#define TW_MIXED_WITH(origin) _Static_assert(0, "Tilewright " origin " is mixed with the header of " TW_ORIGIN)
#endif

/* configure: options */

/* Define it as nothing to keep these functions out of the exports of your own shared library. */
#if !defined(TW_API) && defined(__GNUC__) && !defined(_WIN32)
#define TW_API __attribute__((visibility("default")))
#elif !defined(TW_API)
#define TW_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A call that fails has written nothing but its tw_error, except that a failed init voids its plan. */
typedef enum tw_status {
    TW_OK = 0,
    TW_INVALID = 1,     /* a field or an argument is out of range, or contradicts another */
    TW_UNSUPPORTED = 2, /* the request is sound, but no kernel of this build runs it on this CPU */
    TW_TOO_SMALL = 3,   /* the workspace, or the buffer for packed weights */
    TW_OVERLAP = 4,     /* something that is written shares bytes with another buffer */
    TW_MISMATCH = 5,    /* packed weights that were made for another plan */
    TW_DEVICE = 6       /* an OpenCL call failed, or a program did not build */
} tw_status;

/* Filled in on failure only. Every function accepts NULL in its place. */
typedef struct tw_error {
    int32_t status; /* the tw_status that the call returned */
    char text[508]; /* one line: "matmul: a.stride[0] (600) is smaller than a row (640)" */
} tw_error;

typedef enum tw_type {
    TW_NONE = 0, /* an optional tensor that is absent */
    TW_U8 = 1,
    TW_S8 = 2,
    TW_U16 = 3,
    TW_S16 = 4,
    TW_U32 = 5,
    TW_S32 = 6,
    TW_F16 = 7, /* IEEE binary16, held in a uint16_t or a _Float16 */
    TW_F32 = 8,
    TW_F64 = 9,
    TW_BF16 = 10 /* bfloat16, the top half of an f32, held in a uint16_t or a __bf16 */
} tw_type;

/* Bits of an ISA mask. They have no order: a mask allows exactly the ISAs that it names. */
enum tw_isa_bit {
    TW_ISA_SCALAR = 1 << 0,
    TW_ISA_AVX2 = 1 << 1,
    TW_ISA_AVX512 = 1 << 2,
    TW_ISA_NEON = 1 << 3, /* on AArch64 and on 32-bit Arm */
    /* These add 8-bit matmul alone. */
    TW_ISA_AVXVNNI = 1 << 4,
    TW_ISA_AVX512VNNI = 1 << 5,
    TW_ISA_NEONDOT = 1 << 6,
    TW_ISA_NEONI8MM = 1 << 7,

    TW_ISA_C7X = 1 << 8,

    /* Cortex-M. */
    TW_ISA_ARMDSP = 1 << 9,
    TW_ISA_MVE = 1 << 10,

    TW_ISA_WASM = 1 << 11, /* WebAssembly SIMD */
    TW_ISA_RVV = 1 << 12,  /* RISC-V V */

    /* These add bf16 matmul alone. */
    TW_ISA_AVX512BF16 = 1 << 13,
    TW_ISA_NEONBF16 = 1 << 14
};

#define TW_MAX_RANK 6

/* The type and layout of an operand, without its data. Dimensions go outermost first.
 *
 * Strides count elements, not bytes, and may be negative. All zero means dense and row-major. No two elements may
 * share an address, so a stride cannot broadcast: a dimension of size 1 does, and its stride is ignored. */
typedef struct tw_tensor {
    uint32_t type; /* a tw_type */
    uint32_t rank;
    size_t shape[TW_MAX_RANK];
    ptrdiff_t stride[TW_MAX_RANK];
    float scale; /* quantised data stands for scale * (value - zero_point) */
    int32_t zero_point;
    uint32_t frac_bits;   /* fixed-point data stands for value / 2^frac_bits */
    uint32_t reserved[5]; /* zero */
} tw_tensor;

static inline tw_tensor tw_matrix(tw_type type, size_t rows, size_t cols)
{
    tw_tensor dense = {(uint32_t)type, 2, {rows, cols, 0, 0, 0, 0}, {0}, 0, 0, 0, {0}};
    return dense;
}

static inline tw_tensor tw_vector(tw_type type, size_t count)
{
    tw_tensor dense = {(uint32_t)type, 1, {count, 0, 0, 0, 0, 0}, {0}, 0, 0, 0, {0}};
    return dense;
}

/* Images, with their channels innermost. It also describes a filter, as outputs x height x width x inputs. */
static inline tw_tensor tw_nhwc(tw_type type, size_t images, size_t height, size_t width, size_t channels)
{
    tw_tensor dense = {(uint32_t)type, 4, {images, height, width, channels, 0, 0}, {0}, 0, 0, 0, {0}};
    return dense;
}

static inline tw_tensor tw_with_scale(tw_tensor tensor, float scale, int32_t zero_point)
{
    tensor.scale = scale;
    tensor.zero_point = zero_point;
    return tensor;
}

/* A validated operation and the kernel chosen for it. It is immutable and holds none of the caller's pointers, so
 * copy it, share it between threads and drop it freely. It is valid only in the process that made it. */
typedef struct tw_plan {
    union {
        unsigned char bytes[4096];
        uint64_t align_integer;
        double align_real;
        void *align_pointer;
    } opaque;
} tw_plan;

/* The data for one run, named as in the descriptor. Each points at its tensor's element [0, ..., 0] and is aligned
 * to the size of that element. Nothing outside the tensors is read or written. */
typedef struct tw_operands {
    const void *a;
    const void *b;
    const void *c;
    const void *bias;
    void *out;
    const int32_t *multipliers, *shifts; /* per-channel parameters; a run leaves them NULL to use packed ones */
    const float *scales;
    float *row_scales;       /* convert writes them, and matmul only reads them */
    const void *reserved[7]; /* NULL */
} tw_operands;

/* Bits of a descriptor's flags. One that does not apply to the op is an error. */
enum tw_flag {
    TW_TRANSPOSE_A = 1 << 0, /* a's last two dimensions are K x M */
    TW_TRANSPOSE_B = 1 << 1, /* b's last two dimensions are N x K */
    TW_PACKED_B = 1 << 2,    /* the constants go through tw_pack_weights, and a run takes the result as its b */
    TW_ALPHA = 1 << 3,       /* alpha applies, even if it is 0; without this flag it must be 0 and stands for 1 */
    TW_BETA = 1 << 4,        /* the same for beta, which stands for 1 if there is a c */
    TW_MIN = 1 << 5,         /* min applies; without this flag it must be 0 and there is no lower limit */
    TW_MAX = 1 << 6,         /* the same for max */
    TW_SCALE = 1 << 7,       /* scale applies, and must be positive; without this flag it must be 0 and stands for 1 */
    TW_WRAP = 1 << 8,        /* keep the low bits of a result that does not fit, instead of saturating */
    TW_GENERAL = 1 << 9,     /* for any op: pass over a spec's fixed-shape kernels */
    TW_FLUSH = 1 << 10,      /* matmul and conv2d may take subnormal floats for zero, as the NEON of 32-bit Arm does */
    TW_SUBTRACT = 1 << 11,   /* qadd computes a - b */
    TW_SAME = 1 << 12,       /* pad so that each side of out is ceil(a's / stride); an odd row or column goes last */
    TW_AVERAGE = 1 << 13,    /* pool2d takes the average, and not the maximum */
    TW_DEPTHWISE = 1 << 14   /* conv2d has a group for each channel, and b is 1 x height x width x outputs */
};

/* How an exact integer product p is scaled down. `>>` floors, and n is the descriptor's shift. */
typedef enum tw_rounding {
    TW_ROUND_DEFAULT = 0,  /* each descriptor says which */
    TW_ROUND_TRUNC = 1,    /* p / 2^n, toward zero */
    TW_ROUND_FLOOR = 2,    /* p >> n */
    TW_ROUND_SHIFT = 3,    /* (p + 2^(n-1)) >> n, or p for n = 0 */
    TW_ROUND_DIV255 = 4,   /* p / 255, to nearest */
    TW_ROUND_FP32 = 5,     /* p times one float that combines the scales, to nearest even */
    TW_ROUND_STEPWISE = 6, /* dequantise both factors, multiply and quantise, all in floats */
    /* p * m * 2^(-31-n), for a multiplier m. The first two round the product to 31 fraction bits, and then again. */
    TW_ROUND_DOUBLE = 7,    /* the second time, ties go away from zero */
    TW_ROUND_DOUBLE_UP = 8, /* the second time, ties go up */
    TW_ROUND_SINGLE = 9,    /* once, ties up */
    /* A float to the nearest integer. */
    TW_ROUND_AWAY = 10, /* ties go away from zero */
    TW_ROUND_EVEN = 11  /* ties go to the even one */
} tw_rounding;

/* The product of a and b over their last two dimensions; the others broadcast as in NumPy.
 *
 * Floats: out = clamp(alpha * a * b + beta * c + bias). a and b are both f32, f64, f16 or bf16. out, c and bias have
 * that type too, or all f32 for inputs of 16 bits, which accumulate in f32 either way. Subnormals of bf16 may be lost.
 * With beta = 0, c is not read; with alpha = 0, a and b are not read. The clamp passes NaN through. c may be out
 * itself; apart from that, out must not overlap an input.
 *
 * Integers: the exact sum of (a - a.zero_point) * (b - b.zero_point), plus an s32 bias. a and b are each u8 or s8, and
 * the sum wraps at 32 bits; out is s32 for the sum itself, or u8, s8 or s16 through the output stage (see
 * tw_requantize_desc, with a.scale * b.scale as the sum's scale). Or both are s16 and out is s16 or s32, or all are
 * s32; then the inputs have no zero points, and the sums have 64 or 128 bits and go through TW_ROUND_SHIFT. A c is
 * added to the sum as it is, before the output stage. It has out's type, which must then be signed.
 *
 * Bytes into floats: out = clamp(sum * row_scales[i] * scales[j] + bias + c), with a.scale or b.scale in place of a
 * list that is absent. b is s8 with a zero point of 0. out, c and bias are all f32, f16 or bf16. */
typedef struct tw_matmul_desc {
    size_t size;
    const char *kernel; /* a kernel's name, to use that one or fail */
    uint32_t isas;      /* the TW_ISA_ bits to choose among; 0 allows all */
    uint32_t flags;
    tw_tensor a;    /* ... x M x K */
    tw_tensor b;    /* ... x K x N */
    tw_tensor c;    /* optional; broadcasts to out */
    tw_tensor bias; /* optional; N values */
    tw_tensor out;  /* ... x M x N */
    double alpha, beta;
    double min, max;
    uint32_t rounding;         /* from here to `scales`, the output stage; `scales` are b's */
    int32_t multiplier, shift; /* a positive shift goes right: TensorFlow Lite's has the other sign */
    tw_tensor multipliers, shifts, scales;
    tw_tensor row_scales; /* optional, for bytes into floats; f32, ... x M, in place of a.scale */
} tw_matmul_desc;

/* The output stage by itself: out = clamp(scaled(a) + out.zero_point, min, max), from s32 to u8, s8 or s16.
 *
 * TW_ROUND_DOUBLE (the default), DOUBLE_UP and SINGLE take a multiplier from 0 to 2^31 - 1 and a shift from -30 to
 * 31, positive to the right. If both are 0 they come from a.scale / out.scale, as by tw_multiplier_for. TW_ROUND_SHIFT
 * takes a shift alone, from 0 to below the bits of the sum. TW_ROUND_FP32 takes the tensors' scales.
 *
 * For a value per column, describe per-channel parameters instead: dense vectors of N. Their values are
 * checked by each call that is given them. */
typedef struct tw_requantize_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
    double min, max; /* with TW_MIN and TW_MAX: integers within out's type */
    uint32_t rounding;
    int32_t multiplier, shift;     /* a positive shift goes right: TensorFlow Lite's has the other sign */
    tw_tensor multipliers, shifts; /* optional; s32 */
    tw_tensor scales;              /* optional; f32, in place of a.scale */
} tw_requantize_desc;

/* configure: plans */
/* The multiplier and shift nearest to a real scale from 0 to below 2^30: scale = multiplier * 2^(-31 - shift). A scale
 * below 2^-32 is that of a dead channel, and gets the multiplier 0 and the shift 31. */
TW_API tw_status tw_multiplier_for(double scale, int32_t *multiplier, int32_t *shift, tw_error *error);
/* configure: end */

/* The next three are layout ops, for elements of any type. a is R x C over its last two dimensions, and those before
 * them are batches, the same in out. The tensors' quantisation is ignored. out must not overlap a. */

/* out[c][r] = a[r][c]. For any other permutation, permute a's shape and strides. */
typedef struct tw_transpose_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a;
    tw_tensor out; /* ... x C x R */
} tw_transpose_desc;

/* out[i][H * c + k] = a[H * i + k][c], or zero bits past a's last row. */
typedef struct tw_interleave_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a;
    tw_tensor out; /* ... x ceil(R / H) x (H * C) */
    size_t rows;   /* H; 0 stands for 4 */
} tw_interleave_desc;

/* out[j][W * r + k] = a[r][W * j + k], or zero bits past a's last column. */
typedef struct tw_transpose1xw_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a;
    tw_tensor out; /* ... x ceil(C / W) x (R * W) */
    size_t w;      /* 0 stands for the elements in 16 bytes */
} tw_transpose1xw_desc;

/* The next six work element by element. The inputs of the first four broadcast as in NumPy. An input may be out itself
 * if it has the same shape, strides and element size; apart from that, out must not overlap one. */

/* out += beta * c, with the product and the sum each rounded or saturated. Both tensors are f16, f32 or f64, or else s8
 * or s16 with the same frac_bits. With beta = 0, c is not read. */
typedef struct tw_add_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor c;
    tw_tensor out;
    double beta; /* with TW_BETA; otherwise 1 */
} tw_add_desc;

/* Integers: out = a * b, scaled down as `rounding` says and then saturated or, with TW_WRAP, wrapped. The types are
 * u8 * u8 to u8 or s16; s16 * s16 or u8, in either order, to s16; all s8; or all s32.
 * Floats, all f16 or all f32: out = (a * b) * scale, with the scale and each product rounded to the type. */
typedef struct tw_mul_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, b, out;
    uint32_t rounding; /* integers: TW_ROUND_TRUNC (the default), FLOOR, SHIFT or DIV255 */
    int32_t shift;     /* integers: from 0 to below twice the bits of the wider input; 0 with DIV255 */
    double scale;      /* floats, with TW_SCALE */
} tw_mul_desc;

/* out = a * b * scale on the real numbers that quantised tensors stand for, saturated. They are all u8, all s8, or all
 * s16 with zero points of 0. */
typedef struct tw_qmul_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, b, out;
    uint32_t rounding; /* TW_ROUND_FP32 (the default), STEPWISE or DOUBLE */
    double scale;      /* with TW_SCALE */
    double min, max;   /* with TW_MIN and TW_MAX: integers within out's type */
} tw_qmul_desc;

/* out = clamp(a + b), or a - b with TW_SUBTRACT. The tensors are all f32, or else all u8 or all s8, each with its own
 * scale and zero point. */
typedef struct tw_qadd_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, b, out;
    double min, max; /* with TW_MIN and TW_MAX; for bytes, integers within the type */
} tw_qadd_desc;

/* out = the real number that a stands for, saturated. Each tensor is f16, bf16 or f32, or else u8, s8 or s16 with a
 * scale and a zero point. They have one shape. A NaN quantises to the zero point.
 *
 * With row_scales, it quantises each row of floats with the scale that takes the row's largest magnitude to 127, and
 * writes that scale. out is then s8, or u8 with a zero point of 128, and has no scale. The rows must be dense
 * and not empty. Ties go to even. */
typedef struct tw_convert_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
    uint32_t rounding;    /* from a float to an integer: TW_ROUND_AWAY (the default) or EVEN */
    tw_tensor row_scales; /* optional; f32, with a's shape but for its last dimension */
} tw_convert_desc;

/* out = table[(uint8_t)a], for tensors of one shape that are both u8 or both s8. Their quantisation is ignored. */
typedef struct tw_lookup_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
    uint8_t table[256];
} tw_lookup_desc;

/* The next two slide a window over NHWC images, whose channels are dense. Each pair of sizes is for the height and then
 * the width. A stride and a dilation have no default, and are at least 1. Along each axis the window spans
 * (taps - 1) * dilation + 1 inputs, and out has (padded input - span) / stride + 1, rounded down. */

/* A convolution: matmul's sum over the taps of each window and the channels of a group, and then matmul's epilogue.
 * Padding stands for a real 0. a and b are both f32, or else each u8 or s8. */
typedef struct tw_conv2d_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a;    /* images x height x width x channels */
    tw_tensor b;    /* outputs x height x width x the channels of a group; the last three must merge into one */
    tw_tensor c;    /* optional; out's shape */
    tw_tensor bias; /* optional; a value for each output channel */
    tw_tensor out;  /* images x height x width x outputs */
    size_t stride[2], dilation[2];
    size_t padding[4]; /* top, bottom, left and right; 0 with TW_SAME */
    size_t groups;     /* it divides a's channels and out's; 0 stands for 1, or for all with TW_DEPTHWISE */
    double alpha, beta;
    double min, max;
    uint32_t rounding; /* from here on, the output stage, as in tw_matmul_desc */
    int32_t multiplier, shift;
    tw_tensor multipliers, shifts, scales;
} tw_conv2d_desc;

/* The maximum of each window, or with TW_AVERAGE its average; then clamped. Padding is left out of both, and each
 * window must reach the image. The tensors are both f32, or else both u8 or both s8 with the same scale and zero point.
 * The average of bytes rounds to nearest, with ties away from zero. */
typedef struct tw_pool2d_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
    size_t window[2], stride[2], dilation[2];
    size_t padding[4]; /* top, bottom, left and right; 0 with TW_SAME */
    double min, max;   /* with TW_MIN and TW_MAX */
} tw_pool2d_desc;

/* The mean of a over each axis along which out has a size of 1. They have one rank, and are both f32, both u8 or both
 * s8. Bytes have scales and zero points. */
typedef struct tw_reduce_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
} tw_reduce_desc;

/* out = exp(beta * a) / the sum of those along the last dimension, which must be dense. The tensors are both f32, both
 * u8 or both s8. For bytes, a has a scale, and out has the scale 1/256 and the type's lowest value as its zero point. a
 * may be out itself. */
typedef struct tw_softmax_desc {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
    tw_tensor a, out;
    double beta; /* with TW_BETA; otherwise 1 */
} tw_softmax_desc;

/* configure: plans */
/* After a failure the plan is one that every other function refuses. */
TW_API tw_status tw_matmul_init(tw_plan *plan, const tw_matmul_desc *desc, tw_error *error);
TW_API tw_status tw_requantize_init(tw_plan *plan, const tw_requantize_desc *desc, tw_error *error);
TW_API tw_status tw_transpose_init(tw_plan *plan, const tw_transpose_desc *desc, tw_error *error);
TW_API tw_status tw_interleave_init(tw_plan *plan, const tw_interleave_desc *desc, tw_error *error);
TW_API tw_status tw_transpose1xw_init(tw_plan *plan, const tw_transpose1xw_desc *desc, tw_error *error);
TW_API tw_status tw_add_init(tw_plan *plan, const tw_add_desc *desc, tw_error *error);
TW_API tw_status tw_mul_init(tw_plan *plan, const tw_mul_desc *desc, tw_error *error);
TW_API tw_status tw_qmul_init(tw_plan *plan, const tw_qmul_desc *desc, tw_error *error);
TW_API tw_status tw_qadd_init(tw_plan *plan, const tw_qadd_desc *desc, tw_error *error);
TW_API tw_status tw_convert_init(tw_plan *plan, const tw_convert_desc *desc, tw_error *error);
TW_API tw_status tw_lookup_init(tw_plan *plan, const tw_lookup_desc *desc, tw_error *error);
TW_API tw_status tw_conv2d_init(tw_plan *plan, const tw_conv2d_desc *desc, tw_error *error);
TW_API tw_status tw_pool2d_init(tw_plan *plan, const tw_pool2d_desc *desc, tw_error *error);
TW_API tw_status tw_reduce_init(tw_plan *plan, const tw_reduce_desc *desc, tw_error *error);
TW_API tw_status tw_softmax_init(tw_plan *plan, const tw_softmax_desc *desc, tw_error *error);

/* Bytes of scratch memory, of any alignment, for running the plan in this many slices: 1 for tw_run. It is at most
 * 4 MiB a slice. Where it is 0 the workspace may be NULL. */
TW_API size_t tw_workspace_size(const tw_plan *plan, size_t slices);

TW_API tw_status tw_run(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                        tw_error *error);

/* Computes part `slice` of `slices`. Call it for each part, in any order and from any threads, with the same
 * operands and the same workspace of tw_workspace_size(plan, slices) bytes. The parts write disjoint areas of out,
 * and the result has the same bits for any number of them. */
TW_API tw_status tw_run_slice(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                              size_t slice, size_t slices, tw_error *error);

#ifdef TW_OPENMP
/* Runs all the slices in one OpenMP parallel loop. */
TW_API tw_status tw_run_parallel(const tw_plan *plan, const tw_operands *operands, void *workspace,
                                 size_t workspace_size, size_t slices, tw_error *error);
#endif

/* Bytes that tw_pack_weights needs, of any alignment; 0 for a plan without TW_PACKED_B. */
TW_API size_t tw_packed_size(const tw_plan *plan);

/* Copies weights->b, and weights->bias if the descriptor has one, into the kernel's own layout. If weights has the
 * descriptor's per-channel parameters, they are checked and copied too. The result serves every plan with the same
 * kernel, b and bias, whatever its M; for bytes into integers, a must have the same type and zero point too. It may be
 * copied to an address that is the same modulo 8 (modulo 64 to keep its speed), but it is not a file format: another
 * build may refuse it. */
TW_API tw_status tw_pack_weights(const tw_plan *plan, const tw_operands *weights, void *packed, size_t packed_size,
                                 tw_error *error);

/* The chosen kernel, such as "tw_matmul_f32_6x16_avx2", in static storage; "" for a plan whose init failed. */
TW_API const char *tw_kernel_name(const tw_plan *plan);
/* configure: end */

typedef struct tw_cycles {
    uint64_t ideal;     /* the useful work, at the core's peak */
    uint64_t arch;      /* the loops as generated, with their padding, start-up and tear-down */
    uint64_t est;       /* and the overheads around them, and memory with warm caches; a C7x has all data on the chip */
    uint64_t megahertz; /* the clock that the core's table assumes */
    uint64_t reserved[4];
} tw_cycles;

/* configure: plans */
/* What one tw_run of the plan's descriptor would take on a core, such as "cortex-a55", "skylake-sp" or "c7100"; the
 * error for an unknown one lists them. Any build estimates for any core, by planning again with that core's kernels. */
TW_API tw_status tw_estimate(const tw_plan *plan, const char *core, tw_cycles *cycles, tw_error *error);
/* configure: end */

/* The TW_ISA_ bits that are in this build and that this CPU and operating system can run. */
TW_API uint32_t tw_available_isas(void);

/* The library's TW_VERSION, which for a shared one may be later than this header's. */
TW_API const char *tw_version(void);

/* configure: spec */

/* configure: models */

#ifdef __cplusplus
}
#endif

#endif
