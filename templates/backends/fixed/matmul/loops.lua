-- A fixed-shape matmul in register tiles. For each cache block of columns and each micro-panel of rows, the tiles go
-- through all of K. Unless the matmul is small, each accumulator is one chain of multiply-adds, as in the general
-- kernels, and so it has the same bits.
--
-- An operand that the tiles cannot read in place is staged: it is packed into a buffer, once for its cache block or
-- micro-panel. If that would not fit, each tile stages it again, a part of K at a time.

local folded = require("templates.backends.fixed.matmul.folded")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local pack = require("templates.backends.fixed.matmul.pack")
local size = require("gen.lang.size")
local thresholds = require("templates.thresholds")
local tile = require("templates.backends.fixed.matmul.tile")
local tiling = require("templates.backends.fixed.matmul.tiling")
local types = require("gen.lang.types")
local weights = require("templates.backends.fixed.matmul.weights")

local STACK_BYTES = { a = 12 * 1024, b = 16 * 1024 }
local WORKSPACE_BYTES = { a = 256 * 1024, b = 2 * 1024 * 1024 }

---A matmul of up to this many multiply-adds is too small to share among threads.
local SMALL_PRODUCT = 2 ^ 20

---The most columns in one cache block. It bounds the array of the zero points' terms, which is on the stack.
local WIDEST_STAGED = { usual = 512, on_microcontrollers = 32 }

---@class Tiles
---@field job Job
---@field a? Pointer the buffers for staging, if there is any
---@field b? Pointer
---@field hoists_a boolean
---@field hoists_b boolean
---@field centre integer taken from each element of A as it is staged, in place of the columns' terms
---@field panels? Pointer packed weights

---@param job Job
---@param rows integer
---@param cols integer
---@param body fun(j: Size, cols: integer)
local function each_tile(job, rows, cols, body)
  local k, vectors = job.k, job.schedule.tiling.vectors or assert(tiling.best_width(job, rows))
  if job.schedule.b_is ~= "in place" or not job.dot.float then
    k:pieces("j", cols, job.dot:widest(rows, vectors) * job.lanes, body)
    return
  end
  local groups, first = tiling.even(math.ceil(cols / job.lanes), vectors), 0
  for index, group in ipairs(groups) do
    local width, has_ragged = group.size * job.lanes, index == #groups and cols % job.lanes ~= 0
    local whole = group.count - (has_ragged and 1 or 0)
    k:iterate("j", first, whole, width, function(j)
      body(j, width)
    end)
    first = first + whole * width
    k:iterate("j", first, has_ragged and 1 or 0, width, function(j)
      body(j, cols - first)
    end)
  end
end

---@param job Job
---@param body fun(i: Size, rows: integer)
local function each_micro_panel(job, body)
  local k, m, most, pair = job.k, job.problem.rows, job.schedule.tiling.rows, job.dot.rows
  if type(m) == "string" then
    k:each_group("i", m, list.unique({ most, math.min(most, 2), 1 }), function(rows)
      body("i", rows)
    end)
  elseif pair > 1 then
    k:pieces("i", m, most, body)
  else
    tiling.each_even(k, m, most, body)
  end
end

---@param t Tiles
---@param i Size
---@param rows integer
---@return ViewSource
local function source_of_a(t, i, rows)
  local job, staged = t.job, t.a
  if not staged then
    return pack.rows(job, job.element(job.x.a, i, 0), job.x.a.row, job.x.a.col)
  end
  local function stage(p, depth)
    return pack.rows(job, staged, pack.stage_a(job, staged, { i = i, rows = rows, p = p, depth = depth }, t.centre), 1)
  end
  return t.hoists_a and stage(0, job.x.k) or function(p, depth)
    return stage(p, depth)(0, depth)
  end
end

