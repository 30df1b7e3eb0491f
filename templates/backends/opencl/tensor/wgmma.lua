-- The schedule `wgmma`, for Hopper. A warpgroup is 128 work-items. One or two of them each multiply 64 rows of a tile,
-- straight from local memory, and one more fills the stages. A group stays for tile after tile, so that the next one's
-- stages fill during the epilogue.
--
-- No option of NVIDIA's OpenCL compiler allows these instructions. Their lines are therefore comments in the PTX that
-- it makes, and the host takes the comment marks off: see runtime/backends/opencl/host/hopper.c.
local list = require("gen.base.list")
local stages = require("templates.backends.opencl.tensor.stages")
local text = require("gen.base.text")

---How each type is spelt in PTX. The last operand of f16 says whether B is read across.
local PTX = {
  f16 = { form = "k16.f32.f16.f16", register = "f", scales = ", 1, 1, 0, %$" },
  s8 = { form = "k32.s32.s8.s8", register = "r" },
}

local KERNEL = [[
#ifndef TW_REVEALS_SM90A
#error the multiplications of this kernel are comments, until the host takes the marks off them in its PTX
#endif
#define SM90A "//@"
#define EACH_ACC ${operands}

/* Where an operand lies in local memory: swizzled lines of 128 bytes, with 1024 bytes from each eight to the next. */
TW_VERB ulong describe(uint address, uint from_block_to_block)
{
    return (ulong)0x40000040 << 32 | from_block_to_block >> 4 << 16 | (address >> 4 & 0x3fff);
}

#define MULTIPLY(a, b, adds)                                                                       \
    __asm__ volatile("{\n.reg .pred adds;\nsetp.ne.b32 adds, %${adds}, 0;\n"                       \
                     SM90A "wgmma.mma_async.sync.aligned.m64n${cols}${form} {"                     \
                     ${registers} \
                     "}, %${a}, %${b}, adds${scales};\n}"                                          \
                     : EACH_ACC : "l"(a), "l"(b), "r"(adds), "n"(IS_B_ACROSS))

/* Waits for a phase of an mbarrier. If that never ends, the kernel fails, where it would otherwise hang the device. */
TW_VERB void await(uint barrier, uint phase)
{
    __asm__ volatile("{\n.reg .pred p;\n.reg .u32 tries;\nmov.u32 tries, 0;\nAGAIN:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n@p bra DONE;\n"
                     "add.u32 tries, tries, 1;\nsetp.lt.u32 p, tries, 0x1000000;\n@p bra AGAIN;\ntrap;\nDONE:\n}"
                     ::"r"(barrier), "r"(phase) : "memory");
}

TW_VERB void release(uint barrier, uint lane)
{
    SYNC_WARP();
    if (lane == 0)
        __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/* A warp has 16 rows of the tile, and a buffer that holds them as halves, or either half of their columns as words.
 * Bare accumulators leave from there by the copy engine, and each work-item sends one row. Those that are staged last
 * go one by one during the next tile. All groups end their tiles together, so the next loads would otherwise wait
 * behind a burst of stores. */
enum { HALF = COLS / 2, BUFFER_BYTES = ${buffer_bytes} };

typedef struct waiting_row {
    global char *to;
    uint from;
    int bytes; /* none if it is not positive */
} waiting_row;

TW_VERB void send(waiting_row *row)
{
    if (row->bytes > 0)
        __asm__ volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\ncp.async.bulk.commit_group;"
                         ::"l"(row->to), "r"(row->from), "r"(row->bytes) : "memory");
    row->bytes = 0;
}

TW_VERB void empty_buffer(waiting_row *row)
{
    send(row);
    __asm__ volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    SYNC_WARP();
}

/* Puts `width` columns from `col` on into the buffer, as elements of `size`. `to` is this work-item's row of out. */
TW_VERB void post(waiting_row *row, global char *to, local char *buffer, const acc_type *accs, int col, int width,
                  int size, int cols, uint lane)
{
    empty_buffer(row);
    stage_rows(buffer, width + 8, accs + col / 2, width / 2, size, lane);
    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
    SYNC_WARP();
    row->to = to + col * size;
    row->from = (uint)(size_t)buffer + lane * (width + 8) * size;
    row->bytes = min(cols - col, width) * size;
}

__attribute__((reqd_work_group_size(${group}, 1, 1)))
${opening}
    enum { MULTIPLIERS = 2 * ROWS, WARPS = MULTIPLIERS / 32, LOADERS = 128 };
    local uint4 memory[${local_bytes} / 16] __attribute__((aligned(1024)));
    local char *stages = (local char *)memory;
    local char *buffers = stages + STAGES * STAGE_BYTES;
    local uint *both_terms = (local uint *)(buffers + WARPS * BUFFER_BYTES);

    /* Each stage has an mbarrier that says when it is full, and one that says when it is free again. */
    const uint full = (uint)(size_t)(both_terms + 2 * (ROWS + COLS)), free = full + 8 * STAGES;
    const uint item = get_local_id(0), lane = item % 32, tiles = count_tiles(&matmul);
    uint warp, stage = 0, phase = 0;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"(item / 32)); /* which shows it uniform */
    if (item < 2 * STAGES)
        __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(full + 8 * item),
                         "r"(item < STAGES ? LOADERS : WARPS) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
#define NEXT_STAGE() (stage = stage == STAGES - 1 ? 0 : stage + 1, phase ^= stage == 0)

    if (warp >= WARPS) {
        ${give_registers}
        for (uint index = get_group_id(0); index < tiles; index += get_num_groups(0)) {
            tile t;
            feed from_a, from_b;
            find_tile(&t, &matmul, index);
            open_feeds(&from_a, &from_b, &matmul, &t, a, b, TW_WORKSPACE, item % LOADERS);
#pragma unroll 1
            for (int left = t.stages; left > 0; left--, NEXT_STAGE()) {
                await(free + 8 * stage, phase ^ 1);
                fetch_stage(stages + stage * STAGE_BYTES, &from_a, &from_b, item % LOADERS, LOADERS);
                __asm__ volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];"
                                 ::"r"(full + 8 * stage) : "memory");
            }
        }
        __asm__ volatile("cp.async.wait_all;" ::: "memory");
    } else {
        ${take_registers}
        acc_type accs[COLS / 2] = {0};
        local char *buffer = buffers + warp * BUFFER_BYTES;
        local uint *terms = both_terms;
        waiting_row waiting = {0};
        for (uint index = get_group_id(0); index < tiles; index += get_num_groups(0)) {
            tile t;
            line_sums sums;
            find_tile(&t, &matmul, index);
            start_sums(&sums, &matmul, &t, b, item);
            if (item < COLS && t.j + item < matmul.shape.cols)
                TW_PREFETCH_COLUMN(t.j + item);
            const int due = (lane * WARPS + warp) * min(t.stages, 64) / (16 * WARPS);
            uint before = 0;
#pragma unroll 1
            for (int done = 0; done < t.stages; done++, before = stage, NEXT_STAGE()) {
                const uint lines = (uint)(size_t)stages + stage * STAGE_BYTES;
                const ulong of_a = describe(lines + warp / 4 * 64 * DEPTH, 16);
                const ulong of_b = describe(lines + ROWS * DEPTH, IS_B_ACROSS ? 64 * DEPTH : 16);
                await(full + 8 * stage, phase);
                __asm__ volatile("fence.proxy.async.shared::cta;\n" SM90A "wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
                for (int k_step = 0; k_step < K_STEPS; k_step++)
                    MULTIPLY(of_a + 2 * k_step, of_b + (IS_B_ACROSS ? DEPTH : 2) * k_step, done | k_step);
                __asm__ volatile(SM90A "wgmma.commit_group.sync.aligned;\n"
                                 SM90A "wgmma.wait_group.sync.aligned 1;" ::: "memory");
                if (done != 0)
                    release(free + 8 * before, lane);
                if (done == due)
                    send(&waiting);
                SYNC_WARP();
                add_stage(&sums, &matmul, stages + stage * STAGE_BYTES, item);
            }
            __asm__ volatile(SM90A "wgmma.wait_group.sync.aligned 0;" : EACH_ACC : : "memory");
            release(free + 8 * before, lane);

            /* Other warps may still be reading the terms of the tile before. */
            terms = terms == both_terms ? both_terms + ROWS + COLS : both_terms;
            if (has_terms(&matmul)) {
                store_terms(terms, &sums, &matmul, &t, item);
                __asm__ volatile("bar.sync 1, %0;" ::"n"(MULTIPLIERS) : "memory");
            }
            if (is_bare(&matmul, TW_OUT(&t.share))) {
                const long i = t.i + 16 * warp + lane;
                const bool has_a_row = lane < 16 && i < matmul.shape.rows;
                const int cols = has_a_row ? min((long)matmul.shape.cols - t.j, (long)COLS) : 0;
                global char *to = TW_OUT(&t.share) + i * matmul.out.row + t.j * matmul.out.col;
                if (!IS_CENTRED && matmul.out_size == 2) {
                    post(&waiting, to, buffer, accs, 0, COLS, 2, cols, lane);
                } else {
                    post(&waiting, to, buffer, accs, 0, HALF, 4, cols, lane);
                    post(&waiting, to, buffer, accs, HALF, HALF, 4, cols, lane);
                }
                continue;
            }
            empty_buffer(&waiting);
            stage_rows(buffer, HALF + 8, accs, HALF / 2, 4, lane);
#pragma unroll 1
            for (int col = 0; col < COLS; col += 32) {
                if (col == HALF) {
                    SYNC_WARP();
                    stage_rows(buffer, HALF + 8, accs + HALF / 2, HALF / 2, 4, lane);
                }
                SYNC_WARP();
                FINISH_PATCH(buffer + col % HALF * 4, HALF + 8, terms, t, 16 * warp, col, lane)
            }
        }
        empty_buffer(&waiting);
    }
}
]]

