-- Matmul of f16 and of bytes on NVIDIA's tensor cores. They take both operands as lines that run along K, so both
-- types are one kernel over 32 bytes of K at a time. tensor_pack.lua packs an operand that lies otherwise.
local epilogue = require("templates.backends.opencl.epilogue")
local operands = require("templates.backends.opencl.operands")
local text = require("gen.base.text")

local tensor = {}

---@class TensorTiling: Block
---@field warp Block the accumulators of 32 work-items
---@field depth integer bytes of each line in a pipeline stage
---@field slabs integer pipeline stages in local memory at once; kernels.json has released this name

---@type TensorTiling[] the largest first
tensor.TILINGS = {
  { rows = 128, cols = 256, warp = { rows = 64, cols = 64 }, depth = 128, slabs = 3 },
  { rows = 128, cols = 128, warp = { rows = 64, cols = 64 }, depth = 64, slabs = 3 },
  { rows = 64, cols = 64, warp = { rows = 32, cols = 32 }, depth = 128, slabs = 3 },
}

---How each type is spelt in PTX.
tensor.PTX = {
  f16 = { instruction = "m16n8k16.row.col.f32.f16.f16.f32", register = "f" },
  s8 = { instruction = "m16n8k32.row.col.s32.s8.s8.s32", register = "r" },
}

local VERBS = [[
enum { ROWS = ${rows}, COLS = ${cols}, WARP_ROWS = ${warp_rows}, WARP_COLS = ${warp_cols}, IS_CENTRED = ${is_centred} };
enum { DEPTH = ${depth}, PIECES = DEPTH / 16, K_STEPS = DEPTH / 32, STAGE_BYTES = (ROWS + COLS) * DEPTH };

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
#define END_STAGE() __asm__ volatile("cp.async.commit_group;")
#define AWAIT_ALL_BUT(stages) __asm__ volatile("cp.async.wait_group %0;" ::"n"(stages) : "memory")

TW_VERB fragment load_fragment(const local char *lines, uint k_step, bool is_of_a)
{
    const uint n = get_local_id(0) % 32;
    const uint at = is_of_a ? place(n % 16, 2 * k_step + n / 16) : place(n % 8 + n / 16 * 8, 2 * k_step + n / 8 % 2);
    uint x0, x1, x2, x3;
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x0), "=r"(x1), "=r"(x2), "=r"(x3) : "r"((uint)(size_t)lines + at));
    return (fragment)(x0, x1, x2, x3);
}

