-- What the two schedules of the tensor cores share: the stages of their pipeline in local memory, the copies that fill
-- those, the zero points' terms, and the way out for the accumulators. Where a device has no tensor cores, each verb
-- has a slow twin in plain OpenCL, so that mma.lua's kernel can be tested anywhere.
local stages = {}

---The bytes of K in a stage.
stages.DEPTH = 128

local LAYOUT = [[
enum { ROWS = ${rows}, COLS = ${cols}, STAGES = ${stages}, IS_CENTRED = ${is_centred}, IS_B_ACROSS = ${is_b_across} };

/* A stage holds DEPTH bytes of K, as lines of DEPTH bytes: ROWS of them for A, and then COLS for B. A line of A is part
 * of a row, and one of B is part of a column. If B is read across, its lines are parts of rows instead: all 64 rows for
 * the first 64 columns, and then for the next. */
enum { DEPTH = ${depth}, PIECES = DEPTH / 16, K_STEPS = DEPTH / 32, STAGE_BYTES = (ROWS + COLS) * DEPTH };

/* Where 16 bytes of a line lie in a stage. They change places so that eight lines are read from different banks. */
TW_VERB uint place(uint line, uint piece)
{
    return line * DEPTH + (piece ^ line % PIECES) * 16;
}

#ifdef TW_HAS_TENSOR_CORES
/* Reads `bytes` of 16, and fills the rest with zeros. */
TW_VERB void start_copy(local char *to, const global char *from, int bytes)
{
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)to), "l"(from), "r"(bytes));
}

