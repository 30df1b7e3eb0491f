-- The state that the strategies share while they print one fixed-shape matmul for one ISA.
local Dot = require("templates.gemm.dot")
local ZeroPoints = require("templates.gemm.zero_points")
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local CACHE_LINE = require("templates.thresholds").CACHE_LINE

---What loops.lua decides about the loops around the tiles.
---@class Schedule
---@field b_is "in place"|"staged"|"packed"
---@field nr integer columns in a panel of B, unless it is read in place
---@field shifts_back boolean if a ragged last vector moves back to end where the row does
---@field cols integer that the tiles cover
---@field depth integer of K that is staged at once
---@field reorders boolean if the accumulators may go in another order than in the general kernels
---@field tiling Tiling

---@class Job
---@field k Builder
---@field problem FixedProblem
---@field kernel FixedKernel
---@field x FixedMatmul
---@field dot Dot
---@field core Core
---@field block Block of the general kernel
---@field sums_panel? integer for a wide tile of sums, the columns in a panel: those that go through K together
---@field lanes integer
---@field group_cols integer columns of out that read the same columns of A, or all of them in a depthwise convolution
---@field passes Pass[]
---@field zero ZeroPoints
---@field schedule Schedule
---@field is_inline string|boolean whether tiles of bytes requantise in their registers
local Job = {}
Job.__index = Job

---With fewer rows or columns than this, widening A ahead costs more time or memory than it saves.
local MANY = 8

---@param isa Isa
---@param problem FixedProblem
---@param depth? integer of the groups in packed weights, if they are another ISA's
---@return Dot?
function Job.dot_for(isa, problem, depth)
  local x, c = assert(problem.matmul), problem.convolution
  local own = isa.dots[x.type] or {}
  if not depth and c and c.is_depthwise then
    return Dot.lanewise(isa, x.type)
  end
  local is_large = math.min(size.known(problem.rows) or MANY, problem.cols) >= MANY
  local has_whole_groups = x.packed and x.a.col == 1 and (c and c.channels or x.k) % (own.depth or 1) == 0
  return Dot.of(
    isa,
    x.type,
    depth and own.for_depth[depth] or is_large and has_whole_groups and own.for_many_rows or nil
  )
end

---The most columns whose sums a tile leaves on the stack.
local MOST_SUMS = 64

---Sums that go through memory take no registers, so a model's tile of them is wide, and its loops seldom start.
---@param block Block
---@param cols integer
---@param lanes integer
---@return Block
local function widened(block, cols, lanes)
  return { rows = block.rows, cols = size.round_up(cols / math.ceil(cols / MOST_SUMS), lanes) }
end

---@param k Builder
---@param problem FixedProblem
---@param kernel FixedKernel
---@return Job
function Job.new(k, problem, kernel)
  local x, c = assert(problem.matmul), problem.convolution
  local dot = assert(Job.dot_for(k.isa, problem, kernel.borrowed_depth))
  local lanes, group_cols = k.isa:lanes(x.acc), math.floor(problem.cols / (c and not c.is_depthwise and c.groups or 1))
  local has_wide_tiles = dot.scalars and problem.is_layer and x.packed
  local block = has_wide_tiles and widened(kernel.block, group_cols, lanes) or kernel.block
  return setmetatable({
    k = k,
    problem = problem,
    kernel = kernel,
    x = x,
    dot = dot,
    core = kernel.core,
    block = block,
    sums_panel = has_wide_tiles and dot:sums_across(math.min(block.rows, size.known(problem.rows) or block.rows))
      or nil,
    lanes = lanes,
    group_cols = group_cols,
    passes = chain.passes(x.acc, problem.steps),
    zero = ZeroPoints.new(x, dot),
    schedule = { nr = block.cols },
  }, Job)
end

---Declares an array on the stack.
---@param name string
---@param type string
---@param count number
---@return Pointer
function Job:on_stack(name, type, count)
  self.k:line("TW_ALIGNED $ $[$];", types.get(type).ctype, name, count)
  return value.pointer(name, type, true)
end

---The same in the workspace, if the entry has one.
---@param name string
---@param type string
---@param count number
---@return Pointer
function Job:scratch(name, type, count)
  if not self.problem.has_workspace then
    return self:on_stack(name, type, count)
  end
  local at = math.max(self.kernel.workspace - (CACHE_LINE - 1), 0)
  self.kernel.workspace = at + size.round_up(count * types.get(type).size, CACHE_LINE) + CACHE_LINE - 1
  return self.k:output(name, type, text.format("($ *)tw_scratch(workspace, $)", types.get(type).ctype, at))
end

---@param factor Factor
---@param r Size
---@param c Size
---@return Pointer
function Job.element(factor, r, c)
  return operand.at(factor.operand, 0, size.plus(size.times(r, factor.row), size.times(c, factor.col)))
end

---Takes accumulators of floats through the steps, and stores them.
---@param spots Spot[][]
function Job:finish_in_registers(spots)
  chain.apply(self.k, self.passes[1].steps, spots)
  for _, spot in ipairs(list.flatten(spots)) do
    self.k:store(operand.at(self.problem.out, spot.row, spot.col), spot.value, spot.count)
  end
end

---What the zero points add to the accumulators of bytes. Each is absent where it is 0.
---@class Terms
---@field columns? fun(column: Size): Pointer
---@field rows? Pointer a vector for each row

---Takes accumulators that lie in memory through the steps.
---@param accs Pointer
---@param acc_row number
---@param area { i: Size, rows: Size, j: Size, cols: integer, is_padded: boolean }
---@param terms Terms
function Job:finish(accs, acc_row, area, terms)
  local k = self.k
  k:iterate("r", 0, area.rows, 1, function(r)
    chain.finish(k, self.passes, {
      row = size.plus(area.i, r),
      col = area.j,
      length = area.cols,
      is_padded = area.is_padded,
      from = function(column)
        return accs:at(size.plus(size.times(r, acc_row), column))
      end,
      begin = function(acc, column)
        local rows = terms.rows and terms.rows:at(size.times(r, self.lanes))
        for _, term in ipairs(list.flatten({ { terms.columns and terms.columns(column) }, { rows } })) do
          k:update(acc, "add", k:load(term))
        end
      end,
    }, self.problem.out)
  end)
end

---Loops over micro-panels of at most `most` rows. The height of the last one may be known only at run time.
---@param most integer
---@param body fun(i: Size, rows: Size)
function Job:micro_panels(most, body)
  local k, m = self.k, self.problem.rows
  if type(m) == "number" then
    k:pieces("i", m, most, body)
    return
  end
  k:loop(text.format("size_t i = 0; i < m; i += $", most), function()
    k:line("const size_t rows = tw_min(m - i, $);", most)
    k:region("each 1", function()
      body("i", "rows")
    end)
  end)
end

return Job
