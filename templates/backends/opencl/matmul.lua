-- Matmul on a device. The schedules here take work-groups of any size; tiled.lua and tensor.lua have the others.
local failure = require("gen.base.failure")
local line_up = require("templates.backends.opencl.tensor_pack")
local list = require("gen.base.list")
local product = require("templates.backends.opencl.operands")
local tensor = require("templates.backends.opencl.tensor")
local text = require("gen.base.text")
local tiled = require("templates.backends.opencl.tiled")

local PACK = [[
/* Interleaves each four rows of A, and cuts B into panels of four columns. A work-item makes one vector. */
${opening}
    if (get_global_id(0) >= product.packed_vectors)
        return;
    const bool is_of_a = get_global_id(0) < product.packed_b.strides.offset;
    const tw_cl_packing packing = is_of_a ? product.packed_a : product.packed_b;
    ulong matrix = get_global_id(0) - packing.strides.offset;
    const long p = tw_take(&matrix, product.k), line = 4 * tw_take(&matrix, packing.shape.rows);
    const long4 batch = tw_batch_of(&packing.shape, matrix);
    side from;
    if (is_of_a)
        see_a(&from, &product, a, batch);
    else
        see_b(&from, &product, b, batch);
    global factor *to = (global factor *)tw_next_line(workspace + product.workspace_at) + 4 * get_global_id(0);
    for (int lane = 0; lane < 4; lane++)
        to[lane] = factor_at(&from, line + lane, p);
}
]]

local PANELS = [[
/* A work-item multiplies one panel of A by one of B in registers, and leans on the caches instead of local memory. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= product.items)
        return;
    const long across = tw_take(&matrix, product.packed_b.shape.rows);
    const long down = tw_take(&matrix, product.packed_a.shape.rows);
    const long4 batch = tw_batch_of(&product.shape, matrix);
    const global factor4 *panels = (const global factor4 *)tw_next_line(workspace + product.workspace_at);
    const global factor4 *rows = panels + tw_at(&product.packed_a.strides, batch, down, 0);
    const global factor4 *cols = panels + tw_at(&product.packed_b.strides, batch, across, 0);

    sum_type ${declarations};
    for (ulong p = 0; p < product.k; p++) {
        const factor4 x = rows[p], y = cols[p];
        ${steps}
    }
    const sum_type sums[] = {${sums}};
#pragma unroll 1
    for (int at = 0; at < 16; at++)
        if (4 * down + at / 4 < product.shape.rows && 4 * across + at % 4 < product.shape.cols)
            TW_FINISH(sums[at], batch, 4 * down + at / 4, 4 * across + at % 4);
}
]]

local SKINNY = [[
/* For a few rows or columns, where the time goes into reading the other operand once. k_lanes work-items share each
 * accumulator, and they are neighbours if the operand is dense along K. */
${opening}
    local sum_type shares[256];
    const int item = get_local_id(0), lanes = product.k_lanes, group_sums = get_local_size(0) / lanes;
    const bool along_k = product.lanes_are_neighbours;
    const int lane = along_k ? item % lanes : item / group_sums, own = along_k ? item / lanes : item % group_sums;
    ulong matrix = get_group_id(0) * group_sums + own;
    const bool has_sum = matrix < product.items;
    const long j = tw_take(&matrix, product.shape.cols), i = tw_take(&matrix, product.shape.rows);
    const long4 batch = tw_batch_of(&product.shape, matrix);

    sum_type sum = 0;
    if (has_sum) {
        side rows, cols;
        see_a(&rows, &product, a, batch);
        see_b(&cols, &product, b, batch);
#pragma unroll 4
        for (long p = lane; p < product.k; p += lanes)
            sum = accumulate(sum, factor_at(&rows, i, p), factor_at(&cols, j, p));
    }
    shares[lane * group_sums + own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_sum && lane == 0) {
        for (int other = 1; other < lanes; other++)
            sum += shares[other * group_sums + own];
        TW_FINISH(sum, batch, i, j);
    }
}
]]

---@return table<string, string>
local function register_block()
  local sums = list.times(16, function(at)
    return text.format("c$_$", math.floor(at / 4), at % 4)
  end)
  local steps = list.map(sums, function(sum)
    return text.format("$ = accumulate($, x.s$, y.s$);", sum, sum, sum:sub(2, 2), sum:sub(4))
  end)
  return {
    sums = text.join(sums),
    declarations = table.concat(sums, " = 0, ") .. " = 0",
    steps = table.concat(steps, "\n        "),
  }
end

---@param device Device
---@param type string
---@param tile Block
local function add_tiled(device, type, tile)
  tiled(device, type, tile, product.frame(text.format("tw_matmul_$_tiled_$x$", type, tile.rows, tile.cols)))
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
  -- 64 sums of 64 bits would take every register that a work-item has.
  local has_wide_sums = type == "f64" or type == "s16"
  local default_sides = has_wide_sums and { 2 * least, least } or { 4 * least, 2 * least, least }
  for _, side in ipairs(#named == 0 and default_sides or {}) do
    add_tiled(device, type, { rows = side, cols = side })
  end
end

local matmul = {}

local SCHEDULES = { pack = PACK, panels = PANELS, skinny = SKINNY }

---@param device Device
---@param type string
---@param role "pack"|"panels"|"skinny"
---@param frame Frame
---@return DeviceKernel
function matmul.schedule(device, type, role, frame)
  local record = { role = role, block = { rows = 4, cols = 4 }, local_bytes = role == "skinny" and 256 * 8 or nil }
  return product.add(device, type, frame, record, function(k)
    local fields = register_block()
    fields.opening = frame.opening
    product.define(k, type, frame)
    k:text(SCHEDULES[role], fields)
  end)
end

---@param device Device
---@param type string
function matmul.general(device, type)
  if not product.ARITHMETIC[type] then
    return
  end
  tiles(device, type)
  for _, role in ipairs(list.sorted_keys(SCHEDULES)) do
    matmul.schedule(device, type, role, product.frame(text.format("tw_matmul_$_$", type, role)))
  end
  if tensor.FORMS[type] then
    line_up(device, type)
    for _, tiling in ipairs(tensor.TILINGS) do
      tensor.tiled(device, type, tiling)
    end
  end
end

return matmul
