-- Matmul of f16 and of bytes on NVIDIA's tensor cores. They take both operands as lines that run along K, so both
-- types are one kernel over 32 bytes of K at a time. tensor_pack.lua packs an operand that lies otherwise.
local finish = require("templates.backends.opencl.epilogue")
local product = require("templates.backends.opencl.operands")
local text = require("gen.base.text")

local tensor = {}

---@class TensorTiling: Block
---@field warp Block the sums of 32 work-items
---@field depth integer bytes of each line in a slab
---@field slabs integer in local memory at once

---@type TensorTiling[] the largest first
tensor.TILINGS = {
  { rows = 128, cols = 256, warp = { rows = 64, cols = 64 }, depth = 128, slabs = 3 },
  { rows = 128, cols = 128, warp = { rows = 64, cols = 64 }, depth = 64, slabs = 3 },
  { rows = 64, cols = 64, warp = { rows = 32, cols = 32 }, depth = 128, slabs = 3 },
}

---How each type is spelt in PTX.
tensor.FORMS = {
  f16 = { form = "m16n8k16.row.col.f32.f16.f16.f32", register = "f" },
  s8 = { form = "m16n8k32.row.col.s32.s8.s8.s32", register = "r" },
}

local VERBS = [[
enum { ROWS = ${rows}, COLS = ${cols}, WARP_ROWS = ${warp_rows}, WARP_COLS = ${warp_cols}, IS_CENTRED = ${is_centred} };
enum { DEPTH = ${depth}, PIECES = DEPTH / 16, STEPS = DEPTH / 32, SLAB_BYTES = (ROWS + COLS) * DEPTH };

/* Where 16 bytes of a line lie in a stage. They change places so that eight lines are read from different banks. */
TW_VERB uint place(uint line, uint piece)
{
    return line * DEPTH + (piece ^ line * DEPTH / 128 % PIECES) * 16;
}

/* A fragment is 16 lines by 32 bytes, shared among 32 work-items. Of the product of two, work-item n holds the rows
 * n / 4 and 8 further, by the columns n % 4 * 2 and the next; `left` has those, and `right` those 8 further on. */
#ifdef TW_HAS_TENSOR_CORES
typedef uint4 fragment;

TW_VERB void start_copy(local char *to, const global char *from, int bytes)
{
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)to), "l"(from), "r"(bytes));
}
#define END_SLAB() __asm__ volatile("cp.async.commit_group;")
#define AWAIT_ALL_BUT(slabs) __asm__ volatile("cp.async.wait_group %0;" ::"n"(slabs) : "memory")

TW_VERB fragment load_fragment(const local char *lines, uint step, bool is_of_a)
{
    const uint n = get_local_id(0) % 32;
    const uint at = is_of_a ? place(n % 16, 2 * step + n / 16) : place(n % 8 + n / 16 * 8, 2 * step + n / 8 % 2);
    uint x0, x1, x2, x3;
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x0), "=r"(x1), "=r"(x2), "=r"(x3) : "r"((uint)(size_t)lines + at));
    return (fragment)(x0, x1, x2, x3);
}

TW_VERB void multiply_half(sum_type *sums, fragment a, uint2 b)
{
    __asm__ volatile("mma.sync.aligned.${form} "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+${register}"(sums[0]), "+${register}"(sums[1]), "+${register}"(sums[2]), "+${register}"(sums[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

TW_VERB void multiply(sum_type *left, sum_type *right, fragment a, fragment b)
{
    multiply_half(left, a, b.lo);
    multiply_half(right, a, b.hi);
}
#else
/* The same, slowly, so that the rest can be tested on any device. A work-item keeps the whole of the lines it needs. */
typedef struct fragment {
    element lines[4][32 / sizeof(element)];
} fragment;

void start_copy(local char *to, const global char *from, int bytes)
{
    for (int at = 0; at < 16; at++)
        to[at] = at < bytes ? from[at] : 0;
}
#define END_SLAB()
#define AWAIT_ALL_BUT(slabs)

__attribute__((noinline)) fragment load_fragment(const local char *lines, uint step, bool is_of_a, uint n)
{
    fragment x;
    for (uint own = 0; own < 4; own++)
        for (uint at = 0; at < 32; at++)
            ((char *)x.lines[own])[at] =
                lines[place((is_of_a ? n / 4 : n % 4 * 2 + own % 2) + own / 2 * 8, 2 * step + at / 16) + at % 16];
    return x;
}
#define load_fragment(lines, step, is_of_a) load_fragment(lines, step, is_of_a, get_local_id(0) % 32)

__attribute__((noinline)) void multiply(sum_type *left, sum_type *right, fragment a, fragment b)
{
    const side plain = {0};
    for (uint at = 0; at < 8; at++) {
        sum_type *sum = (at < 4 ? left : right) + at % 4;
        for (uint p = 0; p < 32 / sizeof(element); p++)
            *sum = accumulate(*sum, to_factor(&plain, a.lines[at & 2][p]),
                              to_factor(&plain, b.lines[at / 4 * 2 + at % 2][p]));
    }
}
#endif

/* A side that has been packed is read from its copy. Returns the sum of this work-item's line, if that is needed. */
TW_VERB uint take_lines(side *x, const global char *records, const tw_cl_packing *packing, long4 batch, long line,
                        bool is_copied, bool is_summed)
{
    records += tw_at(&packing->strides, batch, 0, 0);
    if (is_copied) {
        x->data = records;
        x->line_stride = packing->strides.row;
    }
    uint total = 0;
    for (uint run = 0; is_summed && line < x->lines && run < packing->shape.cols; run++)
        total += ((const global uint *)(records + line * packing->strides.row + packing->strides.col))[run];
    return total;
}

]]

