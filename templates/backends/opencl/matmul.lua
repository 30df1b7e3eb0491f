-- Matmul on a device. The schedules here take work-groups of any size; tiled.lua and tensor.lua have the others.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operands = require("templates.backends.opencl.operands")
local tensor = require("templates.backends.opencl.tensor")
local tensor_pack = require("templates.backends.opencl.tensor_pack")
local text = require("gen.base.text")
local tiled = require("templates.backends.opencl.tiled")

local PACK = [[
/* Interleaves each four rows of A, and cuts B into panels of four columns. A work-item makes one vector. */
${opening}
    if (get_global_id(0) >= matmul.packed_vectors)
        return;
    const bool is_of_a = get_global_id(0) < matmul.packed_b.strides.offset;
    const tw_cl_packing packing = is_of_a ? matmul.packed_a : matmul.packed_b;
    ulong matrix = get_global_id(0) - packing.strides.offset;
    const long p = tw_take(&matrix, matmul.k), line = 4 * tw_take(&matrix, packing.shape.rows);
    const long4 batch = tw_batch_of(&packing.shape, matrix);
    side from;
    if (is_of_a)
        see_a(&from, &matmul, a, batch);
    else
        see_b(&from, &matmul, b, batch);
    global factor *to = (global factor *)tw_next_line(workspace + matmul.workspace_at) + 4 * get_global_id(0);
    for (int lane = 0; lane < 4; lane++)
        to[lane] = factor_at(&from, line + lane, p);
}
]]

local PANELS = [[
/* A work-item multiplies one panel of A by one of B in registers, and leans on the caches instead of local memory. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const long across = tw_take(&matrix, matmul.packed_b.shape.rows);
    const long down = tw_take(&matrix, matmul.packed_a.shape.rows);
    const long4 batch = tw_batch_of(&matmul.shape, matrix);
    const global factor4 *panels = (const global factor4 *)tw_next_line(workspace + matmul.workspace_at);
    const global factor4 *rows = panels + tw_at(&matmul.packed_a.strides, batch, down, 0);
    const global factor4 *cols = panels + tw_at(&matmul.packed_b.strides, batch, across, 0);

    acc_type ${declarations};
    for (ulong p = 0; p < matmul.k; p++) {
        const factor4 x = rows[p], y = cols[p];
        ${multiply_adds}
    }
    const acc_type accs[] = {${accs}};
#pragma unroll 1
    for (int at = 0; at < 16; at++)
        if (4 * down + at / 4 < matmul.shape.rows && 4 * across + at % 4 < matmul.shape.cols)
            TW_FINISH(accs[at], batch, 4 * down + at / 4, 4 * across + at % 4);
}
]]

local SKINNY = [[
/* For a few rows or columns, where the time goes into reading the other operand once. k_lanes work-items share each
 * accumulator, and they are neighbours if the operand is dense along K. */
${opening}
    local acc_type shares[256];
    const int item = get_local_id(0), lanes = matmul.k_lanes, group_accs = get_local_size(0) / lanes;
    const bool along_k = matmul.lanes_are_neighbours;
    const int lane = along_k ? item % lanes : item / group_accs, own = along_k ? item / lanes : item % group_accs;
    ulong matrix = get_group_id(0) * group_accs + own;
    const bool has_acc = matrix < matmul.items;
    const long j = tw_take(&matrix, matmul.shape.cols), i = tw_take(&matrix, matmul.shape.rows);
    const long4 batch = tw_batch_of(&matmul.shape, matrix);

    acc_type acc = 0;
    if (has_acc) {
        side rows, cols;
        see_a(&rows, &matmul, a, batch);
        see_b(&cols, &matmul, b, batch);
#pragma unroll 4
        for (long p = lane; p < matmul.k; p += lanes)
            acc = accumulate(acc, factor_at(&rows, i, p), factor_at(&cols, j, p));
    }
    shares[lane * group_accs + own] = acc;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_acc && lane == 0) {
        for (int other = 1; other < lanes; other++)
            acc += shares[other * group_accs + own];
        TW_FINISH(acc, batch, i, j);
    }
}
]]

