-- Takes the accumulators of a tile of bytes through the output stage in their registers, and stores them. It serves the
-- double roundings with shifts of at least LEAST_INLINE_SHIFT, which is what the layers of real networks have.
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local value = require("gen.lang.value")

local inline = {}

---Goes down one vector of columns at a time, so that only its constants need registers.
---@param k Builder
---@param spots Spot[][]
---@param run Step[]
local function by_columns(k, spots, run)
  for v = 1, #spots[1] do
    chain.apply(
      k,
      run,
      list.map(spots, function(row)
        return { row[v] }
      end)
    )
  end
end

---The two roundings differ only below 0, so a ReLU lets `double` take the shorter one.
---@param k Builder
---@param spots Spot[][]
---@param bindings Bindings
---@param known KnownStage
local function scale(k, spots, bindings, known)
  local function with(rounding, weight)
    local own = setmetatable({ rounding = rounding, is_inline = true, shifts_left = false }, { __index = known })
    return function()
      k:weigh(weight, function()
        by_columns(k, spots, { steps.scale(bindings, own) })
      end)
    end
  end
  local rounds_away = not known.rounding and "stage.rounding == TW_ROUND_DOUBLE && stage.min < 0"
    or known.rounding == "double" and known.min < 0
  k:when(rounds_away, with("double", 1), with("double_up", known.rounding and 1 or 0))
end

---@param group Spot[]
---@param first integer
---@param lanes integer
---@return integer count of quarters from `first` on that one instruction can store
local function run_length(group, first, lanes)
  local function is_run(count)
    for index = first + 1, first + count do
      local spot, head = group[index], group[first + 1]
      if not spot or spot.count or spot.row ~= head.row or spot.lane ~= head.lane + (index - first - 1) * lanes then
        return false
      end
    end
    return first % count == 0
  end
  return is_run(4) and 4 or is_run(2) and 2 or 1
end

---@param k Builder
---@param bytes Value
---@param group Spot[]
---@param out_at fun(position: Position): Pointer
local function store_group(k, bytes, group, out_at)
  local lanes, first = k.isa:lanes("s32"), 0
  while first < #group do
    local spot, count = group[first + 1], run_length(group, first, lanes)
    local to = spot.count and value.pointer("ragged" .. first, "u8", true) or out_at(spot)
    k:when(spot.count ~= nil, function()
      k:line("uint8_t $[$];", to, lanes)
    end)
    k:perform("store_quarters", text.number(count), to, bytes, value.scalar("int", first))
    k:when(spot.count ~= nil, function()
      k:line("memcpy($, $, $);", out_at(spot), to, spot.count)
    end)
    first = first + count
  end
end

---Counts up from the lower limit, so that a saturating narrowing clamps there, and bytes of either sign are alike.
---@param k Builder
---@param spots Spot[][]
---@param known KnownStage
---@param out_at fun(position: Position): Pointer
local function store_narrowed(k, spots, known, out_at)
  local range = known.min and known.max - known.min or "stage.max - stage.min"
  local lowest = known.min and (known.min + known.zero_point) % 256 or "stage.min + stage.zero_point"
  local lift = known.min ~= 0 and k:let("lift", k:splat("s16", known.min and 0 - known.min or "0 - stage.min"))
  local most = range ~= 255 and k:let("most", k:splat("u8", range))
  local base = lowest ~= 0 and k:let("base", k:splat("u8", lowest))
  local all = {}
  for _, row in ipairs(spots) do
    for v, spot in ipairs(row) do
      all[#all + 1] = setmetatable({ lane = (v - 1) * k.isa:lanes("s32") }, { __index = spot })
    end
  end
  local function halved(name, x, y)
    local pair = k:narrow("saturated", "s16", { x.value, (y or x).value })
    return k:let(name, lift and k:apply("add_saturated", pair, lift) or pair)
  end
  for first = 0, #all - 1, 4 do
    local group = { all[first + 1], all[first + 2], all[first + 3], all[first + 4] }
    k:scope(function()
      local parts = { halved("low", group[1], group[2]), group[3] and halved("high", group[3], group[4]) }
      local bytes = k:narrow("saturated", "u8", parts)
      bytes = most and k:apply("min", bytes, most) or bytes
      bytes = base and k:apply("add", bytes, base) or bytes
      store_group(k, k:let("bytes", k:apply("restore_order", bytes)), group, out_at)
    end)
  end
end

---Where a store keeps the low byte of each lane, every vector goes by itself.
---@param k Builder
---@param spots Spot[][]
---@param known KnownStage
---@param out_at fun(position: Position): Pointer
local function store_low_bytes(k, spots, known, out_at)
  local type = out_at(spots[1][1]).type
  local limits = stage.limits(known, type)
  local zero_point = known.zero_point ~= 0
    and k:let("zero_point", k:splat("s32", known.zero_point or "stage.zero_point"))
  local clamp = steps.clamper(k, limits, "s32")
  for _, spot in ipairs(list.flatten(spots)) do
    local x = spot.value
    k:set(x, zero_point and k:apply("add", x, zero_point) or x)
    clamp(x)
    k:set(x, limits.min and limits.max and x or k:vector("s32", k:spell("saturate", "s32 " .. type, x.ctype, { x })))
    k:store(out_at(spot), x, spot.count)
  end
end

---@param k Builder
---@param spots Spot[][] whose counts, if any, are numbers
---@param bindings Bindings
---@param known KnownStage all of it or none
---@param out_at fun(position: Position): Pointer
function inline.finish(k, spots, bindings, known, out_at)
  chain.apply(k, steps.addends(bindings), spots)
  scale(k, spots, bindings, known)
  local store = k.isa:pattern("saturate", "s32 s8") and store_low_bytes or store_narrowed
  store(k, spots, known, out_at)
end

return inline