---@param t Tiles
---@param first Size column of the cache block
---@param cols integer
---@return fun(j: Size, cols: integer): ViewSource for columns of the cache block
local function sources_of_b(t, first, cols)
  local job, staged = t.job, t.b
  local panel = staged and t.hoists_b and pack.stage_b(job, staged, { j = first, cols = cols, p = 0, depth = job.x.k })
  return function(j, width)
    if t.panels then
      return function(p)
        local view = weights.view(job, t.panels, weights.panel(job), size.plus(first, j), p)
        view.is_in_l2 = job.x.k * job.problem.cols * types.get(job.x.type).size > thresholds.SMALL_B_BYTES
        return view
      end
    elseif not staged then
      return pack.columns(job, size.plus(first, j))
    end
    return panel and pack.panels(job, staged, panel, j)
      or function(p, depth)
        local area = { j = size.plus(first, j), cols = width, p = p, depth = depth }
        return pack.panels(job, staged, pack.stage_b(job, staged, area), 0)(0, depth)
      end
  end
end

---@param t Tiles
---@param first Size
---@param cols integer
local function one_cache_block(t, first, cols)
  local job, k = t.job, t.job.k
  local b_for, column_terms = sources_of_b(t, first, cols), nil
  if job.zero.a ~= t.centre and not t.panels then
    column_terms = job:on_stack("column_terms", "s32", size.round_up(cols, job.lanes))
    k:pieces("j", cols, job.schedule.nr, function(j, width)
      k:scope(function()
        for v, spot in
          ipairs(microkernel.print(tile.of(job, 1, width, { a = pack.ones(job.dot.a), b = b_for(j, width) }))[1])
        do
          k:store(column_terms:at(size.plus(j, (v - 1) * job.lanes)), job.zero:column_term(k, spot.value))
        end
      end)
    end)
  end
  each_micro_panel(job, function(i, rows)
    local a, row_terms = source_of_a(t, i, rows), nil
    if job.zero.b ~= 0 then
      row_terms = job:on_stack("row_terms", "s32", rows * job.lanes)
      k:scope(function()
        for r, spots in ipairs(microkernel.print(tile.of(job, rows, job.lanes, { a = a, b = pack.ones("s8") }))) do
          k:store(row_terms:at((r - 1) * job.lanes), job.zero:row_term(k, spots[1].value))
        end
      end)
    end
    each_tile(job, rows, cols, function(j, width)
      local area = { i = i, rows = rows, j = size.plus(first, j), cols = width, is_padded = true }
      local function from_cache_block(column)
        return assert(column_terms):at(size.plus(j, column))
      end
      local terms = { rows = row_terms, columns = column_terms and from_cache_block or weights.terms(job, area.j) }
      tile.print(job, area, terms, tile.of(job, rows, width, { a = a, b = b_for(j, width) }))
    end)
    tile.follow(job, { i = i, rows = rows, j = first, cols = cols })
  end)
end

---@param job Job
---@param room number bytes to stage B in
local function choose_b_strategy(job, room)
  local x, dot, schedule, m, n = job.x, job.dot, job.schedule, job.problem.rows, job.problem.cols
  local element = types.get(x.type).size
  local has_dense_rows = dot.depth == 1 and x.b.col == 1
  local is_readable = has_dense_rows and not job.zero.b_flips and (dot.float or n % job.lanes == 0)
  local is_reused = type(m) == "number" and m > 4 * job.block.rows
  local is_large = x.k * x.b.row * element > thresholds.SMALL_B_BYTES
  local gains = is_reused and is_large and x.k * schedule.nr * element <= room
  schedule.b_is = x.packed and "packed" or is_readable and not gains and "in place" or "staged"
  schedule.nr = math.min(schedule.nr, size.round_up(n, job.lanes))
  local column_bytes = size.round_up(x.k, dot.depth) * element
  while schedule.b_is == "staged" and schedule.nr % (2 * job.lanes) == 0 and column_bytes * schedule.nr > room do
    schedule.nr = math.floor(schedule.nr / 2)
  end
end

