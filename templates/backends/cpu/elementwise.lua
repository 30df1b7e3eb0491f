-- An elementwise op's kernels on a CPU: one loop over vectors for each of its variants.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local on_cpu = {}

local MOST_UNROLLED = 8

local PARAMETERS =
  "const tw_elementwise_run *map, TW_MAYBE_UNUSED const tw_elementwise_constants *constants, size_t count"

---@param k Builder
---@param form Variant
---@param unroll integer
local function print_loop(k, form, unroll)
  local loaded = form.loaded or form.inputs[1]
  local lanes = k.isa:lanes(loaded)
  local inputs = list.map(list.flatten({ form.inputs, form.lists }), function(type, index)
    k:line("const size_t mask$ = map->mask[$];", index - 1, index - 1)
    return k:input_at("in" .. index - 1, type, text.format("map->in[$]", index - 1))
  end)
  local out = k:output_at("out", form.out, "map->out")
  local body = form.prepare(k, form)

  local function one_vector(region, ahead, count)
    k:region(region, function()
      local x = list.map(inputs, function(input, index)
        local place = input:at(text.format("(i & mask$)", index - 1)):at(ahead)
        local vector = region == "streamed"
            and index == 2
            and k:vector(loaded, k:spell("next_in_stream", loaded, "", {}))
          or k:load(place, index <= #form.inputs and loaded or nil, count)
        return k:let(("xyz"):sub(index, index), vector)
      end)
      k:store(out:at("i"):at(ahead), body(x[1], x[2], x[3]), count)
    end)
  end
  local width = unroll * lanes
  local function unrolled(region)
    k:loop(text.format("; i + $ <= count; i += $", width, width), function()
      for ahead = 0, width - lanes, lanes do
        k:scope(function()
          one_vector(region, ahead)
        end, unroll == 1)
      end
    end)
  end

  k:blank()
  k:line("size_t i = 0;")
  if form.inputs[2] == loaded and k.isa:pattern("open_stream", loaded) then
    k:when(text.format("count >= $ && count <= UINT32_MAX && map->in[1] != map->out", width), function()
      local vectors = text.format("count / $", width) .. (unroll > 1 and " * " .. unroll or "")
      k:perform("open_stream", loaded, inputs[2], value.scalar("size_t", vectors), value.scalar("size_t", "mask1"))
      unrolled("streamed")
      k:perform("close_stream", loaded)
    end)
  elseif unroll > 1 then
    unrolled("unrolled")
  end
  k:each_vector("i", "count", lanes, function(count)
    one_vector(count and "edge" or "step", 0, count)
  end, true)
end

---@param form Variant
---@return string part of its functions' names
function on_cpu.name_of(form)
  local lists, wrap = (form.lists or {})[1] and "lists" or nil, form.wraps and "wrap" or nil
  return text.join(list.flatten({ form.inputs, { form.out }, { form.rounding }, { lists }, { wrap } }), "_")
end

---@param form Variant
---@return string initialisers of a tw_variant
function on_cpu.fields_of(form)
  local second = form.inputs[2] or (form.lists or {})[1]
  return text.join({
    types.get(form.inputs[1]).enum,
    second and types.get(second).enum or "TW_NONE",
    types.get(form.out).enum,
    "TW_ROUND_" .. (form.rounding or "default"):upper(),
    tostring(form.wraps or false),
  })
end

---Defines a function for each variant, and the tables that list them.
---@param unit Unit
---@param variant Instance
---@param forms Variant[]
---@return Description
function on_cpu.describe(unit, variant, forms)
  local name, unroll, functions, facts, loops = variant.name, variant.block.cols, {}, {}, {}
  if unroll > MOST_UNROLLED then
    failure.raise("a pointwise loop unrolls up to $ vectors, not $", MOST_UNROLLED, unroll)
  end
  for index, form in ipairs(forms) do
    local modes = (form.rounding and ", rounding " .. form.rounding or "") .. (form.wraps and ", wrapping" or "")
    local comment = text.format("$ to $$.", text.join(form.inputs, " and "), form.out, modes)
    functions[index] = name .. "_" .. on_cpu.name_of(form)
    local _, regions = unit:define(functions[index], PARAMETERS, comment, function(k)
      print_loop(k, form, unroll)
    end)
    facts[index] =
      { inputs = form.inputs, out = form.out, rounding = form.rounding, wraps = form.wraps, instructions = regions }
    loops[index] = {
      name = variant.op.id,
      form = on_cpu.fields_of(form),
      elements = unit.isa:lanes(form.loaded or form.inputs[1]) * (regions.streamed and unroll or 1),
      counts = regions.streamed or regions.step,
    }
  end
  local entries = text.each("{$}", list.map(forms, on_cpu.fields_of))
  unit.body:initialise(text.format("static const tw_variant $_forms[]", name), entries, "{0}")
  unit.body:initialise(text.format("static tw_elementwise_fn *const $_functions[]", name), functions)
  local fields = { text.format(".variants = $_forms, .functions = $_functions", name, name) }
  return { fields = fields, facts = { forms = facts }, loops = loops }
end

return on_cpu
