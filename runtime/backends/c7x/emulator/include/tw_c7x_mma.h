/* The matrix multiply accelerator. The configuration's fields are wider here than on a chip, so that opening it can
 * refuse a value that the chip would cut short. */
#ifndef TW_C7X_MMA_H
#define TW_C7X_MMA_H

/* The bits of a type's code: 0, 1 and 3 for the three widths, and one for the sign. */
#define TW_C7X_TYPE_NAMES(field, sign, small, middle, large) \
    enum {                                                   \
        field##_UINT##small = 0,                             \
        field##_UINT##middle = 1,                            \
        field##_UINT##large = 3,                             \
        field##_INT##small = (sign),                         \
        field##_INT##middle = (sign) + 1,                    \
        field##_INT##large = (sign) + 3                      \
    };
TW_C7X_TYPE_NAMES(__MMA_A_CONFIG_ATYPE, 4, 8, 16, 32)
TW_C7X_TYPE_NAMES(__MMA_C_CONFIG_BTYPE, 4, 8, 16, 32)
TW_C7X_TYPE_NAMES(__MMA_C_CONFIG_HWLDTYPE, 8, 8, 16, 32)
TW_C7X_TYPE_NAMES(__MMA_X_CONFIG_CTYPE, 4, 32, 64, 128)
TW_C7X_TYPE_NAMES(__MMA_X_CONFIG_XTYPE, 8, 8, 16, 32)

enum { __MMA_A_CONFIG_NOLUT, __MMA_NORMAL = 0 };
enum { __MMA_B_CONFIG_SIZE8, __MMA_B_CONFIG_SIZE16, __MMA_B_CONFIG_SIZE32 = 3 };
enum { __MMA_B_CONFIG_ROW, __MMA_B_CONFIG_COL };
enum { __MMA_C_CONFIG_ATYPE_UA, __MMA_C_CONFIG_ATYPE_SA };
enum { __MMA_C_CONFIG_MUL, __MMA_C_CONFIG_MULNEGATE, __MMA_C_CONFIG_MULMINUS, __MMA_C_CONFIG_MULPLUS };
enum { __MMA_C_CONFIG_OPSTART_OPERATION0, __MMA_C_CONFIG_OPSTART_OPERATION1 };
enum {
    __MMA_C_CONFIG_HWLDDST_X4_0,
    __MMA_C_CONFIG_HWLDDST_X4_1,
    __MMA_C_CONFIG_HWLDDST_X4_2,
    __MMA_C_CONFIG_HWLDDST_X4_3
};

/* X(name, bits). A field of no bits is one that is not emulated. */
/* clang-format off */
#define TW_C7X_MMA_FIELDS(X) \
    X(A_ATYPE, 3) X(A_ALUTEN, 0) \
    X(B_BTYPE, 2) X(B_ORDER, 1) X(B_BSWPER, 32) X(B_BRSTPER, 8) X(B_BSTART, 1) X(B_BOFFSET, 8) \
    X(C_ATYPE, 1) X(C_BTYPE, 3) X(C_BSWPER, 32) X(C_BSTART, 1) \
    X(C_OPERATION0, 2) X(C_OPERATION1, 2) X(C_OP0PER, 32) X(C_OP1PER, 32) X(C_OPSTART, 1) \
    X(C_CRSWPER, 32) X(C_CRRSTPER, 8) X(C_CRSTART, 1) X(C_CROFFSET, 6) \
    X(C_CWSWPER, 32) X(C_CWRSTPER, 8) X(C_CWSTART, 1) X(C_CWOFFSET, 6) \
    X(C_CLSWPER, 8) X(C_CLRSTPER, 8) X(C_CLSTART, 1) X(C_CLOFFSET, 6) X(C_HWLDTYPE, 4) X(C_HWLDDST, 3) \
    X(X_CTYPE, 3) X(X_XTYPE, 4) X(X_SHIFT, 7) X(X_RE, 1) X(X_SAT, 1) X(X_ReLU, 1) X(X_PSAT, 1) \
    X(X_CSWPER, 32) X(X_CRRSTPER, 8) X(X_CSTART, 1) X(X_COFFSET, 8) \
    X(PARITYCTRL, 0)
/* clang-format on */

typedef struct __HWA_CONFIG_REG_v1 {
#define TW_C7X_FIELD(name, bits) uint64_t name;
    TW_C7X_MMA_FIELDS(TW_C7X_FIELD)
} __HWA_CONFIG_REG_v1;

/* Offsets by lane are not emulated, so it has no fields to set. */
typedef struct __HWA_OFFSET_REG {
    char zero;
} __HWA_OFFSET_REG;

static inline __HWA_CONFIG_REG_v1 __gen_HWA_CONFIG_REG_v1(void)
{
    return (__HWA_CONFIG_REG_v1){0};
}

static inline __HWA_OFFSET_REG __gen_HWA_OFFSET_REG(void)
{
    return (__HWA_OFFSET_REG){0};
}

/* A selector must be its own name, and is a struct so that a number or a variable does not compile. */
typedef struct tw_c7x_selector {
    char zero;
} tw_c7x_selector;
#define __MMA_OPEN_FSM_RESET ((tw_c7x_selector){0})
#define __MMA_A_LDA ((tw_c7x_selector){0})
#define __MMA_XFER_SRC_C ((tw_c7x_selector){0})

void __HWAOPEN(__HWA_CONFIG_REG_v1 config, __HWA_OFFSET_REG offsets, tw_c7x_selector reset);
void __HWAOP(tw_c7x_selector source);
void __HWAXFER(tw_c7x_selector source);
void __HWAOPXFER(tw_c7x_selector source);
void __HWAADV(void);
void __HWACLOSE(int32_t zero);

/* Vectors go by address, because how they are passed depends on the host's flags. Any may be NULL. */
void tw_c7x_load_mma(const __mma_vec *a, const __mma_vec *b, const __mma_vec *c);
void tw_c7x_receive(__mma_vec *x);

#define __HWALDA(a) tw_c7x_load_mma((const __mma_vec[]){a}, NULL, NULL)
#define __HWALDB(b) tw_c7x_load_mma(NULL, (const __mma_vec[]){b}, NULL)
#define __HWALDC(c) tw_c7x_load_mma(NULL, NULL, (const __mma_vec[]){c})
#define __HWALDAB(a, b) tw_c7x_load_mma((const __mma_vec[]){a}, (const __mma_vec[]){b}, NULL)
#define __HWALDBC(b, c) tw_c7x_load_mma(NULL, (const __mma_vec[]){b}, (const __mma_vec[]){c})
#define __HWAFENCE_OPXFER() ((void)0)
#define __HWASWAP(zero) ((void)(zero))

static inline __mma_vec __HWARCV(int32_t zero)
{
    __mma_vec x;
    (void)zero;
    tw_c7x_receive(&x);
    return x;
}

#endif