---@param job Job
---@param room { a: number, b: number }
local function multiply(job, room)
  local x, dot, n = job.x, job.dot, job.schedule.cols
  local element, a_size = types.get(x.type).size, types.get(dot.a).size
  local rows = math.min(job.schedule.tiling.rows, size.known(job.problem.rows) or math.huge)
  local whole, stages_a, stages_b = size.round_up(x.k, dot.depth), pack.stages_a(job), job.schedule.b_is == "staged"
  local widest = job.schedule.tiling.vectors and dot:widest(1, job.schedule.tiling.vectors) * job.lanes
    or job.schedule.nr
  local t = {
    job = job,
    hoists_a = rows * whole * a_size <= room.a,
    hoists_b = job.schedule.nr * whole * element <= room.b,
    centre = stages_a and a_size > element and not x.packed and job.zero.a or 0,
    panels = x.packed and weights.open(job) or nil,
  }
  local a_depth = stages_a and not t.hoists_a and room.a / a_size / rows or math.huge
  local b_depth = stages_b and not t.hoists_b and room.b / element / job.schedule.nr or math.huge
  job.schedule.depth = math.floor(math.min(x.k, math.floor(math.min(a_depth, b_depth, 2 ^ 30) / 64) * 64))

  local b_bytes = stages_b and math.min(room.b, job.k.isa.b_bytes)
    or job.k.isa.is_for_microcontrollers and math.huge
    or job.k.isa.b_bytes
  local widest_staged = WIDEST_STAGED[job.k.isa.is_for_microcontrollers and "on_microcontrollers" or "usual"]
  local most_cols = (stages_b or x.type == "s8" and not x.packed) and widest_staged or n
  local width = math.floor(math.min(b_bytes / element / whole, most_cols))
  local granule = stages_b and job.schedule.nr or widest
  local is_one_micro_panel = not stages_b and size.known(job.problem.rows) == rows and x.type ~= "s8"
  width = (width >= n or is_one_micro_panel or job.schedule.shifts_back) and size.round_up(n, job.schedule.nr)
    or math.max(width - width % granule, granule)
  local part = size.round_up(job.schedule.depth, dot.depth)
  if stages_b then
    width = math.min(width, math.max(math.floor(room.b / element / whole / job.schedule.nr), 1) * job.schedule.nr)
    t.b = job:scratch("staged_b", x.type, t.hoists_b and whole * width or part * job.schedule.nr)
  end
  if stages_a then
    t.a = job:scratch("staged_a", dot.a, rows * (t.hoists_a and whole or part))
  end
  if width >= n and x.packed and size.known(job.problem.rows) then
    local m, out_row = job.problem.rows, n * types.get(job.problem.out.type).size
    job.kernel.lead = math.max(rows * out_row, m * out_row - (m - rows) * x.k * element)
  end
  job.k:pieces("jc", n, width, function(first, cols)
    one_cache_block(t, first, cols)
  end)
end

---@param job Job
---@param tuned? Tiling
return function(job, tuned)
  local k, x = job.k, job.x
  local room = job.problem.has_workspace and WORKSPACE_BYTES or STACK_BYTES
  choose_b_strategy(job, room.b)
  job.is_inline = tile.is_inline(job)
  local isa, is_free = k.isa, job.schedule.b_is == "in place" and job.dot.float
  local work = size.known(size.times(job.problem.batch, job.problem.rows, job.problem.cols, x.k))
  job.schedule.reorders = is_free and job.lanes > 1 and (work or math.huge) <= SMALL_PRODUCT
  local folding = job.schedule.reorders and folded.choose(job) or nil
  job.schedule.cols = folding and folding.first or job.problem.cols
  job.kernel.is_free, job.kernel.reorders = is_free, job.kernel.reorders or job.schedule.reorders

  local n = job.schedule.cols
  for _, narrower in ipairs(is_free and x.type == x.acc and k.isa.widths or {}) do
    isa = (n <= narrower:lanes(x.acc) or not isa:has_masks(x.acc) and n < isa:lanes(x.acc)) and narrower or isa
  end
  k:using(isa, function()
    job.lanes = isa:lanes(x.acc)
    job.schedule.shifts_back = is_free and n % job.lanes ~= 0 and n > job.lanes and not isa:has_masks(x.acc)
    if n > 0 then
      job.schedule.tiling = tiling.choose(job, tuned)
      job.kernel.tiling = job.schedule.tiling
      k:scope(function()
        multiply(job, room)
      end)
    end
  end)
  if folding then
    folded.print(job, folding)
  end
end
