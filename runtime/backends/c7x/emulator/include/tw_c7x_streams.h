/* The two streaming engines and the four address generators. A template's fields are wider here than on a chip, so
 * that opening it can refuse a value that the chip would cut short. */
#ifndef TW_C7X_STREAMS_H
#define TW_C7X_STREAMS_H

#define TW_C7X_STREAM_NAMES(unit)                                                                    \
    enum {                                                                                           \
        unit##_DIMFMT_1D,                                                                            \
        unit##_DIMFMT_2D,                                                                            \
        unit##_DIMFMT_3D,                                                                            \
        unit##_DIMFMT_4D,                                                                            \
        unit##_DIMFMT_5D,                                                                            \
        unit##_DIMFMT_6D                                                                             \
    };                                                                                               \
    enum {                                                                                           \
        unit##_DECDIM_DIM0,                                                                          \
        unit##_DECDIM_DIM1,                                                                          \
        unit##_DECDIM_DIM2,                                                                          \
        unit##_DECDIM_DIM3,                                                                          \
        unit##_DECDIM_DIM4,                                                                          \
        unit##_DECDIM_DIM5                                                                           \
    };                                                                                               \
    enum { unit##_DECDIMSD_DIM0, unit##_DECDIMSD_DIM1, unit##_DECDIMSD_DIM2, unit##_DECDIMSD_DIM3 }; \
    enum {                                                                                           \
        unit##_VECLEN_1ELEM,                                                                         \
        unit##_VECLEN_2ELEMS,                                                                        \
        unit##_VECLEN_4ELEMS,                                                                        \
        unit##_VECLEN_8ELEMS,                                                                        \
        unit##_VECLEN_16ELEMS,                                                                       \
        unit##_VECLEN_32ELEMS,                                                                       \
        unit##_VECLEN_64ELEMS                                                                        \
    };
TW_C7X_STREAM_NAMES(__SE)
TW_C7X_STREAM_NAMES(__SA)
enum { __SE_ELETYPE_8BIT, __SE_ELETYPE_16BIT, __SE_ELETYPE_32BIT, __SE_ELETYPE_64BIT };
enum { __SE_TRANSPOSE_OFF, __SE_TRANSPOSE_8BIT, __SE_TRANSPOSE_16BIT, __SE_TRANSPOSE_32BIT, __SE_TRANSPOSE_64BIT };

#define TW_C7X_LOOP_FIELDS                            \
    int64_t ICNT0, ICNT1, ICNT2, ICNT3, ICNT4, ICNT5; \
    int64_t DIM1, DIM2, DIM3, DIM4, DIM5;             \
    int64_t DIMFMT, VECLEN;                           \
    int64_t DECDIM1, DECDIM1SD, DECDIM1_WIDTH, DECDIM2, DECDIM2SD, DECDIM2_WIDTH;

typedef struct __SE_TEMPLATE_v1 {
    TW_C7X_LOOP_FIELDS
    int64_t ELETYPE, TRANSPOSE;
    int64_t PROMOTE, ELEDUP, GRPDUP, DECIM, FILLVAL, LEZR, DIR; /* not emulated, and so 0 */
} __SE_TEMPLATE_v1;

typedef struct __SA_TEMPLATE_v1 {
    TW_C7X_LOOP_FIELDS
} __SA_TEMPLATE_v1;

static inline __SE_TEMPLATE_v1 __gen_SE_TEMPLATE_v1(void)
{
    return (__SE_TEMPLATE_v1){.VECLEN = __builtin_ctz(__C7X_VEC_SIZE_BYTES__)};
}

static inline __SA_TEMPLATE_v1 __gen_SA_TEMPLATE_v1(void)
{
    return (__SA_TEMPLATE_v1){.VECLEN = __builtin_ctz(__C7X_VEC_SIZE_BYTES__)};
}

void tw_c7x_open_engine(unsigned engine, const void *first, const __SE_TEMPLATE_v1 *given);
void tw_c7x_read_engine(unsigned engine, bool advances, void *x);
void tw_c7x_close_engine(unsigned engine);

void tw_c7x_open_generator(unsigned generator, const __SA_TEMPLATE_v1 *given);
void *tw_c7x_advance(unsigned generator, const void *base, size_t element);
__vpred tw_c7x_valid_lanes(unsigned generator, size_t element);
void tw_c7x_close_generator(unsigned generator);

static inline __mma_vec tw_c7x_next(unsigned engine, bool advances)
{
    __mma_vec x;
    tw_c7x_read_engine(engine, advances, &x);
    return x;
}

/* The types are pasted, as TI's are, so a typedef does not compile. */
#define __SE0_OPEN(first, loops) tw_c7x_open_engine(0, first, &(loops))
#define __SE1_OPEN(first, loops) tw_c7x_open_engine(1, first, &(loops))
#define __SE0(type) __as_##type(tw_c7x_next(0, false))
#define __SE1(type) __as_##type(tw_c7x_next(1, false))
#define __SE0ADV(type) __as_##type(tw_c7x_next(0, true))
#define __SE1ADV(type) __as_##type(tw_c7x_next(1, true))
#define __SE0_CLOSE() tw_c7x_close_engine(0)
#define __SE1_CLOSE() tw_c7x_close_engine(1)

#define __SA0_OPEN(loops) tw_c7x_open_generator(0, &(loops))
#define __SA1_OPEN(loops) tw_c7x_open_generator(1, &(loops))
#define __SA2_OPEN(loops) tw_c7x_open_generator(2, &(loops))
#define __SA3_OPEN(loops) tw_c7x_open_generator(3, &(loops))
#define __SA0ADV(type, base) ((type *)tw_c7x_advance(0, base, sizeof(tw_c7x_lane_of_##type)))
#define __SA1ADV(type, base) ((type *)tw_c7x_advance(1, base, sizeof(tw_c7x_lane_of_##type)))
#define __SA2ADV(type, base) ((type *)tw_c7x_advance(2, base, sizeof(tw_c7x_lane_of_##type)))
#define __SA3ADV(type, base) ((type *)tw_c7x_advance(3, base, sizeof(tw_c7x_lane_of_##type)))
#define __SA0_VPRED(type) tw_c7x_valid_lanes(0, sizeof(tw_c7x_lane_of_##type))
#define __SA1_VPRED(type) tw_c7x_valid_lanes(1, sizeof(tw_c7x_lane_of_##type))
#define __SA2_VPRED(type) tw_c7x_valid_lanes(2, sizeof(tw_c7x_lane_of_##type))
#define __SA3_VPRED(type) tw_c7x_valid_lanes(3, sizeof(tw_c7x_lane_of_##type))
#define __SA0_CLOSE() tw_c7x_close_generator(0)
#define __SA1_CLOSE() tw_c7x_close_generator(1)
#define __SA2_CLOSE() tw_c7x_close_generator(2)
#define __SA3_CLOSE() tw_c7x_close_generator(3)

#endif
