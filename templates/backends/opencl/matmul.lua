-- Matmul on a device. The kernels here need no local memory, and take work-groups of any size.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operands = require("templates.backends.opencl.operands")
local skinny = require("templates.backends.opencl.skinny")
local tensor = require("templates.backends.opencl.tensor")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local tiled = require("templates.backends.opencl.tiled")
local windows = require("templates.backends.opencl.windows")

local PACK = [[
/* Interleaves each four rows of A, and cuts B into panels of four columns. A work-item makes one vector. */
${opening}
    if (get_global_id(0) >= matmul.copied_vectors)
        return;
    const bool is_of_a = get_global_id(0) < matmul.copy_of_b.strides.offset;
    const tw_cl_packing packing = is_of_a ? matmul.copy_of_a : matmul.copy_of_b;
    ulong matrix = get_global_id(0) - packing.strides.offset;
    const long p = tw_take(&matrix, matmul.k), line = 4 * tw_take(&matrix, packing.shape.rows);
    const tw_share whole = {tw_batch_of(&packing.shape, matrix)};
    side from;
    if (is_of_a)
        see_a(&from, &matmul, a, &whole);
    else
        see_b(&from, &matmul, b, &whole);
    global factor *to = (global factor *)TW_WORKSPACE + 4 * get_global_id(0);
    for (int lane = 0; lane < 4; lane++)
        to[lane] = factor_at(&from, line + lane, p);
}
]]

local PANELS = [[
TW_VERB void add_products(acc_type *accs, factor4 x, factor4 y)
{
    ${multiply_adds}
}

/* A work-item multiplies one panel of A by one of B in registers, and leans on the caches instead of local memory. Four
 * lines of packed weights serve as a panel. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const long across = tw_take(&matrix, matmul.copy_of_b.shape.rows);
    const long down = tw_take(&matrix, matmul.copy_of_a.shape.rows);
    tw_share share;
    tw_find_share(&share, &matmul, matrix);
    const global factor4 *panels = (const global factor4 *)TW_WORKSPACE + share.first_k;
    const global factor4 *rows = panels + tw_at(&matmul.copy_of_a.strides, share.batch, down, 0);

    acc_type accs[16] = {0};
    if (matmul.is_packed) {
        side cols;
        see_b(&cols, &matmul, b, &share);
        const long4 j = min(4 * across + (long4)(0, 1, 2, 3), (long4)(cols.lines - 1));
        for (long p = 0; p < share.k; p += 4) {
            const factor4 s0 = four_along_k(&cols, j.s0, p), s1 = four_along_k(&cols, j.s1, p);
            const factor4 s2 = four_along_k(&cols, j.s2, p), s3 = four_along_k(&cols, j.s3, p);
            add_products(accs, rows[p], (factor4)(s0.x, s1.x, s2.x, s3.x));
            if (p + 1 < share.k)
                add_products(accs, rows[p + 1], (factor4)(s0.y, s1.y, s2.y, s3.y));
            if (p + 2 < share.k)
                add_products(accs, rows[p + 2], (factor4)(s0.z, s1.z, s2.z, s3.z));
            if (p + 3 < share.k)
                add_products(accs, rows[p + 3], (factor4)(s0.w, s1.w, s2.w, s3.w));
        }
    } else {
        const global factor4 *cols = panels + tw_at(&matmul.copy_of_b.strides, share.batch, across, 0);
        for (long p = 0; p < share.k; p++)
            add_products(accs, rows[p], cols[p]);
    }
    const acc_type finished[] = {${accs}}; /* a copy, so that the loop's own stay in registers */
#pragma unroll 1
    for (int at = 0; at < 16; at++)
        if (4 * down + at / 4 < matmul.shape.rows && 4 * across + at % 4 < matmul.shape.cols)
            TW_FINISH(finished[at], &share, 4 * down + at / 4, 4 * across + at % 4);
}
]]