local KERNEL = [[
__attribute__((reqd_work_group_size(${group}, 1, 1)))
${opening}
    enum { DOWN = WARP_ROWS / 16, ACROSS = WARP_COLS / 16, SLABS = ${slabs}, BAND = 16, PITCH = 40 };
    enum { LINES_AT_ONCE = ${group} / PIECES, A_COPIES = ROWS / LINES_AT_ONCE, COPIES = (ROWS + COLS) / LINES_AT_ONCE };
    local uint4 memory[SLABS * SLAB_BYTES / 16] __attribute__((aligned(128)));
    local char *slabs = (local char *)memory;

    /* Tiles go down an mc block of rows before they go across, so that those at work share their operands in L2. */
    const ulong tile_rows = tw_divide_up(product.shape.rows, ROWS), tile_cols = tw_divide_up(product.shape.cols, COLS);
    ulong matrix = get_group_id(0), band = tw_take(&matrix, tile_rows * tile_cols);
    ulong across = tw_take(&band, BAND * tile_cols);
    const long a_first = (band * BAND + tw_take(&across, min(tile_rows - band * BAND, (ulong)BAND))) * ROWS;
    const long b_first = across * COLS;
    const long4 batch = tw_batch_of(&product.shape, matrix);
    const uint item = get_local_id(0), warp = item / 32;
    const uint a_own = warp / (COLS / WARP_COLS) * WARP_ROWS, b_own = warp % (COLS / WARP_COLS) * WARP_COLS;
    const global char *records = tw_next_line(workspace + product.workspace_at);
    side a_side, b_side;
    see_a(&a_side, &product, a, batch);
    see_b(&b_side, &product, b, batch);
    const uint row_sum = take_lines(&a_side, records, &product.packed_a, batch, a_first + item % ROWS,
                                    product.copied & 1, IS_CENTRED && product.b_zero != 0);
    const uint column_sum = take_lines(&b_side, records, &product.packed_b, batch, b_first + item % COLS,
                                       product.copied & 2, IS_CENTRED && product.a_zero != 0);

    /* Lines beyond the last repeat it, for sums that are never stored. Bytes beyond K are unread, and zeros. */
    const global char *sources[COPIES];
#pragma unroll
    for (int at = 0; at < COPIES; at++) {
        const side *x = at < A_COPIES ? &a_side : &b_side;
        const long line = (at < A_COPIES ? a_first : b_first - ROWS) + at * LINES_AT_ONCE + item / PIECES;
        sources[at] = x->data + min(line, x->lines - 1) * x->line_stride + item % PIECES * 16;
    }
    const long bytes = product.k * sizeof(element);
    const uint own_place = place(item / PIECES, item % PIECES);
#define FETCH(slab, first_byte, first, end)                                                          \
    _Pragma("unroll") for (int at = first; at < end; at++)                                           \
        start_copy(slabs + (slab) + at * LINES_AT_ONCE * DEPTH + own_place, sources[at] + (first_byte), \
                   clamp(bytes - item % PIECES * 16 - (first_byte), 0L, 16L))
#define LOAD(set, slab, step)                                                                        \
    _Pragma("unroll") for (int at = 0; at < DOWN; at++)                                              \
        of_a[set][at] = load_fragment(slabs + (slab) + (a_own + 16 * at) * DEPTH, step, true);       \
    _Pragma("unroll") for (int at = 0; at < ACROSS; at++)                                            \
        of_b[set][at] = load_fragment(slabs + (slab) + (ROWS + b_own + 16 * at) * DEPTH, step, false)

#pragma unroll
    for (int slab = 0; slab < SLABS - 1; slab++) {
        FETCH(slab * SLAB_BYTES, slab * DEPTH, 0, COPIES);
        END_SLAB();
    }
    sum_type sums[DOWN][2 * ACROSS][4] = {0};
    fragment of_a[2][DOWN], of_b[2][ACROSS];
    AWAIT_ALL_BUT(SLABS - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    LOAD(0, 0, 0);

    /* Each k-step loads the next one's fragments, and refills a part of the stage that was used last. */
    uint current = 0, used = (SLABS - 1) * SLAB_BYTES;
#pragma unroll 1
    for (long done = 0; done < bytes; done += DEPTH) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            if (step == STEPS - 1) {
                END_SLAB();
                AWAIT_ALL_BUT(SLABS - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                used = current;
                current = current == (SLABS - 1) * SLAB_BYTES ? 0 : current + SLAB_BYTES;
            }
            LOAD(1 - step % 2, current, (step + 1) % STEPS);
#pragma unroll
            for (int r = 0; r < DOWN; r++) {
#pragma unroll
                for (int s = 0; s < ACROSS; s++)
                    multiply(sums[r][2 * s], sums[r][2 * s + 1], of_a[step % 2][r], of_b[step % 2][s]);
                if (step < STEPS - 1)
                    FETCH(used, done + (SLABS - 1) * DEPTH, (step * DOWN + r) * COPIES / (DOWN * (STEPS - 1)),
                          (step * DOWN + r + 1) * COPIES / (DOWN * (STEPS - 1)));
            }
        }
    }

    /* The sums pass through local memory, 32 columns at a time, to give each work-item a column. */
    AWAIT_ALL_BUT(0);
    local uint *terms = (local uint *)memory;
    local sum_type *staged = (local sum_type *)memory + ROWS + COLS + warp * WARP_ROWS * PITCH;
#pragma unroll 1
    for (int part = 0; part < ACROSS / 2; part++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (IS_CENTRED && item < ROWS)
            terms[item] = product.b_zero * ((uint)product.k * product.a_zero - row_sum);
        if (IS_CENTRED && item < COLS)
            terms[ROWS + item] = product.a_zero * -column_sum;
#pragma unroll
        for (int at = 0; at < DOWN * 2 * ACROSS * 4; at++) {
            const int r = at / (8 * ACROSS), s = at / 4 % (2 * ACROSS);
            if (s / 4 == part)
                staged[(16 * r + (at & 2) * 4 + item % 32 / 4) * PITCH + s % 4 * 8 + item % 4 * 2 + at % 2] =
                    sums[r][s][at % 4];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint column = b_own + 32 * part + item % 32;
        const long rows_left = (long)product.shape.rows - a_first - a_own;
        const int rows = b_first + column < product.shape.cols ? min(rows_left, (long)WARP_ROWS) : 0;
#pragma unroll 1
        for (int first = 0; first < rows; first += ${run}) {
            sum_type run[${run}];
#pragma unroll
            for (int r = 0; r < ${run}; r++)
                run[r] = staged[(first + r) * PITCH + item % 32]${centring};
            TW_FINISH(run[0], batch, a_first + a_own + first, b_first + column);
        }
    }
}
]]

