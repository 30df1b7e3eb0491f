-- Packs A and B of a fixed-shape matmul into the layout that its tiles read, unless they already have it.
local Job = require("templates.backends.fixed.matmul.job")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local widen = require("templates.backends.cpu.widen")

local pack = {}

---Group p of row r of A is at r * row + p * stride. That of column c of B is at p * stride + c * depth in its panel.
---@class View: ViewOfB
---@field first Pointer
---@field stride Size
---@field row? Size
---@field nr? integer
---@field panel? number
---@field is_in_l2? boolean

---Gives the view of `depth` elements of K from p on, and stages them first if need be.
---@alias ViewSource fun(p: Size, depth: integer): View

---@param job Job
---@return boolean
function pack.stages_a(job)
  local dot, a = job.dot, job.x.a
  local same_size = types.get(dot.a).size == types.get(a.operand.type).size
  return not same_size or job.zero.a_flips or dot.depth > 1 and (a.col ~= 1 or job.x.k % dot.depth ~= 0)
end

---@param job Job
---@param first Pointer
---@param row Size
---@param col Size
---@return ViewSource
function pack.rows(job, first, row, col)
  return function(p)
    return { first = first:at(size.times(p, col)), row = row, stride = size.times(job.dot.depth, col) }
  end
end

---@param job Job
---@param from Pointer
---@param to Pointer
---@param depth integer
---@param centre integer
local function convert_row(job, from, to, depth, centre)
  local k, type, a = job.k, to.type, job.x.a
  if a.col ~= 1 then
    k:iterate("q", 0, depth, 1, function(q)
      local x = from:at(size.times(q, a.col)).element
      x = job.zero.a_flips and text.format("($)($ ^ 0x80)", types.get(from.type).ctype, x)
        or types.widened(from.type, assert(x))
      x = centre ~= 0 and text.format("$ - $", x, centre) or x
      k:line("$ = ($)($);", to:at(q).element, types.get(type).ctype, x)
      k:count({ load = 1, alu = 1, store = 1 })
    end)
    return
  end
  if job.dot.widens_by_parts then
    k:pieces("q", depth, job.dot.depth, function(q)
      widen.by_parts(k, k:load(from:at(q)), job.zero.a_flips and k:splat("u8", 128) or nil, to:at(q))
    end)
    return
  end
  k:pieces("q", depth, k.isa:lanes(type), function(q, count)
    local part = count < k.isa:lanes(type) and count or nil
    local x = k:load(from:at(q), type, part)
    x = job.zero.a_flips and k:apply("bit_xor", x, k:splat(type, type == "s8" and -128 or 128)) or x
    k:store(to:at(q), centre ~= 0 and k:apply("subtract", x, k:splat(type, centre)) or x, part)
  end)
end

---Writes rows of A to `staged`, each padded with zeros to a whole group.
---@param job Job
---@param staged Pointer
---@param area { i: Size, rows: integer, p: Size, depth: integer }
---@param centre integer to take from each element
---@return integer row
function pack.stage_a(job, staged, area, centre)
  local k, dot, depth = job.k, job.dot, area.depth
  local row = size.round_up(depth, dot.depth)
  local type, to_type = widen.types(dot)
  k:iterate("r", 0, area.rows, 1, function(r)
    local first = Job.element(job.x.a, size.plus(area.i, r), area.p)
    local from = k:input("from", type, first:as(type))
    local to = k:output("to", to_type, staged:at(size.times(r, row)):as(to_type))
    convert_row(job, from, to, depth, centre)
    if row > depth then
      k:line("memset($, 0, $);", to:at(depth), (row - depth) * types.get(dot.a).size)
    end
  end)
  return row
end

---@param job Job
---@param panels Pointer
---@param panel number elements in each
---@param j Size a column that starts one
---@return ViewSource
function pack.panels(job, panels, panel, j)
  local nr = job.schedule.nr
  return function(p)
    local first = panels:at(size.plus(size.times(j, panel / nr), size.times(p, nr)))
    return { first = first, stride = nr * job.dot.depth, nr = nr, panel = panel }
  end
end

---@param job Job
---@param j Size
---@return ViewSource
function pack.columns(job, j)
  return function(p)
    return { first = Job.element(job.x.b, p, j), stride = job.x.b.row }
  end
end

---Packs columns of B into `staged`.
---@param job Job
---@param staged Pointer
---@param area { j: Size, cols: integer, p: Size, depth: integer }
---@return number panel
function pack.stage_b(job, staged, area)
  local k, b, file, element = job.k, job.x.b, job.kernel.file, types.get(job.x.type).size
  local packer, panel =
    file:symbol(job.x.type, "packer", job.schedule.nr), size.round_up(area.depth, job.dot.depth) * job.schedule.nr
  if file:claim(packer) then
    file.body:line("static const tw_packer $ = $;", packer, job.dot:packer(job.schedule.nr, file))
    file.body:blank()
  end
  local from = text.format("tw_view_of($, $, $)", Job.element(b, area.p, area.j), b.row * element, b.col * element)
  local sizes = text.join({ area.depth, area.cols, tostring(job.zero.b_flips) })
  k:line("tw_pack_b(&$, (char *)$, $, $, $);", packer, staged, panel * element, from, sizes)
  local vectors = area.depth * area.cols / k.isa:lanes(job.x.type)
  local shuffles = (b.col == 1 and job.dot.depth - 1 or 4) * vectors
  k:count({ load = 2 * vectors, store = 2 * vectors, shuffle = shuffles, iteration = 50 })
  job.kernel.packs = true
  return panel
end

---An operand of ones, with no stride. Multiplying by it adds up the other operand's rows or columns.
---@param type string
---@return ViewSource
function pack.ones(type)
  return function()
    return { first = value.pointer("tw_ones()->" .. type, type), stride = 0, row = 0 }
  end
end

return pack
