-- Matmul for a GPU with fast local memory. A work-group keeps two K tiles of A and of B there, and loads the next into
-- registers while it multiplies the current one. A work-item's accumulators are squares of 4 x 4, spread evenly over
-- the tile.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operands = require("templates.backends.opencl.operands")
local piece = require("templates.backends.opencl.piece")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local SIDES, DEPTH, PADDING = { 32, 64, 128 }, 16, 4

---Multiply-adds of f32 in a cycle of one compute unit, by the tile's shorter and longer side, as on an H100.
local SPEEDS =
  { [32] = { [32] = 60, [64] = 72, [128] = 83 }, [64] = { [64] = 100, [128] = 102 }, [128] = { [128] = 122 } }

---The k-steps before which the next K tile is stored to local memory. They are late enough for its loads to have
---landed, and apart, so that multiply-adds hide the stores. What is stored during the last K tile is never read.
local STORE_K_STEP = { a = DEPTH - 2, b = DEPTH - 1 }

---@class DeviceTiling: Block
---@field item Block a work-item's accumulators
---@field group integer work-items

local LOADER = [[
/* Carries one piece of four elements from each K tile of A or B into local memory, where a K tile has a row for
 * each k. Pieces lie along the dense direction of memory. Lines beyond the last repeat it, and their results are never
 * stored. */
typedef struct loader {
    const global char *next;
    int depth, last_lane, place;
} loader;

TW_VERB bool is_along_k(const side *side)
{
    return side->line_stride != sizeof(element);
}

/* Whether every piece is one aligned word. */
TW_VERB bool is_plain(const side *side)
{
    if (is_along_k(side))
        return tw_has_words(side->data, side->line_stride, side->k_stride, sizeof(element), sizeof(piece));
    return side->lines % 4 == 0 &&
           tw_has_words(side->data, side->k_stride, side->line_stride, sizeof(element), sizeof(piece));
}

TW_VERB void start(loader *x, const side *side, long first_line, uint width, uint index)
{
    const bool along_k = is_along_k(side);
    const int line = along_k ? index / (${depth} / 4) : index % (width / 4) * 4;
    const long last = side->lines - 1, source = min(first_line + line, along_k ? last : last & ~3L);
    x->depth = along_k ? index % (${depth} / 4) * 4 : index / (width / 4);
    x->last_lane = along_k ? 3 : min(last - source, 3L);
    x->place = x->depth * (width + ${padding}) + line;
    x->next = side->data + source * side->line_stride + x->depth * side->k_stride;
}

/* Element by element, from the K tile that is `first_k` further on, with zeros from `depth` on. */
TW_VERB factor4 fetch_any(const loader *x, const side *side, long first_k, int depth)
{
    const long stride = is_along_k(side) ? side->k_stride : (long)sizeof(element);
    factor lanes[4];
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        const global char *from = x->next + first_k * side->k_stride + min(lane, x->last_lane) * stride;
        const bool is_there = depth == ${depth} || x->depth + (is_along_k(side) ? lane : 0) < depth;
        lanes[lane] = is_there ? to_factor(side, *(const global element *)from) : 0;
    }
    return (factor4)(lanes[0], lanes[1], lanes[2], lanes[3]);
}

TW_VERB factor4 fetch_plain(const loader *x, const side *side)
{
    const piece whole = {((const global piece *)x->next)->word};
    return (factor4)(to_factor(side, whole.lanes[0]), to_factor(side, whole.lanes[1]), to_factor(side, whole.lanes[2]),
                     to_factor(side, whole.lanes[3]));
}

TW_VERB void store_local(const loader *x, const side *side, int width, local factor4 *k_tile, factor4 factors)
{
    local factor *to = (local factor *)k_tile + x->place;
    const int pitch = width + ${padding};
    if (is_along_k(side)) {
        to[0] = factors.s0;
        to[pitch] = factors.s1;
        to[2 * pitch] = factors.s2;
        to[3 * pitch] = factors.s3;
    } else {
        *(local factor4 *)to = factors;
    }
}
]]

