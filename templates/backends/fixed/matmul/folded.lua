-- The last columns of a small matmul of floats, where they would fill half a vector or less. Each takes 2 or 4 lanes,
-- one for each of as many consecutive k, so that one multiply-add does the work of several:
--
--     A  a[p]     a[p+1]     a[p]       a[p+1]       ...
--     B  b[p][j]  b[p+1][j]  b[p][j+1]  b[p+1][j+1]  ...
--
-- At the end the neighbours are added up, into a narrower vector.
local cores = require("gen.target.cores")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local tiling = require("templates.backends.fixed.matmul.tiling")

local folded = {}

---@class Folding
---@field widths Isa[] from that of the accumulators down to that of the columns
---@field depth integer lanes for a column
---@field first integer column
---@field cols integer
---@field rows integer of the highest tile

---@param job Job
---@param folding Folding
---@return number cycles for all the rows
local function cycles_of(job, folding)
  local m, k, type = job.problem.rows, job.x.k, job.x.acc
  local k_steps, rest = math.floor(k / folding.depth), k % folding.depth
  local micro_panels = math.ceil(m / folding.rows)
  local loads = (m + micro_panels * folding.depth) * k_steps + (m + micro_panels) * rest
  local counts = { load = loads, multiply = m * (k_steps + rest), shuffle = 0, alu = 0 }
  for level = 1, #folding.widths - 1 do
    local isa = folding.widths[level]
    counts.shuffle = counts.shuffle
      + micro_panels * k_steps * 2 ^ (level - 1) * isa:cost("zip_narrow", type).shuffle
      + m * isa:cost("add_pairs", type).shuffle
    counts.alu = counts.alu + m
  end
  return math.max(cores.cycles(job.core, counts), micro_panels * (k_steps + rest) * job.core.latency / 2)
end

---@param job Job
---@return Folding? unless a whole vector for those columns costs no more
function folded.choose(job)
  local x, n, m = job.x, job.problem.cols, job.problem.rows --[[@as integer]]
  local cols, widths = n % job.k.isa:lanes(x.acc), job.k.isa.widths
  local best, least = nil, 0.9 * cores.cycles(job.core, { multiply = m * x.k, load = n == cols and (m + 1) * x.k or 0 })
  for first = 1, cols > 0 and x.a.col == 1 and x.type == x.acc and #widths or 0 do
    for last = first + 1, #widths do
      local folding = { depth = math.floor(2 ^ (last - first)), first = n - cols, cols = cols, widths = {} }
      for level = first, last do
        folding.widths[#folding.widths + 1] = widths[level]
      end
      folding.rows = math.min(m, job.k.isa.registers - 4, 24)
      local cycles = cols <= widths[last]:lanes(x.acc) and x.k >= 2 * folding.depth and cycles_of(job, folding)
        or math.huge
      if cycles <= least then
        best, least = folding, cycles
      end
    end
  end
  return best
end

---@param job Job
---@param folding Folding
---@param p Size
---@return Value
local function row_of_b(job, folding, p)
  local narrow = folding.widths[#folding.widths]
  local count = folding.cols < narrow:lanes(job.x.acc) and folding.cols or nil
  return job.k:using(narrow, function()
    return job.k:load(job.element(job.x.b, p, folding.first), nil, count)
  end)
end

---Zips the rows of B from p + ahead on into a vector of one level's width. Level 1 takes every row, and level 2 every
---other row.
---@param job Job
---@param folding Folding
---@param p Size
---@param ahead integer
---@param level integer
---@return Value
local function zipped(job, folding, p, ahead, level)
  if level == #folding.widths then
    return row_of_b(job, folding, size.plus(p, ahead))
  end
  local even = zipped(job, folding, p, ahead, level + 1)
  local odd = zipped(job, folding, p, ahead + 2 ^ (level - 1), level + 1)
  return job.k:using(folding.widths[level], function()
    return job.k:change_width("zip_narrow", folding.widths[level], even, odd)
  end)
end

---@param job Job
---@param folding Folding
---@param i Size
---@param rows integer
---@return Value[]
local function accumulate(job, folding, i, rows)
  local k, type, depth = job.k, job.x.acc, folding.depth
  local k_steps = math.floor(job.x.k / depth)
  local verb = k.isa:pattern("multiply_add_into", type) and "multiply_add_into" or "multiply_add"
  local accs = list.times(rows, function(r)
    return k:var("folded" .. r, k:zero(type))
  end)
  k:count({ link = k_steps })
  k:pieces("p", k_steps * depth, depth * tiling.unroll(job, rows, 1, k_steps), function(p, length)
    for ahead = 0, length - depth, depth do
      k:blank()
      local y = k:let("b" .. ahead, zipped(job, folding, p, ahead, 1))
      for r, acc in ipairs(accs) do
        local from = job.element(job.x.a, size.plus(i, r - 1), size.plus(p, ahead))
        local x = k:vector(type, k:spell("splat_" .. depth, type, y.ctype, { from }))
        k:set(acc, k:apply(verb, y, x, acc))
      end
    end
  end)
  return accs
end

---@param job Job
---@param folding Folding
---@param i Size
---@param rows integer
local function one_tile(job, folding, i, rows)
  local k, narrow = job.k, folding.widths[#folding.widths]
  local accs = k:using(folding.widths[1], function()
    return accumulate(job, folding, i, rows)
  end)
  k:blank()
  local spots = list.map(accs, function(acc, r)
    for level = 2, #folding.widths do
      k:using(folding.widths[level - 1], function()
        acc = k:change_width("add_pairs", folding.widths[level], acc)
      end)
    end
    local count = folding.cols < narrow:lanes(job.x.acc) and folding.cols or nil
    local total = k:var(text.format("c$_0", r - 1), acc)
    return { { value = total, row = size.plus(i, r - 1), col = folding.first, count = count } }
  end)
  k:using(narrow, function()
    for p = job.x.k - job.x.k % folding.depth, job.x.k - 1 do
      local y = k:let("b" .. p, row_of_b(job, folding, p))
      for _, row in ipairs(spots) do
        job.dot:accumulate(k, row[1].value, job.dot:splat(k, job.element(job.x.a, row[1].row, p)), y)
      end
    end
    job:finish_in_registers(spots)
  end)
end

---@param job Job
---@param folding Folding
function folded.print(job, folding)
  tiling.each_even(job.k, job.problem.rows --[[@as integer]], folding.rows, function(i, rows)
    one_tile(job, folding, i, rows)
  end)
end

return folded