TW_VERB void multiply_half(acc_type *accs, fragment a, uint2 b)
{
    __asm__ volatile("mma.sync.aligned.${instruction} "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+${register}"(accs[0]), "+${register}"(accs[1]), "+${register}"(accs[2]), "+${register}"(accs[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

TW_VERB void multiply(acc_type *left, acc_type *right, fragment a, fragment b)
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
#define END_STAGE()
#define AWAIT_ALL_BUT(stages)

__attribute__((noinline)) fragment load_fragment(const local char *lines, uint k_step, bool is_of_a, uint n)
{
    fragment x;
    for (uint own = 0; own < 4; own++)
        for (uint at = 0; at < 32; at++)
            ((char *)x.lines[own])[at] =
                lines[place((is_of_a ? n / 4 : n % 4 * 2 + own % 2) + own / 2 * 8, 2 * k_step + at / 16) + at % 16];
    return x;
}
#define load_fragment(lines, k_step, is_of_a) load_fragment(lines, k_step, is_of_a, get_local_id(0) % 32)

__attribute__((noinline)) void multiply(acc_type *left, acc_type *right, fragment a, fragment b)
{
    const side plain = {0};
    for (uint at = 0; at < 8; at++) {
        acc_type *acc = (at < 4 ? left : right) + at % 4;
        for (uint p = 0; p < 32 / sizeof(element); p++)
            *acc = accumulate(*acc, to_factor(&plain, a.lines[at & 2][p]),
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
    enum { DOWN = WARP_ROWS / 16, ACROSS = WARP_COLS / 16, STAGES = ${stages}, MC_TILES = 16, PITCH = 40 };
    enum { LINES_AT_ONCE = ${group} / PIECES, A_COPIES = ROWS / LINES_AT_ONCE, COPIES = (ROWS + COLS) / LINES_AT_ONCE };
    local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    local char *stages = (local char *)memory;

    /* Tiles go down an mc block of rows before they go across, so that those at work share their operands in L2. */
    const ulong tile_rows = tw_divide_up(matmul.shape.rows, ROWS), tile_cols = tw_divide_up(matmul.shape.cols, COLS);
    ulong matrix = get_group_id(0), mc_block = tw_take(&matrix, tile_rows * tile_cols);
    ulong across = tw_take(&mc_block, MC_TILES * tile_cols);
    const long a_first =
        (mc_block * MC_TILES + tw_take(&across, min(tile_rows - mc_block * MC_TILES, (ulong)MC_TILES))) * ROWS;
    const long b_first = across * COLS;
    const long4 batch = tw_batch_of(&matmul.shape, matrix);
    const uint item = get_local_id(0), warp = item / 32;
    const uint a_own = warp / (COLS / WARP_COLS) * WARP_ROWS, b_own = warp % (COLS / WARP_COLS) * WARP_COLS;
    const global char *records = tw_next_line(workspace + matmul.workspace_at);
    side a_side, b_side;
    see_a(&a_side, &matmul, a, batch);
    see_b(&b_side, &matmul, b, batch);
    const uint row_sum = take_lines(&a_side, records, &matmul.packed_a, batch, a_first + item % ROWS,
                                    matmul.copied & 1, IS_CENTRED && matmul.b_zero != 0);
    const uint column_sum = take_lines(&b_side, records, &matmul.packed_b, batch, b_first + item % COLS,
                                       matmul.copied & 2, IS_CENTRED && matmul.a_zero != 0);

    /* Lines beyond the last repeat it, for accumulators that are never stored. Bytes beyond K are unread, and zeros. */
    const global char *sources[COPIES];
#pragma unroll
    for (int at = 0; at < COPIES; at++) {
        const side *x = at < A_COPIES ? &a_side : &b_side;
        const long line = (at < A_COPIES ? a_first : b_first - ROWS) + at * LINES_AT_ONCE + item / PIECES;
        sources[at] = x->data + min(line, x->lines - 1) * x->line_stride + item % PIECES * 16;
    }
    const long bytes = matmul.k * sizeof(element);
    const uint own_place = place(item / PIECES, item % PIECES);
#define FETCH(stage, first_byte, first, end)                                                               \
    _Pragma("unroll") for (int at = first; at < end; at++)                                                 \
        start_copy(stages + (stage) + at * LINES_AT_ONCE * DEPTH + own_place, sources[at] + (first_byte),  \
                   clamp(bytes - item % PIECES * 16 - (first_byte), 0L, 16L))
#define LOAD(set, stage, k_step)                                                                           \
    _Pragma("unroll") for (int at = 0; at < DOWN; at++)                                                    \
        of_a[set][at] = load_fragment(stages + (stage) + (a_own + 16 * at) * DEPTH, k_step, true);         \
    _Pragma("unroll") for (int at = 0; at < ACROSS; at++)                                                  \
        of_b[set][at] = load_fragment(stages + (stage) + (ROWS + b_own + 16 * at) * DEPTH, k_step, false)

#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) {
        FETCH(stage * STAGE_BYTES, stage * DEPTH, 0, COPIES);
        END_STAGE();
    }
    acc_type accs[DOWN][2 * ACROSS][4] = {0};
    fragment of_a[2][DOWN], of_b[2][ACROSS];
    AWAIT_ALL_BUT(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    LOAD(0, 0, 0);

    /* Each k-step loads the next one's fragments, and refills a part of the stage that was used last. */
    uint current = 0, used = (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
    for (long done = 0; done < bytes; done += DEPTH) {
#pragma unroll
        for (int k_step = 0; k_step < K_STEPS; k_step++) {
            if (k_step == K_STEPS - 1) {
                END_STAGE();
                AWAIT_ALL_BUT(STAGES - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                used = current;
                current = current == (STAGES - 1) * STAGE_BYTES ? 0 : current + STAGE_BYTES;
            }
            LOAD(1 - k_step % 2, current, (k_step + 1) % K_STEPS);
#pragma unroll
            for (int r = 0; r < DOWN; r++) {
#pragma unroll
                for (int s = 0; s < ACROSS; s++)
                    multiply(accs[r][2 * s], accs[r][2 * s + 1], of_a[k_step % 2][r], of_b[k_step % 2][s]);
                if (k_step < K_STEPS - 1)
                    FETCH(used, done + (STAGES - 1) * DEPTH, (k_step * DOWN + r) * COPIES / (DOWN * (K_STEPS - 1)),
                          (k_step * DOWN + r + 1) * COPIES / (DOWN * (K_STEPS - 1)));
            }
        }
    }

    /* The accumulators pass through local memory, 32 columns at a time, to give each work-item a column. */
    AWAIT_ALL_BUT(0);
    local uint *terms = (local uint *)memory;
    local acc_type *staged = (local acc_type *)memory + ROWS + COLS + warp * WARP_ROWS * PITCH;
#pragma unroll 1
    for (int part = 0; part < ACROSS / 2; part++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (IS_CENTRED && item < ROWS)
            terms[item] = matmul.b_zero * ((uint)matmul.k * matmul.a_zero - row_sum);
        if (IS_CENTRED && item < COLS)
            terms[ROWS + item] = matmul.a_zero * -column_sum;
#pragma unroll
        for (int at = 0; at < DOWN * 2 * ACROSS * 4; at++) {
            const int r = at / (8 * ACROSS), s = at / 4 % (2 * ACROSS);
            if (s / 4 == part)
                staged[(16 * r + (at & 2) * 4 + item % 32 / 4) * PITCH + s % 4 * 8 + item % 4 * 2 + at % 2] =
                    accs[r][s][at % 4];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint column = b_own + 32 * part + item % 32;
        const long rows_left = (long)matmul.shape.rows - a_first - a_own;
        const int rows = b_first + column < matmul.shape.cols ? min(rows_left, (long)WARP_ROWS) : 0;
#pragma unroll 1
        for (int first = 0; first < rows; first += ${run}) {
            acc_type run[${run}];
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
  local frame = operands.frame(text.format("tw_matmul_$_tensor_$x$", type, tiling.rows, tiling.cols))
  function frame.finish(k)
    epilogue(k, type, RUN)
  end
  local fields = {
    opening = frame.opening,
    rows = tiling.rows,
    cols = tiling.cols,
    warp_rows = tiling.warp.rows,
    warp_cols = tiling.warp.cols,
    depth = tiling.depth,
    stages = tiling.slabs,
    group = 32 * tiling.rows * tiling.cols / (tiling.warp.rows * tiling.warp.cols),
    run = RUN,
    instruction = tensor.PTX[type].instruction,
    register = tensor.PTX[type].register,
    is_centred = type == "s8" and 1 or 0,
    centring = type == "s8" and " + terms[a_own + first + r] + terms[ROWS + column]" or "",
  }
  local local_bytes = tiling.slabs * tiling.depth * (tiling.rows + tiling.cols)
  local record = { role = "tensor", block = tiling, group_size = fields.group, local_bytes = local_bytes }
  operands.add(device, type, frame, record, function(k)
    operands.define(k, type, frame)
    k:text(VERBS, fields)
    k:text(KERNEL, fields)
  end)
end

return tensor