local OPENING = [[
local factor4 a_k_tiles[2][${depth} * ${a_pitch}], b_k_tiles[2][${depth} * ${b_pitch}];
ulong matrix = get_group_id(0);
const long b_first = tw_take(&matrix, tw_divide_up(matmul.shape.cols, ${cols})) * ${cols};
const long a_first = tw_take(&matrix, tw_divide_up(matmul.shape.rows, ${rows})) * ${rows};
tw_share share;
side a_side, b_side;
tw_find_share(&share, &matmul, matrix);
see_a(&a_side, &matmul, a, &share);
see_b(&b_side, &matmul, b, &share);
const bool are_plain = is_plain(&a_side) && is_plain(&b_side);

/* 32 neighbours cover 4 x 8 squares, the shape for which they read the least from local memory. */
const uint item = get_local_id(0);
const uint x = item % 8 + item / 32 % ${bands} * 8, y = item % 32 / 8 + item / 32 / ${bands} * 4;

/* The last K tile, which may be short, goes first. */
long remaining = (share.k - 1) / ${depth};
const int last_depth = share.k - remaining * ${depth};
]]

local FIRST_FETCH = [[
loader from_${x};
start(&from_${x}, &${side}_side, ${side}_first, ${width}, item + ${skipped});
factor4 next_${x} = fetch_any(&from_${x}, &${side}_side, remaining * ${depth}, last_depth);
]]

local STORE_PLAIN = [[
/* With nothing to add, four accumulators at a time go straight out. */
global char *corner = TW_OUT(&share) + a_first * matmul.out.row + b_first * matmul.out.col;
const int rows_left = min((long)matmul.shape.rows - a_first, ${rows}L) - y * 4;
const int squares_left = min((long)matmul.shape.cols - b_first, ${cols}L) / 4 - x;
const bool is_bare = !(matmul.has_c | matmul.has_bias | matmul.epilogue.scaled | matmul.epilogue.clamped);
const bool is_dense = tw_has_words(corner, matmul.out.row, matmul.out.col, sizeof(factor), sizeof(factor4));
]]

local FINISH = [[
#pragma unroll 1
for (int at = 0; at < ${count}; at++) {
    const int r = at / ${across}, s = at % ${across};
    const long i = a_first + r / 4 * ${row_stride} + y * 4 + r % 4, j = b_first + s / 4 * ${col_stride} + x * 4 + s % 4;
    if (i < matmul.shape.rows && j < matmul.shape.cols)
        TW_FINISH(accs[at], &share, i, j);
}
]]

---Prints a line for each piece that a work-item loads.
---@param k Builder
---@param tiling DeviceTiling
---@param line string as for text.fill
---@param only? string "a" or "b"
local function each_loader(k, tiling, line, only)
  local widths = { a = tiling.rows, b = tiling.cols }
  for _, side in ipairs(only and { only } or { "a", "b" }) do
    for part = 0, widths[side] * DEPTH / 4 / tiling.group - 1 do
      local name = text.format("$$", side, part)
      k:text(line, { x = name, side = side, width = widths[side], skipped = part * tiling.group, depth = DEPTH })
    end
  end
end

---@param k Builder
---@param tiling DeviceTiling
---@param k_tile string
---@param only? string
local function store_local(k, tiling, k_tile, only)
  local line = "store_local(&from_${x}, &${side}_side, ${width}, ${side}_k_tiles[" .. k_tile .. "], next_${x});"
  each_loader(k, tiling, line, only)
end

---@param k Builder
---@param tiling DeviceTiling
---@param accs string[][]
local function multiply_k_tile(k, tiling, accs)
  k:comment("Stores go only to the other K tile, which no one reads until the barrier, so one barrier is enough.")
  k:text("#pragma unroll")
  k:loop(text.format("int p = 0; p < $; p++", DEPTH), function()
    for _, side in ipairs({ "a", "b" }) do
      k:when(text.format("p == $", STORE_K_STEP[side]), function()
        store_local(k, tiling, "k_tile ^ 1", side)
      end)
    end
    for _, side in ipairs({ { "a", "rows", "y" }, { "b", "cols", "x" } }) do
      local name, width, own = side[1], tiling[side[2]], tiling.item[side[2]]
      for square = 0, own / 4 - 1 do
        local position = text.format("p * $ + $ + $", (width + PADDING) / 4, square * width / own, side[3])
        k:line("const factor4 $$ = $_k_tiles[k_tile][$];", name, square, name, position)
      end
    end
    for r = 0, #accs - 1 do
      for nth = 0, #accs[1] - 1 do
        -- Each row starts on the column that ended the last, which spares a read of the register file.
        local s = r % 2 == 0 and nth or #accs[1] - 1 - nth
        local acc = accs[r + 1][s + 1]
        k:line("$ = accumulate($, a$.s$, b$.s$);", acc, acc, math.floor(r / 4), r % 4, math.floor(s / 4), s % 4)
      end
    end
  end)
