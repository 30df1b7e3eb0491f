-- The schedule `tensor`: mma.sync, in which each warp multiplies fragments that it has loaded into registers.
local stages = require("templates.backends.opencl.tensor.stages")

---How each type is spelt in PTX.
local PTX = {
  f16 = { instruction = "m16n8k16.row.col.f32.f16.f16.f32", register = "f" },
  s8 = { instruction = "m16n8k32.row.col.s32.s8.s8.s32", register = "r" },
}

local KERNEL = [[
/* A fragment is 16 rows of A or columns of B by 32 bytes of K, shared among 32 work-items. The product of two is half a
 * patch. */
#ifdef TW_HAS_TENSOR_CORES
typedef uint4 fragment;

#define END_STAGE() __asm__ volatile("cp.async.commit_group;")
#define AWAIT_ALL_BUT(stages) __asm__ volatile("cp.async.wait_group %0;" ::"n"(stages) : "memory")

TW_VERB fragment load_fragment(const local char *lines, uint first, uint k_step, bool is_of_a, uint n)
{
    uint x0, x1, x2, x3;
#define LOAD_MATRICES(how, at)                                                               \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                     : "=r"(x0), "=r"(x1), "=r"(x2), "=r"(x3) : "r"((uint)(size_t)lines + (at)))
    if (is_of_a)
        LOAD_MATRICES("", first * DEPTH + place(n % 16, 2 * k_step + n / 16));
    else if (IS_B_ACROSS)
        LOAD_MATRICES(".trans", (first / 64 * 64 + 16 * k_step) * DEPTH + place(n % 16, first % 64 / 8 + n / 16));
    else
        LOAD_MATRICES("", first * DEPTH + place(n % 8 + n / 16 * 8, 2 * k_step + n / 8 % 2));
    return (fragment)(x0, x1, x2, x3);
}

TW_VERB void multiply_half(acc_type *accs, fragment a, uint2 b)
{
    __asm__ volatile("mma.sync.aligned.${instruction} "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+${register}"(accs[0]), "+${register}"(accs[1]), "+${register}"(accs[2]), "+${register}"(accs[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

TW_VERB void multiply(acc_type *accs, fragment a, fragment b)
{
    multiply_half(accs, a, b.lo);
    multiply_half(accs + 4, a, b.hi);
}
#else
/* Without tensor cores, a work-item keeps the whole of the rows or columns that it needs. */
typedef struct fragment {
    element lines[4][32 / sizeof(element)];
} fragment;

#define END_STAGE()
#define AWAIT_ALL_BUT(stages)

__attribute__((noinline)) fragment load_fragment(const local char *lines, uint first, uint k_step, bool is_of_a, uint n)
{
    fragment x;
    for (uint own = 0; own < 4; own++) {
        const uint line = first + (is_of_a ? n / 4 : n % 4 * 2 + own % 2) + own / 2 * 8;
        for (uint at = 0; at < 32; at++)
            ((char *)x.lines[own])[at] =
                IS_B_ACROSS && !is_of_a
                    ? lines[place(line / 64 * 64 + 16 * k_step + at / 2, line % 64 / 8) + line % 8 * 2 + at % 2]
                    : lines[place(line, 2 * k_step + at / 16) + at % 16];
    }
    return x;
}

__attribute__((noinline)) void multiply(acc_type *accs, fragment a, fragment b)
{
    const side plain = {0};
    for (uint at = 0; at < 8; at++)
        for (uint p = 0; p < 32 / sizeof(element); p++)
            accs[at] = accumulate(accs[at], to_factor(&plain, a.lines[at & 2][p]),
                                  to_factor(&plain, b.lines[at / 4 * 2 + at % 2][p]));
}
#endif

/* Accumulators leave patch by patch, through the local memory of their warp. */
enum { PITCH = 40, PATCH_BYTES = 16 * PITCH * 4 };

TW_VERB void store_bare(global char *corner, long stride, const local char *patch, int size, long rows, long cols,
                        int lane)
{
    const int words = 2 * size, word = lane % words; /* of a row */
#pragma unroll
    for (int at = 0; at < size; at++) {
        const int row = (32 * at + lane) / words;
        if (row < rows && word * 16 < cols * size)
            ((global uint4 *)(corner + row * stride))[word] = ((const local uint4 *)(patch + row * PITCH * size))[word];
    }
}

__attribute__((reqd_work_group_size(${group}, 1, 1)))
${opening}
    enum { WARP_ROWS = ${warp_rows}, WARP_COLS = ${warp_cols}, DOWN = WARP_ROWS / 16, ACROSS = WARP_COLS / 16 };
    local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    local char *stages = (local char *)memory;
    const uint item = get_local_id(0), warp = item / 32, lane = item % 32;
    const uint top = warp / (COLS / WARP_COLS) * WARP_ROWS, left = warp % (COLS / WARP_COLS) * WARP_COLS;
    tile t;
    feed from_a, from_b;
    line_sums sums;
    find_tile(&t, &matmul, get_group_id(0));
    open_feeds(&from_a, &from_b, &matmul, &t, a, b, TW_WORKSPACE, item);
    start_sums(&sums, &matmul, &t, b, item);
#define LOAD(set, stage, k_step)                                                             \
    _Pragma("unroll") for (int at = 0; at < DOWN; at++)                                      \
        of_a[set][at] = load_fragment(stages + (stage), top + 16 * at, k_step, true, lane);  \
    _Pragma("unroll") for (int at = 0; at < ACROSS; at++)                                    \
        of_b[set][at] = load_fragment(stages + (stage) + ROWS * DEPTH, left + 16 * at, k_step, false, lane)

#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) {
        fetch_stage(stages + stage * STAGE_BYTES, &from_a, &from_b, item, ${group});
        END_STAGE();
    }
    acc_type accs[DOWN * ACROSS * 8] = {0};
    fragment of_a[2][DOWN], of_b[2][ACROSS];
    AWAIT_ALL_BUT(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    LOAD(0, 0, 0);

    /* Each k-step loads the next one's fragments, and the first refills the stage that was used last. */
    uint current = 0, used = (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
    for (int done = 0; done < t.stages; done++) {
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
            for (int at = 0; at < DOWN * ACROSS; at++)
                multiply(accs + 8 * at, of_a[k_step % 2][at / ACROSS], of_b[k_step % 2][at % ACROSS]);
            if (k_step == 0) {
                fetch_stage(stages + used, &from_a, &from_b, item, ${group});
                add_stage(&sums, &matmul, stages + current, item);
            }
        }
    }

    AWAIT_ALL_BUT(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *terms = (local uint *)memory;
    local char *patch = (local char *)(terms + ROWS + COLS) + warp * PATCH_BYTES;
    store_terms(terms, &sums, &matmul, &t, item);
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool are_bare = is_bare(&matmul, TW_OUT(&t.share));
    const bool as_halves = !IS_CENTRED && are_bare && matmul.out_size == 2;

    /* A bit of `chosen` picks the patch. A comparison with `index` would let the compiler index the accumulators, and
     * so move them out of their registers. */
#pragma unroll 1
    for (int index = 0, chosen = 1; index < DOWN * ACROSS / 2; index++, chosen *= 2) {
        const int row = top + index / (ACROSS / 2) * 16, col = left + index % (ACROSS / 2) * 32;
        SYNC_WARP();
#pragma unroll
        for (int each = 0; each < DOWN * ACROSS / 2; each++) {
            if (chosen >> each & 1 && as_halves)
                stage_rows(patch, PITCH, accs + 16 * each, 16, 2, lane);
            else if (chosen >> each & 1)
                stage_rows(patch, PITCH, accs + 16 * each, 16, 4, lane);
        }
        SYNC_WARP();
        global char *corner = TW_OUT(&t.share) + (t.i + row) * matmul.out.row + (t.j + col) * matmul.out.col;
        const long rows = matmul.shape.rows - t.i - row, cols = matmul.shape.cols - t.j - col;
        if (as_halves)
            store_bare(corner, matmul.out.row, patch, 2, rows, cols, lane);
        else if (are_bare)
            store_bare(corner, matmul.out.row, patch, 4, rows, cols, lane);
        else
            FINISH_PATCH(patch, PITCH, terms, t, row, col, lane)
    }
}
]]

---@param tiling TensorTiling
---@return number
local function group_size(tiling)
  return 32 * tiling.rows * tiling.cols / (tiling.warp.rows * tiling.warp.cols)
end

---@type TensorSchedule
return {
  role = "tensor",
  tilings = {
    { rows = 128, cols = 256, warp = { rows = 64, cols = 64 }, slabs = 3, speed = 1150 },
    { rows = 128, cols = 128, warp = { rows = 64, cols = 64 }, slabs = 3, speed = 1050 },
    { rows = 64, cols = 64, warp = { rows = 32, cols = 32 }, slabs = 3, speed = 700 },
  },
  record = function(tiling)
    return { group_size = group_size(tiling), local_bytes = stages.bytes(tiling) }
  end,
  print = function(k, type, tiling, opening)
    local fields =
      { opening = opening, group = group_size(tiling), warp_rows = tiling.warp.rows, warp_cols = tiling.warp.cols }
    k:text(KERNEL, setmetatable(fields, { __index = PTX[type] }))
  end,
}
