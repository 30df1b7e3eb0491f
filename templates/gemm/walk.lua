-- The loop along K for a dot instruction whose loads have little reach. Each load moves its pointer on, which costs
-- nothing, and the rows of A share one pointer where they can. A row's accumulators are for consecutive groups of B.
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---The dot instructions in an iteration of the loop, or in a reduction that has no loop.
local MOST_UNROLLED = 32

---A load overlaps a dot instruction but not another load, so it may go up to so many dot instructions before its use.
local LOOKAHEAD = 3

---@class WalkedLoad
---@field name string
---@field from Pointer
---@field onward Size by which it moves that pointer
---@field is_a? boolean
---@field needed_by integer the first dot instruction that takes it
---@field value? Value once it has been printed

---Lists the dot instructions of some k-steps, and their loads in the order of first use.
---@param t Tile
---@param accs Value[][]
---@param a ViewOfA
---@param b ViewOfB
---@param count integer
---@return { acc: Value, a: WalkedLoad, b: WalkedLoad, product?: Value }[]
---@return WalkedLoad[]
local function list_work(t, accs, a, b, count)
  local dots, loads, width, depth = {}, {}, #accs[1], t.dot.depth
  local function load(name, from, onward, is_a)
    loads[#loads + 1] = { name = name, from = from, onward = onward, is_a = is_a, needed_by = #dots + 1 }
    return loads[#loads]
  end
  for step = 0, count - 1 do
    local columns = {}
    for r, row in ipairs(accs) do
      local onward = #a.rows == #accs and a.stride or r < #accs and a.partner or a.stride - (#accs - 1) * a.partner
      local x = load(text.format("a$_$", r - 1, step), a.rows[r] or a.rows[1], onward, true)
      for c, acc in ipairs(row) do
        onward = c < width and depth or size.plus(b.stride, (1 - width) * depth)
        columns[c] = columns[c] or load(text.format("b$_$", c - 1, step), b.first, onward)
        dots[#dots + 1] = { acc = acc, a = x, b = columns[c] }
      end
    end
  end
  return dots, loads
end

---@param t Tile
---@param accs Value[][]
---@param a ViewOfA
---@param b ViewOfB
---@param count integer
local function k_steps(t, accs, a, b, count)
  local k, dot, dots, loads = t.k, t.dot, list_work(t, accs, a, b, count)
  local function load_for(last)
    local next = loads[1] and loads[1].needed_by <= last and table.remove(loads, 1)
    if next then
      local read = not next.is_a and dot.load or a.is_lanewise and dot.load_lanes or dot.splat
      next.value = k:let(next.name, read(dot, k, next.from))
      k:advance(next.from, next.onward)
    end
    return next
  end
  -- A separate addition follows the next load, by when its product is ready. The compilers would reorder both.
  local function add_product(each)
    k:update(each.acc, "add", each.product)
    k:perform("hold", dot.acc, each.acc)
  end
  for index, each in ipairs(dots) do
    repeat
    until not load_for(index)
    if dot.is_plain then
      k:when(index > 1, function()
        add_product(dots[index - 1])
      end)
      each.product = k:var("product" .. index, k:apply("multiply", each.a.value, each.b.value))
      k:perform("hold", dot.acc, each.product)
    else
      dot:accumulate(k, each.acc, each.a.value, each.b.value)
      load_for(index + LOOKAHEAD)
    end
  end
  k:when(dot.is_plain, function()
    add_product(dots[#dots])
  end)
end

---@param t Tile
---@param accs Value[][]
---@param tap Tap
---@param column Size where the first accumulator's group is in a row of B
return function(t, accs, tap, column)
  local k, known = t.k, size.known(tap.depth)
  local a = setmetatable({}, { __index = tap.a })
  local stride, partner = size.known(a.stride), size.known(a.partner)
  local span = stride and partner and math.max((#accs - 1) * partner - stride, partner)
  -- A load that widens takes one of only eight registers as its address, so there an addition is the smaller loss.
  local shares = span and (a.is_lanewise or span * types.get(t.dot.a).size <= k.isa.reach)
  a.rows = list.map(shares and { tap.a.rows[1] } or tap.a.rows, function(row, r)
    return k:input("a_next" .. r - 1, row.type, row)
  end)
  local b = { first = k:input("b_next", tap.b.first.type, tap.b.first:at(column)), stride = tap.b.stride }
  if not known then
    k:counted_loop("step", text.format("size_t left = $; left != 0; left--", tap.depth), function()
      k_steps(t, accs, a, b, 1)
    end)
    return
  end
  local most = math.floor(MOST_UNROLLED / (#accs * #accs[1]))
  k:pieces("p", known, known <= most and known or most - most % 2, function(_, count)
    k_steps(t, accs, a, b, count)
  end)
end