---@param tiling TensorTiling
---@return integer
local function buffer_bytes(tiling)
  return 16 * (2 * tiling.cols + 32)
end

---@param tiling TensorTiling
---@return table
local function record(tiling)
  local others = tiling.rows / 16 * buffer_bytes(tiling) + 8 * (tiling.rows + tiling.cols) + 16 * tiling.slabs
  return { group_size = 2 * tiling.rows + 128, local_bytes = stages.bytes(tiling) + others, traits = { "FOR_SM90A" } }
end

---@param items string[]
---@param separator string between lines
---@return string lines of four each
local function in_lines(items, separator)
  return table.concat(
    list.times(#items / 4, function(line)
      return table.concat(items, ", ", 4 * line + 1, 4 * line + 4)
    end),
    separator
  )
end

---@type TensorSchedule
return {
  role = "wgmma",
  tilings = {
    { rows = 128, cols = 256, slabs = 3, speed = 2400 },
    { rows = 128, cols = 192, slabs = 4, speed = 2120 },
    { rows = 128, cols = 128, slabs = 5, speed = 1670 },
    { rows = 128, cols = 64, slabs = 8, speed = 1000 },
    { rows = 64, cols = 128, slabs = 3, speed = 800 },
    { rows = 64, cols = 64, slabs = 6, speed = 790 },
  },
  record = record,
  print = function(k, type, tiling, opening)
    local count, ptx, fields = tiling.cols / 2, PTX[type], record(tiling)
    local function each_acc(pattern)
      return list.times(count, function(at)
        return text.format(pattern, at)
      end)
    end
    -- The loaders hand most of their registers to the work-items that hold the accumulators.
    local shares = tiling.rows > 64 and { 56, 224 } or { 56, 200 }
    local setting = '__asm__ volatile(SM90A "setmaxnreg.$.sync.aligned.u32 $;");'
    k:text(KERNEL, {
      opening = opening,
      group = fields.group_size,
      local_bytes = fields.local_bytes,
      cols = tiling.cols,
      buffer_bytes = buffer_bytes(tiling),
      form = ptx.form,
      operands = "\\\n    " .. in_lines(each_acc('"+' .. ptx.register .. '"(accs[$])'), ", \\\n    "),
      registers = '"' .. in_lines(each_acc("%$"), ', " \\\n                     "') .. '"',
      a = count,
      b = count + 1,
      adds = count + 2,
      scales = ptx.scales and text.format(ptx.scales, count + 3) or "",
      give_registers = text.format(setting, "dec", shares[1]),
      take_registers = text.format(setting, "inc", shares[2]),
    })
  end,
}
