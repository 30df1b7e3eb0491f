-- The reduction of a microkernel whose dot instruction ends in a general register. Such an instruction makes one
-- accumulator, and not a vector of them. So the tile goes through K once for every few of its columns, and leaves their
-- sums in memory, from where the epilogue loads its vectors.
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local walk = require("templates.gemm.walk")

---@param t Tile
---@param each_tap EachTap
---@param panel_cols? integer in a panel of B, if that is narrower than a vector
---@return fun(r: integer, column: Size): Pointer sums
return function(t, each_tap, panel_cols)
  local k, dot, lanes, last = t.k, t.dot, t.k.isa:lanes(t.dot.acc), t.vectors[#t.vectors]
  local width, sums = math.min(dot:sums_across(t.rows), panel_cols or lanes), value.pointer("sums", dot.acc, true)
  local cols = size.round_up(last.at + (panel_cols and last.count or lanes), width)
  k:line("$ $[$];", types.get(dot.acc).ctype, sums, t.rows * #t.vectors * lanes)
  local function sums_at(r, column)
    return sums:at(column):at(r * #t.vectors * lanes)
  end
  k:iterate("first_sum", 0, cols / width, width, function(first)
    local accs = list.times(t.rows, function(r)
      return list.times(width, function(c)
        return dot:accumulator(k, text.format("s$_$", r, c))
      end)
    end)
    each_tap(function(tap)
      local b = tap.b
      local column = (b.nr or cols) >= cols and size.times(first, dot.depth)
        or b.nr == width and size.known(b.panel) and size.times(first, b.panel / width)
        or text.format("$ / $ * (size_t)($) + $ % $ * $", first, b.nr, b.panel, first, b.nr, dot.depth)
      walk(t, accs, tap, column)
    end)
    for r, row in ipairs(accs) do
      for c, acc in ipairs(row) do
        k:line("$ = $;", sums_at(r - 1, first):at(c - 1).element, acc)
      end
    end
    k:count({ store = t.rows * width / 2 })
  end)
  return sums_at
end