TW_VERB uint add_bytes(uint sum, uint word)
{
    __asm__("dp4a.s32.s32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(word));
    return sum;
}

TW_VERB uint two_halves(float low, float high)
{
    uint word;
    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
    return word;
}
#define SYNC_WARP() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#define TW_PREFETCH(address) __asm__ volatile("prefetch.global.L1 [%0];" ::"l"(address))
#else
void start_copy(local char *to, const global char *from, int bytes)
{
    for (int at = 0; at < 16; at++)
        to[at] = at < bytes ? from[at] : 0;
}

TW_VERB uint add_bytes(uint sum, uint word)
{
    const char4 bytes = as_char4(word);
    return sum + bytes.x + bytes.y + bytes.z + bytes.w;
}

TW_VERB uint two_halves(float low, float high)
{
    return tw_f16_from_f32(low) | (uint)tw_f16_from_f32(high) << 16;
}
#define SYNC_WARP() barrier(CLK_LOCAL_MEM_FENCE)
#define TW_PREFETCH(address)
#endif

/* The work of one group on one tile. The host keeps every count here within 31 bits. */
typedef struct tile {
    tw_share share;
    long i, j;
    int stages;
} tile;

TW_VERB ulong count_tiles(const tw_cl_matmul *x)
{
    return tw_cl_count_tiles(x->shape, ROWS, COLS) * x->parts;
}

/* Tiles go down an mc block of rows before they go across, so that those at work share their operands in L2. */
TW_VERB void find_tile(tile *t, const tw_cl_matmul *x, uint index)
{
    enum { MC_TILES = 16 };
    const uint down = tw_divide_up(x->shape.rows, ROWS), across = tw_divide_up(x->shape.cols, COLS);
    const uint matrix = index / (down * across), within = index - matrix * down * across;
    const uint top = within / (MC_TILES * across) * MC_TILES, rest = within - top * across;
    const uint height = min(down - top, (uint)MC_TILES);
    t->i = (long)(top + rest % height) * ROWS;
    t->j = (long)(rest / height) * COLS;
    tw_find_share(&t->share, x, matrix);
    t->stages = tw_divide_up(t->share.k * sizeof(element), DEPTH);
}

/* Where one work-item reads its pieces of an operand: one of every few rows of memory, stage after stage. */
typedef struct feed {
    const global char *next;
    int stride;
    int rows, bytes; /* that are left, from `next` on */
} feed;

TW_VERB void open_feed(feed *x, const side *from, long first, long k, bool is_across, uint item)
{
    const int lines = min(from->lines - first, (long)(ROWS + COLS)), row = item / PIECES, byte = item % PIECES * 16;
    x->stride = is_across ? from->k_stride : from->line_stride;
    x->next = from->data + first * from->line_stride + (long)row * x->stride + byte;
    x->rows = (is_across ? (int)k : lines) - row;
    x->bytes = (is_across ? lines : (int)k) * (int)sizeof(element) - byte;
}

/* An operand that has been copied is read from the workspace. */
TW_VERB void open_feeds(feed *of_a, feed *of_b, const tw_cl_matmul *x, const tile *t, const global char *a,
                        const global char *b, const global char *workspace, uint item)
{
    side rows, cols;
    see_a(&rows, x, a, &t->share);
    see_b(&cols, x, b, &t->share);
    if (x->copied & 1)
        see_copy(&rows, &x->copy_of_a, workspace, &t->share);
    if (x->copied & 2)
        see_copy(&cols, &x->copy_of_b, workspace, &t->share);
    open_feed(of_a, &rows, t->i, t->share.k, false, item);
    open_feed(of_b, &cols, t->j, t->share.k, IS_B_ACROSS, item);
}

/* Starts this work-item's copies of `lines` lines, which `loaders` work-items share. Whatever lies outside the operand
 * becomes zeros, and only a tile at its edge pays for finding that out. */
TW_VERB void fetch(local char *to, feed *x, int lines, bool is_across, int loaders)
{
    const int at_once = loaders / PIECES, height = is_across ? DEPTH / 2 : lines, blocks = lines / height;
#define EACH_COPY(size)                                                                            \
    _Pragma("unroll") for (int row = 0; row < height; row += at_once)                              \
        _Pragma("unroll") for (int block = 0; block < blocks; block++)                             \
            start_copy(to + (block * height + row) * DEPTH,                                        \
                       x->next + (long)row * x->stride + block * DEPTH, size)
    if (x->rows > height - at_once && x->bytes >= (blocks - 1) * DEPTH + 16) {
        EACH_COPY(16);
    } else {
        EACH_COPY(row < x->rows ? clamp(x->bytes - block * DEPTH, 0, 16) : 0);
    }
    x->next += is_across ? (long)height * x->stride : DEPTH;
    x->rows -= is_across ? height : 0;
    x->bytes -= is_across ? 0 : DEPTH;
}

TW_VERB void fetch_stage(local char *stage, feed *of_a, feed *of_b, uint item, int loaders)
{
    stage += place(item / PIECES, item % PIECES);
    fetch(stage, of_a, ROWS, false, loaders);
    fetch(stage + ROWS * DEPTH, of_b, COLS, IS_B_ACROSS, loaders);
}

/* Work-item n adds up row n and column n of its tile, for the zero points' terms. */
typedef struct line_sums {
    uint row, column;
} line_sums;

TW_VERB uint add_line(uint sum, const local char *stage, uint line)
{
#pragma unroll
    for (uint piece = 0; piece < PIECES; piece++) {
        const uint4 words = *(const local uint4 *)(stage + place(line, piece));
        sum = add_bytes(add_bytes(add_bytes(add_bytes(sum, words.x), words.y), words.z), words.w);
    }
    return sum;
}

TW_VERB bool has_terms(const tw_cl_matmul *x)
{
    return IS_CENTRED && (x->a_zero | x->b_zero) != 0;
}

/* Packed weights bring the sums of their columns. */
TW_VERB void start_sums(line_sums *sums, const tw_cl_matmul *x, const tile *t, const global char *b, uint item)
{
    const bool is_known = IS_CENTRED && x->is_packed && t->share.part == 0 && t->j + item < x->shape.cols;
    sums->row = 0;
    const global uint *known = (const global uint *)(b + tw_at(&x->b, t->share.batch, 0, 0) + x->sums_at);
    sums->column = is_known ? known[t->j + item] : 0;
}

TW_VERB void add_stage(line_sums *sums, const tw_cl_matmul *x, const local char *stage, uint item)
{
    if (IS_CENTRED && x->b_zero != 0 && item < ROWS)
        sums->row = add_line(sums->row, stage, item);
    if (IS_CENTRED && x->a_zero != 0 && !x->is_packed && item < COLS)
        sums->column = add_line(sums->column, stage, ROWS + item);
}

TW_VERB void store_terms(local uint *terms, const line_sums *sums, const tw_cl_matmul *x, const tile *t, uint item)
{
    if (item < ROWS)
        terms[item] = x->b_zero * ((uint)t->share.k * x->a_zero - sums->row);
    if (item < COLS)
        terms[ROWS + item] = x->a_zero * -sums->column;
}

/* Work-item n of a warp has four accumulators of each 16 rows by 8 columns: those of column n % 4 * 2 and the next, in
 * row n / 4 and then 8 rows further down. This writes the first `count` to local memory as rows, as halves if their
 * `size` is 2. A `pitch` of 8 elements more than a multiple of 32 spreads them over the banks. */
TW_VERB void stage_rows(local char *to, int pitch, const acc_type *accs, int count, int size, uint lane)
{
#pragma unroll
    for (int at = 0; at < count; at += 2) {
        local char *pair = to + ((lane / 4 + at % 4 * 4) * pitch + at / 4 * 8 + lane % 4 * 2) * size;
        if (size == 2)
            *(local uint *)pair = two_halves(accs[at], accs[at + 1]);
        else
            *(local ${acc}2 *)pair = (${acc}2)(accs[at], accs[at + 1]);
    }
}

/* Whether the accumulators are stored as they are, in words of 16 bytes. */
TW_VERB bool is_bare(const tw_cl_matmul *x, const global char *corner)
{
    const bool has_steps = ${has_steps} | x->has_c | x->has_bias | x->epilogue.scaled | x->epilogue.clamped;
    return !has_steps && !has_terms(x) && (!IS_CENTRED || x->out_size == 4) && x->shape.cols * x->out_size % 16 == 0 &&
           tw_has_words(corner, x->out.row, x->out.col, x->out_size, 16);
}

/* A patch is 16 such rows by 32 columns, from `row` and `col` of its tile. Each work-item finishes one column. */
#define FINISH_PATCH(patch, pitch, terms, t, row, col, lane)                                              \
    _Pragma("unroll 1") for (int down = 0; down < 16; down += ${run}) {                                    \
        const long i = (t).i + (row) + down, j = (t).j + (col) + (lane);                                  \
        acc_type run[${run}];                                                                             \
        _Pragma("unroll") for (int r = 0; r < ${run}; r++)                                                \
            run[r] = ((const local acc_type *)(patch))[(down + r) * (pitch) + (lane)];                    \
        if (has_terms(&matmul))                                                                           \
            _Pragma("unroll") for (int r = 0; r < ${run}; r++)                                            \
                run[r] += (terms)[(row) + down + r] + (terms)[ROWS + (col) + (lane)];                     \
        if (i < matmul.shape.rows && j < matmul.shape.cols)                                               \
            TW_FINISH(run[0], &(t).share, i, j);                                                          \
    }

]]

---@param tiling TensorTiling
---@return integer bytes of all its stages
function stages.bytes(tiling)
  return tiling.slabs * stages.DEPTH * (tiling.rows + tiling.cols)
end

---@param k Builder
---@param type string
---@param tiling TensorTiling
---@param is_b_across boolean
---@param frame Frame
function stages.print(k, type, tiling, is_b_across, frame)
  k:text(LAYOUT, {
    rows = tiling.rows,
    cols = tiling.cols,
    stages = tiling.slabs,
    depth = stages.DEPTH,
    acc = type == "s8" and "uint" or "float",
    is_centred = type == "s8" and 1 or 0,
    is_b_across = is_b_across and 1 or 0,
    has_steps = frame.has_steps and 1 or 0,
    run = frame.run or 1,
  })
end

return stages