---Rows of a column that are finished together.
local RUN = 16

---@param device Device
---@param type string
---@param tiling TensorTiling
function tensor.tiled(device, type, tiling)
  local frame = product.frame(text.format("tw_matmul_$_tensor_$x$", type, tiling.rows, tiling.cols))
  function frame.finish(k)
    finish(k, type, RUN)
  end
  local fields = {
    opening = frame.opening,
    rows = tiling.rows,
    cols = tiling.cols,
    warp_rows = tiling.warp.rows,
    warp_cols = tiling.warp.cols,
    depth = tiling.depth,
    slabs = tiling.slabs,
    group = 32 * tiling.rows * tiling.cols / (tiling.warp.rows * tiling.warp.cols),
    run = RUN,
    form = tensor.FORMS[type].form,
    register = tensor.FORMS[type].register,
    is_centred = type == "s8" and 1 or 0,
    centring = type == "s8" and " + terms[a_own + first + r] + terms[ROWS + column]" or "",
  }
  local local_bytes = tiling.slabs * tiling.depth * (tiling.rows + tiling.cols)
  local record = { role = "tensor", block = tiling, group_size = fields.group, local_bytes = local_bytes }
  product.add(device, type, frame, record, function(k)
    product.define(k, type, frame)
    k:text(VERBS, fields)
    k:text(KERNEL, fields)
  end)
end

return tensor
