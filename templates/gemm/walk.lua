-- The loop along K for a dot instruction whose loads have little reach. Each load moves its pointer on, which costs
-- nothing, and the rows of A share one pointer where they can. The accumulators of a row are for consecutive groups of B.
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---The dot instructions in an iteration of the loop, or in a reduction that has no loop.
local MOST_UNROLLED = 32

---@param t Tile
---@param accs Value[][]
---@param a ViewOfA
---@param b ViewOfB
local function one_k_step(t, accs, a, b)
  local k, dot, width, columns = t.k, t.dot, #accs[1], {}
  local function take(name, group, from, stride)
    group = k:let(name, group)
    k:advance(from, stride)
    return group
  end
  for r, row in ipairs(accs) do
    local from = a.rows[r] or a.rows[1]
    local onward = #a.rows == #accs and a.stride or r < #accs and a.partner or a.stride - (#accs - 1) * a.partner
    local x = take("a" .. r - 1, a.is_lanewise and dot:load_lanes(k, from) or dot:splat(k, from), from, onward)
    for c, acc in ipairs(row) do
      local stride = c < width and dot.depth or size.plus(b.stride, (1 - width) * dot.depth)
      columns[c] = columns[c] or take("b" .. c - 1, dot:load(k, b.first), b.first, stride)
      dot:accumulate(k, acc, x, columns[c])
    end
  end
end

---@param t Tile
---@param accs Value[][]
---@param tap Tap
---@param column Size where the first accumulator's group is in a row of B
return function(t, accs, tap, column)
  local k, known = t.k, size.known(tap.depth)
  local a = setmetatable({}, { __index = tap.a })
  local span = size.known(a.stride) and size.known(a.partner) and (#accs - 1) * a.partner - a.stride
  -- A load that widens takes one of only eight registers as its address, so there an addition is the smaller loss.
  local shares = span and (a.is_lanewise or math.max(span, a.partner) * types.get(t.dot.a).size <= k.isa.reach)
  a.rows = list.map(shares and { tap.a.rows[1] } or tap.a.rows, function(row, r)
    return k:input("a_next" .. r - 1, row.type, row)
  end)
  local b = { first = k:input("b_next", tap.b.first.type, tap.b.first:at(column)), stride = tap.b.stride }
  local function k_steps(count)
    for _ = 1, count do
      k:braces(nil, function()
        one_k_step(t, accs, a, b)
      end)
    end
  end
  if not known then
    return k:counted_loop("step", text.format("size_t left = $; left != 0; left--", tap.depth), function()
      k_steps(1)
    end)
  end
  local most = math.floor(MOST_UNROLLED / (#accs * #accs[1]))
  k:pieces("p", known, known <= most and known or most - most % 2, function(_, count)
    k_steps(count)
  end)
end