local JOIN = [[
/* Adds up the partial accumulators of a K that was split, in the order of the parts, and finishes them. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const global acc_type *partial = (const global acc_type *)(TW_WORKSPACE + matmul.partials_at) + matrix;
    const ulong step = matmul.part_bytes / sizeof(acc_type);
    acc_type acc = 0;
#pragma unroll 16
    for (uint part = 0; part < matmul.joined_parts; part++)
        acc += partial[part * step];
    const long j = tw_take(&matrix, matmul.shape.cols), i = tw_take(&matrix, matmul.shape.rows);
    tw_share share;
    tw_find_share(&share, &matmul, matrix);
    TW_FINISH(acc, &share, i, j);
}
]]

local WEIGHTS = [[
/* Writes packed weights to out, as runtime/backends/opencl/weights.c describes them. A work-item takes one column. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const long j = tw_take(&matrix, matmul.shape.cols);
    const tw_share whole = {tw_batch_of(&matmul.shape, matrix)};
    global char *packed = out + tw_at(&matmul.out, whole.batch, 0, 0);
    side from;
    see_b(&from, &matmul, b, &whole);
    uint sum = 0;
    for (long p = 0; p < (long)matmul.part_k; p++) {
        const global char *source = from.data + j * from.line_stride + p * from.k_stride;
        element x = p < (long)matmul.k ? *(const global element *)source : 0;
        ${flip_and_sum}
        *(global element *)(packed + p * matmul.out.row + j * matmul.out.col) = x;
    }
    if (sizeof(element) == 1)
        ((global uint *)(packed + matmul.sums_at))[j] = sum;
    for (uint at = 0; matmul.has_bias && matrix == 0 && at < matmul.out_size; at++)
        out[matmul.partials_at + j * matmul.out_size + at] = bias[matmul.bias_at + j * matmul.bias_step + at];
}
]]

---@param type string
---@return table<string, string>
local function fields_for(type)
  local accs = list.times(16, function(at)
    return text.format("accs[$]", at)
  end)
  local multiply_adds = list.map(accs, function(acc, index)
    return text.format("$ = accumulate($, x.s$, y.s$);", acc, acc, math.floor((index - 1) / 4), (index - 1) % 4)
  end)
  return {
    accs = text.join(accs),
    multiply_adds = table.concat(multiply_adds, "\n    "),
    flip_and_sum = type == "s8" and "sum += x ^= p < (long)matmul.k ? from.flip : 0;" or "",
  }
end

---@param device Device
---@param type string
---@param tile Block
local function add_tiled(device, type, tile)
  tiled(device, type, tile, operands.frame(text.format("tw_matmul_$_tiled_$x$", type, tile.rows, tile.cols)))
end

---In multiples of the least side.
local DEFAULT_TILES = { { 4, 4 }, { 2, 2 }, { 1, 4 }, { 1, 1 } }

---@param device Device
---@param type string
local function tiles(device, type)
  local named = list.filter(device.config.blocks, function(choice)
    return choice.isa == "opencl" and choice.op.kernel_type(choice.type) == type
  end)
  table.sort(named, function(x, y)
    local x_area, y_area = x.block.rows * x.block.cols, y.block.rows * y.block.cols
    return x_area > y_area or x_area == y_area and x.block.rows > y.block.rows
  end)
  for _, choice in ipairs(named) do
    failure.at("--blocks=" .. choice.text, function()
      add_tiled(device, type, choice.block)
    end)
  end
  local least = thresholds.CL_LEAST_TILE
  -- 64 accumulators of 64 bits would take every register that a work-item has.
  local has_wide_accs = type == "f64" or type == "s16"
  for _, tile in ipairs(#named == 0 and DEFAULT_TILES or {}) do
    if not has_wide_accs or tile[2] < 4 then
      add_tiled(device, type, { rows = least * tile[1], cols = least * tile[2] })
    end
  end
end

local matmul = {}

local KERNELS = { pack = PACK, panels = PANELS, join = JOIN, weights = WEIGHTS }

---@param device Device
---@param type string
function matmul.general(device, type)
  if not operands.ARITHMETIC[type] then
    return
  end
  tiles(device, type)
  for _, role in ipairs(list.sorted_keys(KERNELS)) do
    local frame, fields = operands.frame(text.format("tw_matmul_$_$", type, role)), fields_for(type)
    fields.opening = frame.opening
    operands.add(device, type, frame, { role = role, block = { rows = 4, cols = 4 } }, function(k)
      operands.define(k, type, frame)
      k:text(KERNELS[role], fields)
    end)
  end
  for _, few in ipairs({ thresholds.CL_SKINNY_SIDE, 1 }) do
    local frame = operands.frame(text.format("tw_matmul_$_skinny$", type, few == 1 and "_1" or ""))
    skinny.add(device, type, { rows = few, cols = skinny.WIDE[type] }, frame)
  end
  if list.has(tensor.TYPES, type) then
    tensor.general(device, type)
  end
end

---A convolution that is a plain matmul takes matmul's schedules.
---@param device Device
---@param type string
function matmul.for_conv2d(device, type)
  matmul.general(device, type)
  windows(device, type, operands.frame("tw_conv2d_" .. type, thresholds.CL_WINDOW_PIXELS))
end

return matmul