end

---@param k Builder
---@param tiling DeviceTiling
---@param accs string[][]
local function store_plain(k, tiling, accs)
  k:text(STORE_PLAIN, tiling --[[@as table]])
  k:when("is_bare && is_dense && matmul.shape.cols % 4 == 0", function()
    for r, row in ipairs(accs) do
      for s = 1, #row, 4 do
        local down, across =
          math.floor((r - 1) / 4) * 4 * tiling.rows / #accs + (r - 1) % 4, (s - 1) / 4 * tiling.cols / #row
        k:line("if ($ < rows_left && $ < squares_left)", down, across)
        local statement = "    ((global factor4 *)(corner + (y * 4 + $) * matmul.out.row))[x + $] = (factor4)($);"
        k:line(statement, down, across, table.concat(row, ", ", s, s + 3))
      end
    end
    k:line("return;")
  end)
end

---@param k Builder
---@param type string
---@param tiling DeviceTiling
---@param frame Frame
local function body(k, type, tiling, frame)
  k:text(OPENING, {
    depth = DEPTH,
    rows = tiling.rows,
    cols = tiling.cols,
    a_pitch = (tiling.rows + PADDING) / 4,
    b_pitch = (tiling.cols + PADDING) / 4,
    bands = tiling.cols / tiling.item.cols / 8,
  })
  each_loader(k, tiling, FIRST_FETCH)
  k:blank()
  local accs = list.times(tiling.item.rows, function(r)
    local row = list.times(tiling.item.cols, function(s)
      return text.format("c$_$", r, s)
    end)
    k:line("acc_type $ = 0;", table.concat(row, " = 0, "))
    return row
  end)

  store_local(k, tiling, "0")
  k:loop("int k_tile = 0; remaining >= 0; remaining--, k_tile ^= 1", function()
    k:line("barrier(CLK_LOCAL_MEM_FENCE);")
    k:when("remaining > 0", function()
      k:when("are_plain", function()
        each_loader(k, tiling, "next_${x} = fetch_plain(&from_${x}, &${side}_side);")
      end, function()
        each_loader(k, tiling, "next_${x} = fetch_any(&from_${x}, &${side}_side, 0, ${depth});")
      end)
      each_loader(k, tiling, "from_${x}.next += ${depth} * ${side}_side.k_stride;")
    end)
    multiply_k_tile(k, tiling, accs)
  end)
  k:blank()
  if (type == "f32" or type == "f64") and not frame.has_steps then
    store_plain(k, tiling, accs)
  end
  k:line("const acc_type accs[] = {$};", text.join(list.flatten(accs)))
  k:text(FINISH, {
    count = #accs * #accs[1],
    across = #accs[1],
    row_stride = 4 * tiling.rows / #accs,
    col_stride = 4 * tiling.cols / #accs[1],
  })
end

---@param device Device
---@param type string
---@param tile Block
---@param frame Frame
---@return DeviceKernel
return function(device, type, tile, frame)
  if not list.has(SIDES, tile.rows) or not list.has(SIDES, tile.cols) then
    failure.raise("a side of an OpenCL tile is one of $, not $x$", text.join(SIDES), tile.rows, tile.cols)
  end
  local item = { rows = tile.rows < 64 and 4 or 8, cols = tile.cols < 128 and 4 or 8 }
  local group = math.floor(tile.rows * tile.cols / (item.rows * item.cols))
  local tiling = { rows = tile.rows, cols = tile.cols, item = item, group = group }
  local local_bytes = 2 * DEPTH * (tile.rows + tile.cols + 2 * PADDING) * math.max(types.get(type).size, 4)
  local record = { role = "tiled", block = tile, group_size = group, local_bytes = local_bytes }
  record.speed = SPEEDS[math.min(tile.rows, tile.cols)][math.max(tile.rows, tile.cols)]
  return operands.add(device, type, frame, record, function(k)
    piece.declare(k, "piece", type, 4)
    operands.define(k, type, frame)
    k:text(LOADER, { depth = DEPTH, padding = PADDING })
    k:blank()
    k:line("__attribute__((reqd_work_group_size($, 1, 1)))", group)
    k:opened(frame.opening, function()
      body(k, type, tiling, frame)
    end)
  end)
end
