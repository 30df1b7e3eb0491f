-- An elementwise op's kernels on a CPU: one loop over vectors for each of its variants.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local on_cpu = {}

local MOST_UNROLLED = 8

local PARAMETERS =
  "const tw_elementwise_run *run, TW_MAYBE_UNUSED const tw_elementwise_constants *constants, size_t count"

---@param k Builder
---@param variant Variant
---@param unroll integer
---@param body Body
local function one_row(k, variant, unroll, body)
  local loaded = variant.loaded or variant.inputs[1]
  local lanes = k.isa:lanes(loaded)
  local inputs = list.map(list.flatten({ variant.inputs, variant.per_channel }), function(type, index)
    return k:input_at(
      "in" .. index - 1,
      type,
      text.format("(const void *)((const char *)rows.in[$] + tw_offset(r, rows.in_row[$]))", index - 1, index - 1)
    )
  end)
  local out = k:output_at("out", variant.out, "(void *)((char *)rows.out + tw_offset(r, rows.out_row))")

  local function one_vector(region, ahead, count)
    k:region(region, function()
      local x = list.map(inputs, function(input, index)
        local place = input:at(text.format("(i & rows.mask[$])", index - 1)):at(ahead)
        local vector = region == "streamed"
            and index == 2
            and k:vector(loaded, k:spell("next_in_stream", loaded, "", {}))
          or k:load(place, index <= #variant.inputs and loaded or nil, count)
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
  if variant.inputs[2] == loaded and k.isa:pattern("open_stream", loaded) then
    k:when(text.format("count >= $ && count <= UINT32_MAX && rows.in[1] != rows.out", width), function()
      local vectors = text.format("count / $", width) .. (unroll > 1 and " * " .. unroll or "")
      k:perform(
        "open_stream",
        loaded,
        inputs[2],
        value.scalar("size_t", vectors),
        value.scalar("size_t", "rows.mask[1]")
      )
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

---@param variant Variant
---@return string part of its functions' names
function on_cpu.name_of(variant)
  local per_channel, wrap = (variant.per_channel or {})[1] and "lists" or nil, variant.wraps and "wrap" or nil
  return text.join(
    list.flatten({ variant.inputs, { variant.out }, { variant.rounding }, { per_channel }, { wrap } }),
    "_"
  )
end

---@param variant Variant
---@return string initialisers of a tw_variant
function on_cpu.fields_of(variant)
  local second = variant.inputs[2] or (variant.per_channel or {})[1]
  return text.join({
    types.get(variant.inputs[1]).enum,
    second and types.get(second).enum or "TW_NONE",
    types.get(variant.out).enum,
    "TW_ROUND_" .. (variant.rounding or "default"):upper(),
    tostring(variant.wraps or false),
  })
end

---Defines a function for each variant, and the tables that list them.
---@param file SourceFile
---@param instance Instance
---@param variants Variant[]
---@return Description
function on_cpu.describe(file, instance, variants)
  local name, unroll, functions, facts, loops = instance.name, instance.block.cols, {}, {}, {}
  if unroll > MOST_UNROLLED then
    failure.raise("an elementwise loop unrolls up to $ vectors, not $", MOST_UNROLLED, unroll)
  end
  for index, variant in ipairs(variants) do
    local modes = (variant.rounding and ", rounding " .. variant.rounding or "")
      .. (variant.wraps and ", wrapping" or "")
    local comment = text.format("$ to $$.", text.join(variant.inputs, " and "), variant.out, modes)
    functions[index] = name .. "_" .. on_cpu.name_of(variant)
    local _, regions = file:define(functions[index], PARAMETERS, comment, function(k)
      local body = variant.prepare(k, variant)
      k:line("const tw_elementwise_run rows = *run;")
      k:loop("size_t r = 0; r < rows.rows; r++", function()
        one_row(k, variant, unroll, body)
      end)
    end)
    facts[index] = {
      inputs = variant.inputs,
      out = variant.out,
      rounding = variant.rounding,
      wraps = variant.wraps,
      instructions = regions,
    }
    loops[index] = {
      name = instance.op.id,
      variant = on_cpu.fields_of(variant),
      elements = file.isa:lanes(variant.loaded or variant.inputs[1]) * (regions.streamed and unroll or 1),
      counts = regions.streamed or regions.step,
    }
  end
  local entries = text.each("{$}", list.map(variants, on_cpu.fields_of))
  file.body:initialise(text.format("static const tw_variant $_variants[]", name), entries, "{0}")
  file.body:initialise(text.format("static tw_elementwise_fn *const $_functions[]", name), functions)
  local fields = { text.format(".variants = $_variants, .functions = $_functions", name, name) }
  return { fields = fields, facts = { forms = facts }, loops = loops }
end

return on_cpu
