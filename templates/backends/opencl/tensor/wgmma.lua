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
 * What goes there last is its backlog, which it works off bit by bit during the next tile. The epilogue then overlaps
 * the multiplications, and the groups' loads do not wait behind a burst of stores. */
enum { HALF = COLS / 2, STRIPS = HALF / 32, BUFFER_BYTES = ${buffer_bytes} };

typedef struct backlog {
    global char *to; /* bare accumulators leave by the copy engine, and each work-item sends one row */
    uint from;
    int bytes;
    tile t; /* others go through the epilogue */
    int col, strips_left;
} backlog;

TW_VERB void send_row(backlog *x)
{
    if (x->bytes > 0)
        __asm__ volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\ncp.async.bulk.commit_group;"
                         ::"l"(x->to), "r"(x->from), "r"(x->bytes) : "memory");
    x->bytes = 0;
}

#define FINISH_NEXT_STRIP(x)                                                                     \
    do {                                                                                         \
        const int strip_col = 32 * --(x).strips_left;                                            \
        FINISH_STRIP(buffer + 4 * strip_col, HALF + 8, terms, (x).t, 16 * warp, (x).col + strip_col, lane) \
    } while (0)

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
        backlog late = {0};
        for (uint index = get_group_id(0); index < tiles; index += get_num_groups(0)) {
            tile t;
            line_sums sums;
            find_tile(&t, &matmul, index);
            start_sums(&sums, &matmul, &t, b, item);
            if (item < COLS && t.j + item < matmul.shape.cols)
                TW_PREFETCH_COLUMN(t.j + item);
            const int span = min(t.stages, 64), row_is_due = (lane * WARPS + warp) * span / (16 * WARPS);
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
                if (done == row_is_due)
                    send_row(&late);
                while (late.strips_left != 0 &&
                       2 * STRIPS * (span - done - 1) < (2 * late.strips_left - warp / 4) * span)
                    FINISH_NEXT_STRIP(late);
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
            const long i = t.i + 16 * warp + lane;
            const bool are_bare = is_bare(&matmul, TW_OUT(&t.share)), has_a_row = lane < 16 && i < matmul.shape.rows;
            const int size = !IS_CENTRED && are_bare && matmul.out_size == 2 ? 2 : 4;

            /* Each step first empties the buffer. Then step 1 fills it with the left half, step 2 with the right one,
             * and step 4 with halves. Step 8 only empties it, after the last tile. */
            int steps = (size == 2 ? 4 : 3) | (index + get_num_groups(0) >= tiles) << 3;
#pragma unroll 1
            for (int step; steps != 0; steps ^= step) {
                step = steps & -steps;
                send_row(&late);
                while (late.strips_left != 0)
                    FINISH_NEXT_STRIP(late);
                __asm__ volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
                SYNC_WARP();
                if (step == 8)
                    break;
                if (step & 1)
                    stage_rows(buffer, HALF + 8, accs, HALF / 2, 4, lane);
                if (step & 2)
                    stage_rows(buffer, HALF + 8, accs + HALF / 2, HALF / 2, 4, lane);
                if (step & 4 && !IS_CENTRED)
                    stage_rows(buffer, COLS + 8, accs, HALF, 2, lane);
                if (are_bare)
                    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
                SYNC_WARP();
                const int col = step == 2 ? HALF : 0, width = size == 2 ? COLS : HALF;
                const int present = min((long)matmul.shape.cols - t.j - col, (long)width);
                late = (backlog){TW_OUT(&t.share) + i * matmul.out.row + (t.j + col) * size,
                                 (uint)(size_t)buffer + lane * (width + 8) * size,
                                 are_bare && has_a_row ? present * size : 0, t, col, are_bare ? 0 : STRIPS};
            }
        }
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
    { rows = 128, cols = 256, slabs = 3, speed = 1900 },
    { rows = 128, cols = 192, slabs = 4, speed = 1850 },
    { rows = 128, cols = 128, slabs = 5, speed = 1650 },
    { rows = 128, cols = 64, slabs = 8, speed = 1100 },
    { rows = 64, cols = 128, slabs = 3, speed = 1150 },
    { rows = 64, cols = 64, slabs = 6, speed = 850 },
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
    local shares = tiling.rows > 64 and { 72, 216 } or { 72, 184 }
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
