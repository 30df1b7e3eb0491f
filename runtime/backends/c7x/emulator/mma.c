/* The matrix multiply accelerator. No instruction carries an address: each state machine counts its own events, and
 * its periods say which bank and which row an event is for. */
#include "machine.h"

__extension__ typedef __int128 tw_c7x_sum;
__extension__ typedef unsigned __int128 tw_c7x_bits;

enum { TW_C7X_QUEUE = 24 };

/* The slots of one step. */
enum { TW_C7X_LOADS = 1, TW_C7X_COMPUTES = 2, TW_C7X_RECEIVES = 4, TW_C7X_OPENS = 8 };

static _Thread_local struct {
    bool is_open, has_a, has_waiting_transfer;
    unsigned issued; /* in this step */
    __HWA_CONFIG_REG_v1 config;
    size_t element, side; /* bytes, and rows of a tile */
    uint64_t b_loads, c_loads, operations, transfers, receipts;

    int64_t a[TW_C7X_BYTES], b[2][TW_C7X_BYTES][TW_C7X_BYTES];
    tw_c7x_bits c[2][TW_C7X_BYTES][TW_C7X_BYTES]; /* only the low 4 * element bytes count */
    bool b_is_loaded[2], c_is_written[2][TW_C7X_BYTES];
    unsigned char queue[TW_C7X_QUEUE][TW_C7X_BYTES];
} mma;

TW_PRIVATE void tw_c7x_reset_mma(void)
{
    mma.is_open = false;
}

/* Bytes, from the low bits of any type's code. */
static size_t width_of(uint64_t code)
{
    return (code & 3) + 1;
}