local WINDOWS = [[
/* A work-item sums one window of a convolution for one channel of out, and leaves out the padding. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const tw_convolution *windows = &matmul.convolution;
    const tw_axis y = windows->y, x = windows->x;
    const long j = tw_take(&matrix, matmul.shape.cols);
    ulong image = matrix;
    const long column = tw_take(&image, x.outputs), line = tw_take(&image, y.outputs);
    const long i = tw_take(&matrix, matmul.shape.rows), channels = matmul.k != 0 ? windows->channels : 0;
    const long corner = image * windows->image_step + j / (matmul.shape.cols / windows->groups) * channels +
                        (line * y.stride - y.before) * y.in_step + (column * x.stride - x.before) * x.in_step;
    const long first_tap = tw_taps_before(&x, column, 0), end_tap = tw_taps_before(&x, column, x.size);

    side pixels = {a + matmul.a.offset, 0, sizeof(element), 1, matmul.a_flip, matmul.a_zero}, filter;
    see_b(&filter, &matmul, b, 0);
    acc_type acc = 0;
    for (long r = tw_taps_before(&y, line, 0), end = tw_taps_before(&y, line, y.size); r < end; r++) {
        for (long tap = first_tap; tap < end_tap; tap++) {
            const long at = corner + r * y.dilation * y.in_step + tap * x.dilation * x.in_step;
            for (long p = 0; p < channels; p++)
                acc = accumulate(acc, factor_at(&pixels, 0, at + p),
                                 factor_at(&filter, j, (r * x.taps + tap) * channels + p));
        }
    }
    TW_FINISH(acc, tw_batch_of(&matmul.shape, matrix), i, j);
}
]]

---@return table<string, string>
local function register_block()
  local accs = list.times(16, function(at)
    return text.format("c$_$", math.floor(at / 4), at % 4)
  end)
  local multiply_adds = list.map(accs, function(acc)
    return text.format("$ = accumulate($, x.s$, y.s$);", acc, acc, acc:sub(2, 2), acc:sub(4))
  end)
  return {
    accs = text.join(accs),
    declarations = table.concat(accs, " = 0, ") .. " = 0",
    multiply_adds = table.concat(multiply_adds, "\n        "),
  }
end

---@param device Device
---@param type string
---@param tile Block
local function add_tiled(device, type, tile)
  tiled(device, type, tile, operands.frame(text.format("tw_matmul_$_tiled_$x$", type, tile.rows, tile.cols)))
end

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
  local least = require("templates.thresholds").CL_LEAST_TILE
  -- 64 accumulators of 64 bits would take every register that a work-item has.
  local has_wide_accs = type == "f64" or type == "s16"
  local default_sides = has_wide_accs and { 2 * least, least } or { 4 * least, 2 * least, least }
  for _, side in ipairs(#named == 0 and default_sides or {}) do
    add_tiled(device, type, { rows = side, cols = side })
  end
end

local matmul = {}

local SCHEDULES = { pack = PACK, panels = PANELS, skinny = SKINNY, conv2d = WINDOWS }

---@param device Device
---@param type string
---@param role "pack"|"panels"|"skinny"|"conv2d"
---@param frame Frame
---@return DeviceKernel
function matmul.schedule(device, type, role, frame)
  local record = { role = role, block = { rows = 4, cols = 4 }, local_bytes = role == "skinny" and 256 * 8 or nil }
  return operands.add(device, type, frame, record, function(k)
    local fields = register_block()
    fields.opening = frame.opening
    operands.define(k, type, frame)
    k:text(SCHEDULES[role], fields)
  end)
end

---@param device Device
---@param type string
function matmul.general(device, type)
  if not operands.ARITHMETIC[type] then
    return
  end
  tiles(device, type)
  for _, role in ipairs({ "pack", "panels", "skinny" }) do
    matmul.schedule(device, type, role, operands.frame(text.format("tw_matmul_$_$", type, role)))
  end
  if tensor.PTX[type] then
    tensor_pack(device, type)
    for _, tiling in ipairs(tensor.TILINGS) do
      tensor.tiled(device, type, tiling)
    end
  end
end

---Windows of one tap take matmul's schedules.
---@param device Device
---@param type string
function matmul.for_conv2d(device, type)
  matmul.general(device, type)
  matmul.schedule(device, type, "conv2d", operands.frame("tw_conv2d_" .. type))
end

return matmul
