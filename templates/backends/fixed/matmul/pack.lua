-- Packs A and B of a fixed-shape matmul into the layout that its tiles read, unless they already have it.
local Job = require("templates.backends.fixed.matmul.job")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local feed = {}

---Group p of row r of A is at r * row + p * stride. That of column c of B is at p * stride + c * depth in its panel.
---@class View: ViewOfB
---@field first Pointer
---@field step Size
---@field row? Size
---@field nr? integer
---@field panel? number
---@field is_in_l2? boolean

---Gives the view of `depth` elements of K from p on, and stages them first if need be.
---@alias Feed fun(p: Size, depth: integer): View

---@param job Job
---@return boolean
function feed.stages_a(job)
  local product, a = job.product, job.x.a
  local same_size = types.get(product.a).size == types.get(a.operand.type).size
  return not same_size or job.zero.a_flips or product.depth > 1 and (a.col ~= 1 or job.x.k % product.depth ~= 0)
end

---@param job Job
---@param first Pointer
---@param row Size
---@param col Size
---@return Feed
function feed.rows(job, first, row, col)
  return function(p)
    return { first = first:at(size.times(p, col)), row = row, step = size.times(job.product.depth, col) }
  end
end

---@param job Job
---@param from Pointer
---@param to Pointer
---@param depth integer
---@param centre integer
local function convert_row(job, from, to, depth, centre)
  local k, type, a = job.k, job.product.a, job.x.a
  if a.col ~= 1 then
    k:turns("q", 0, depth, 1, function(q)
      local x = from:at(size.times(q, a.col)).element
      x = from.type == "f16" and text.format("tw_f32_from_f16($)", x)
        or job.zero.a_flips and text.format("($)($ ^ 0x80)", types.get(from.type).ctype, x)
        or x
      x = centre ~= 0 and text.format("$ - $", x, centre) or x
      k:line("$ = ($)($);", to:at(q).element, types.get(type).ctype, x)
      k:count({ load = 1, alu = 1, store = 1 })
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
---@param window { i: Size, rows: integer, p: Size, depth: integer }
---@param centre integer to take from each element
---@return integer row
function feed.stage_a(job, staged, window, centre)
  local k, product, depth = job.k, job.product, window.depth
  local row = size.round_up(depth, product.depth)
  local type = job.x.type ~= "s8" and job.x.type or product.a == "s8" and "s8" or "u8"
  k:turns("r", 0, window.rows, 1, function(r)
    local first = Job.element(job.x.a, size.plus(window.i, r), window.p)
    local from =
      k:input("from", type, type == first.type and first or text.format("(const $ *)($)", types.get(type).ctype, first))
    local to = k:output("to", product.a, staged:at(size.times(r, row)))
    convert_row(job, from, to, depth, centre)
    if row > depth then
      k:line("memset($, 0, $);", to:at(depth), (row - depth) * types.get(product.a).size)
    end
  end)
  return row
end

---@param job Job
---@param panels Pointer
---@param panel number elements in each
---@param j Size a column that starts one
---@param is_in_l2? boolean
---@return Feed
function feed.panels(job, panels, panel, j, is_in_l2)
  local nr = job.schedule.nr
  return function(p)
    local first = panels:at(size.plus(size.times(j, panel / nr), size.times(p, nr)))
    return { first = first, step = nr * job.product.depth, nr = nr, panel = panel, is_in_l2 = is_in_l2 }
  end
end

---@param job Job
---@param j Size
---@return Feed
function feed.columns(job, j)
  return function(p)
    return { first = Job.element(job.x.b, p, j), step = job.x.b.row }
  end
end

---Packs columns of B into `staged`.
---@param job Job
---@param staged Pointer
---@param window { j: Size, cols: integer, p: Size, depth: integer }
---@return number panel
function feed.stage_b(job, staged, window)
  local k, b, unit, element = job.k, job.x.b, job.variant.unit, types.get(job.x.type).size
  local packer, panel =
    unit:symbol(job.x.type, "packer", job.schedule.nr), size.round_up(window.depth, job.product.depth) * job.schedule.nr
  if unit:claim(packer) then
    unit.body:line("static const tw_packer $ = $;", packer, job.product:packer(job.schedule.nr, unit))
    unit.body:blank()
  end
  local from = text.format("tw_view_of($, $, $)", Job.element(b, window.p, window.j), b.row * element, b.col * element)
  local sizes = text.join({ window.depth, window.cols, tostring(job.zero.b_flips) })
  k:line("tw_pack_b(&$, (char *)$, $, $, $);", packer, staged, panel * element, from, sizes)
  local vectors = window.depth * window.cols / k.isa:lanes(job.x.type)
  local shuffles = (b.col == 1 and job.product.depth - 1 or 4) * vectors
  k:count({ load = 2 * vectors, store = 2 * vectors, shuffle = shuffles, iteration = 50 })
  job.variant.packs = true
  return panel
end

---An operand of ones, with no stride. Multiplying by it adds up the other operand's rows or columns.
---@param type string
---@return Feed
function feed.ones(type)
  return function()
    return { first = value.pointer("tw_ones()->" .. type, type), step = 0, row = 0 }
  end
end

return feed