static void check_mma_fields(const __HWA_CONFIG_REG_v1 *x)
{
#define TW_C7X_CHECK_FIELD(name, bits)                                         \
    TW_C7X_REQUIRE(x->name >> (bits) == 0, #name " (%" PRIu64 ") %s", x->name, \
                   (bits) == 0 ? "is not emulated" : "is too wide for its " #bits " bits");
    TW_C7X_MMA_FIELDS(TW_C7X_CHECK_FIELD)

    const size_t element = width_of(x->A_ATYPE);
    TW_C7X_REQUIRE(element != 3 && width_of(x->B_BTYPE) == element && width_of(x->C_BTYPE) == element &&
                       width_of(x->X_CTYPE) == element,
                   "A_ATYPE, B_BTYPE, C_BTYPE and X_CTYPE are not all for one width");
    TW_C7X_REQUIRE(x->C_ATYPE == x->A_ATYPE >> 2, "C_ATYPE does not agree with the sign of A_ATYPE");
    TW_C7X_REQUIRE(x->X_SAT + x->X_ReLU + x->X_PSAT <= 1, "more than one of X_SAT, X_ReLU and X_PSAT is set");
    TW_C7X_REQUIRE(x->X_PSAT == 0, "X_PSAT is not emulated");
    TW_C7X_REQUIRE(x->X_SHIFT < 32 * element, "X_SHIFT (%" PRIu64 ") is wider than the accumulator", x->X_SHIFT);
#ifdef __C7X_MMA_1__
    TW_C7X_REQUIRE(x->X_CSTART == 0, "X_CSTART must be 0 on the first MMA");
#endif
}

static void issue(const char *name, unsigned slot)
{
    TW_C7X_REQUIRE(mma.is_open, "%s is used, and the MMA is not open", name);
    TW_C7X_REQUIRE((mma.issued & (slot | TW_C7X_OPENS)) == 0, "%s needs a step of its own: a __HWAADV is missing",
                   name);
    mma.issued |= slot;
    if (slot != TW_C7X_COMPUTES) /* vectors reach and leave the unit through an ALU */
        tw_c7x_issue(TW_C7X_ALU);
}

void __HWAOPEN(__HWA_CONFIG_REG_v1 config, __HWA_OFFSET_REG offsets, tw_c7x_selector reset)
{
    (void)offsets;
    (void)reset;
    check_mma_fields(&config);
    mma.config = config;
    mma.element = width_of(config.A_ATYPE);
    mma.side = TW_C7X_BYTES / mma.element;
    mma.is_open = true;
    mma.has_a = mma.has_waiting_transfer = mma.b_is_loaded[0] = mma.b_is_loaded[1] = false;
    mma.issued = TW_C7X_OPENS;
    mma.b_loads = mma.c_loads = mma.operations = mma.transfers = mma.receipts = 0;
    memset(mma.c_is_written, 0, sizeof mma.c_is_written);
    tw_c7x_issued.mma_opens++;
}

void __HWAADV(void)
{
    if ((mma.issued & ~(unsigned)TW_C7X_OPENS) != 0)
        tw_c7x_issue(TW_C7X_MMA);
    mma.issued = 0;
}

void __HWACLOSE(int32_t zero)
{
    (void)zero;
    TW_C7X_REQUIRE(mma.is_open, "__HWACLOSE is used, and the MMA is not open");
    TW_C7X_REQUIRE(mma.receipts == mma.transfers, "the MMA is closed with results in its queue");
    __HWAADV();
    mma.is_open = false;
}

static uint64_t period(const char *name, uint64_t value)
{
    TW_C7X_REQUIRE(value != 0, "%s is 0, which has no known meaning", name);
    return value;
}

static size_t row_within(const char *name, uint64_t row, size_t rows)
{
    TW_C7X_REQUIRE(row < rows, "%s and its offset reach row %" PRIu64 " of a bank of %zu", name, row, rows);
    return (size_t)row;
}

#define TW_C7X_BANK(event, start, every) ((mma.config.start ^ (event) / period(#every, mma.config.every)) & 1)
#define TW_C7X_ROW(event, offset, every, rows) \
    row_within(#every, mma.config.offset + (event) % period(#every, mma.config.every), rows)

static int64_t lane_of(const __mma_vec *vector, size_t lane, bool is_signed)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)vector + lane * mma.element, mma.element);
    const uint64_t sign = is_signed ? UINT64_C(1) << (8 * mma.element - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static void load_b(const __mma_vec *vector)
{
    const size_t bank = TW_C7X_BANK(mma.b_loads, B_BSTART, B_BSWPER);
    const size_t line = TW_C7X_ROW(mma.b_loads, B_BOFFSET, B_BRSTPER, mma.side);
    for (size_t lane = 0; lane < mma.side; lane++)
        *(mma.config.B_ORDER == __MMA_B_CONFIG_ROW ? &mma.b[bank][line][lane] : &mma.b[bank][lane][line]) =
            lane_of(vector, lane, mma.config.C_BTYPE & 4);
    mma.b_is_loaded[bank] = ++mma.b_loads % mma.config.B_BSWPER == 0;
}

static void load_c(const __mma_vec *vector)
{
    const uint64_t type = mma.config.C_HWLDTYPE, place = mma.config.C_HWLDDST;
    TW_C7X_REQUIRE(width_of(type) == mma.element && place <= __MMA_C_CONFIG_HWLDDST_X4_3,
                   "__HWALDC is emulated only for data as wide as A, and widened fourfold");
    TW_C7X_REQUIRE((type & 8) != 0 || place == __MMA_C_CONFIG_HWLDDST_X4_1, "unsigned data has only C_HWLDDST X4_1");
    const size_t bank = TW_C7X_BANK(mma.c_loads, C_CLSTART, C_CLSWPER);
    const size_t row = TW_C7X_ROW(mma.c_loads, C_CLOFFSET, C_CLRSTPER, TW_C7X_BYTES);
    for (size_t lane = 0; lane < mma.side; lane++)
        mma.c[bank][row][lane] = (tw_c7x_bits)lane_of(vector, lane, type & 8) << 8 * mma.element * place;
    mma.c_is_written[bank][row] = true;
    mma.c_loads++;
}

void tw_c7x_load_mma(const __mma_vec *a, const __mma_vec *b, const __mma_vec *c)
{
    issue("a load", TW_C7X_LOADS);
    for (size_t lane = 0; lane < mma.side && a != NULL; lane++)
        mma.a[lane] = lane_of(a, lane, mma.config.C_ATYPE);
    mma.has_a |= a != NULL;
    if (b != NULL)
        load_b(b);
    if (c != NULL)
        load_c(c);
}

static void multiply_row(size_t bank, tw_c7x_bits products[])
{
    int64_t narrow[TW_C7X_BYTES] = {0}; /* quicker, and enough below 32 bits */
    memset(products, 0, mma.side * sizeof *products);
    for (size_t p = 0; p < mma.side; p++) {
        for (size_t j = 0; j < mma.side && mma.a[p] != 0 && mma.element < 4; j++)
            narrow[j] += mma.a[p] * mma.b[bank][p][j];
        for (size_t j = 0; j < mma.side && mma.element == 4; j++)
            products[j] += (tw_c7x_bits)((tw_c7x_sum)mma.a[p] * mma.b[bank][p][j]);
    }
    for (size_t j = 0; j < mma.side; j++)
        products[j] += (tw_c7x_bits)narrow[j];
}

static void operate(void)
{
    const __HWA_CONFIG_REG_v1 *x = &mma.config;
    const uint64_t event = mma.operations++, cycle = period("C_OP0PER", x->C_OP0PER) + x->C_OP1PER;
    const bool is_first = (event + (x->C_OPSTART != 0 ? x->C_OP0PER : 0)) % cycle < x->C_OP0PER;
    const uint64_t operation = is_first ? x->C_OPERATION0 : x->C_OPERATION1;
    const size_t b_bank = TW_C7X_BANK(event, C_BSTART, C_BSWPER);
    TW_C7X_REQUIRE(mma.has_a, "an operation comes before any row of A is loaded");
    TW_C7X_REQUIRE(mma.b_is_loaded[b_bank], "an operation uses B's bank %zu, which is not wholly loaded", b_bank);

    tw_c7x_bits row[TW_C7X_BYTES];
    multiply_row(b_bank, row);
    for (size_t j = 0; j < mma.side && (operation == __MMA_C_CONFIG_MULNEGATE || operation == __MMA_C_CONFIG_MULMINUS);
         j++)
        row[j] = 0 - row[j];
    if (operation >= __MMA_C_CONFIG_MULMINUS) {
        const size_t bank = TW_C7X_BANK(event, C_CRSTART, C_CRSWPER);
        const size_t from = TW_C7X_ROW(event, C_CROFFSET, C_CRRSTPER, TW_C7X_BYTES);
        TW_C7X_REQUIRE(mma.c_is_written[bank][from], "an operation adds to row %zu of C, which was never written",
                       from);
        for (size_t j = 0; j < mma.side; j++)
            row[j] += mma.c[bank][from][j];
    }
    const size_t bank = TW_C7X_BANK(event, C_CWSTART, C_CWSWPER),
                 to = TW_C7X_ROW(event, C_CWOFFSET, C_CWRSTPER, TW_C7X_BYTES);
    memcpy(mma.c[bank][to], row, mma.side * sizeof *row);
    mma.c_is_written[bank][to] = true;
    tw_c7x_issued.mma_operations++;
}

/* Shift, round with ties up, and then saturate or rectify. With neither, the low bits are kept. */
static uint64_t converted(tw_c7x_bits bits, size_t out_bytes)
{
    const __HWA_CONFIG_REG_v1 *x = &mma.config;
    const unsigned spare = 128 - 32 * (unsigned)mma.element, shift = (unsigned)x->X_SHIFT;
    const tw_c7x_sum sum = x->X_CTYPE & 4 ? (tw_c7x_sum)(bits << spare) >> spare : (tw_c7x_sum)(bits << spare >> spare);
    const tw_c7x_sum value = (sum >> shift) + (x->X_RE && shift != 0 ? sum >> (shift - 1) & 1 : 0);
    const bool is_signed = (x->X_XTYPE & 8) != 0;
    const tw_c7x_sum max = (INT64_C(1) << (8 * out_bytes - is_signed)) - 1,
                     min = is_signed && !x->X_ReLU ? -max - 1 : 0;
    return (uint64_t)(!x->X_SAT && !x->X_ReLU ? value : value < min ? min : value > max ? max : value);
}

/* A row of accumulators that keep their width leaves in four transfers, which the periods count one by one. */
static void transfer(void)
{
    const __HWA_CONFIG_REG_v1 *x = &mma.config;
    const size_t out_bytes = width_of(x->X_XTYPE), parts = out_bytes / mma.element, lanes = TW_C7X_BYTES / out_bytes;
    TW_C7X_REQUIRE((x->X_XTYPE & 4) == 0 && (out_bytes == mma.element || parts == 4),
                   "X_XTYPE (%" PRIu64 ") is not known to go with X_CTYPE (%" PRIu64 ")", x->X_XTYPE, x->X_CTYPE);
    TW_C7X_REQUIRE(mma.transfers - mma.receipts < TW_C7X_QUEUE, "the queue of %d results overruns", TW_C7X_QUEUE);
    mma.has_waiting_transfer |= mma.transfers != mma.receipts;

    const size_t bank = TW_C7X_BANK(mma.transfers, X_CSTART, X_CSWPER);
    const uint64_t event = mma.transfers % period("X_CRRSTPER", x->X_CRRSTPER);
    const size_t row = row_within("X_CRRSTPER", x->X_COFFSET + event / parts, TW_C7X_BYTES);
    TW_C7X_REQUIRE(bank != TW_C7X_BANK(mma.operations, C_CWSTART, C_CWSWPER),
                   "a transfer reads C's bank %zu, which the write side has not left; let C_CWSWPER expire first",
                   bank);
    TW_C7X_REQUIRE(mma.c_is_written[bank][row], "a transfer reads row %zu of C, which was never written", row);
    unsigned char *result = mma.queue[mma.transfers++ % TW_C7X_QUEUE];
    for (size_t lane = 0; lane < lanes; lane++)
        memcpy(result + lane * out_bytes,
               &(uint64_t){converted(mma.c[bank][row][event % parts * lanes + lane], out_bytes)}, out_bytes);
}

void __HWAOP(tw_c7x_selector source)
{
    (void)source;
    issue("__HWAOP", TW_C7X_COMPUTES);
    operate();
}

void __HWAXFER(tw_c7x_selector source)
{
    (void)source;
    issue("__HWAXFER", TW_C7X_COMPUTES);
    transfer();
}

void __HWAOPXFER(tw_c7x_selector source)
{
    (void)source;
    issue("__HWAOPXFER", TW_C7X_COMPUTES);
    transfer();
    operate();
}

void tw_c7x_receive(__mma_vec *x)
{
    issue("__HWARCV", TW_C7X_RECEIVES);
    TW_C7X_REQUIRE(mma.receipts < mma.transfers, "__HWARCV finds the queue empty");
    TW_C7X_REQUIRE(!mma.has_waiting_transfer, "a transfer was not followed by its __HWARCV before the next transfer");
    memcpy(x, mma.queue[mma.receipts++ % TW_C7X_QUEUE], TW_C7X_BYTES);
}
