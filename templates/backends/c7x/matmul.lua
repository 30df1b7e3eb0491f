-- Matmul of integers on the matrix unit. runtime/backends/c7x/mma.h has the job that its kernels take.
local define_bias = require("templates.backends.c7x.bias")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local mma = require("templates.backends.c7x.mma")
local narrow = require("templates.backends.c7x.narrow")
local text = require("gen.base.text")
local value = require("gen.lang.value")
local wide = require("templates.backends.c7x.wide")

local on_unit = {}

local JOB = "const tw_mma_job *job"

---@type WideFinish[]
local FINISHES = {
  { rounding = "double" },
  { rounding = "double_up" },
  { rounding = "single" },
  { rounding = "shift" },
  { rounding = "none", adds = true },
  { rounding = "none" },
}

---Defines a tw_mma_fn, and returns its name.
---@param file SourceFile
---@param type string
---@return string
function on_unit.narrow(file, type)
  local configuration = mma.configuration(file, type)
  local comment = "The whole matmul, shifted down to the size of its inputs within the matrix unit."
  return (
    file:define(file:symbol(type, "narrow"), JOB, comment, function(k)
      narrow.print(k, type, configuration)
    end)
  )
end

---Defines a tw_mma_fn.
---@param file SourceFile
---@param finish WideFinish
---@return string name
---@return Loop loop over the rows of a tile
function on_unit.wide(file, finish)
  local configuration, suffix = mma.configuration(file, "s8"), finish.vectors and "_" .. finish.vectors or ""
  local name = file:symbol("s8", "wide", (finish.adds and "added" or finish.rounding) .. suffix)
  local comment = finish.rounding == "none" and "The whole matmul, as accumulators."
    or text.format("The whole matmul, requantised with the rounding $.", finish.rounding)
  local _, regions = file:define(name, JOB, comment, function(k)
    wide.print(k, finish, configuration)
  end)
  local variant = text.format(".b = $, .rounding = TW_ROUND_$", finish.adds and "TW_S32" or 0, finish.rounding:upper())
  file.loops[name] = file.loops[name]
    or { name = "TW_MMA_ROW_LOOP", variant = variant, elements = file.isa:lanes("s8"), counts = regions.row }
  return name, file.loops[name]
end

---@param file SourceFile
---@param loops Loop[] gains those of each finish
---@return string name of a tw_mma_fn that calls the wide kernel for a job
local function define_any_wide(file, loops)
  local names = list.map(FINISHES, function(finish)
    local name, loop = on_unit.wide(file, finish)
    loops[#loops + 1] = loop
    return name
  end)
  return (
    file:define(file:symbol("s8", "wide"), JOB, "Calls the kernel for the job's output stage.", function(k)
      k:line("const unsigned rounding = tw_mma_rounding(&job->stage);")
      for index, finish in ipairs(FINISHES) do
        local test = finish.adds and "job->adds" or "rounding == TW_ROUND_" .. finish.rounding:upper()
        k:line("$", index == #FINISHES and "else" or text.format("$if ($)", index > 1 and "else " or "", test))
        k:line("    $(job);", names[index])
      end
    end)
  )
end

local JOIN_S32 = [[
const uint32_t *x = (const uint32_t *)parts;
tw_int128 *to = (tw_int128 *)acc;
for (size_t i = 0; i < count; i++) {
    const uint64_t low = x[i] | (uint64_t)x[count + i] << 32, sum = low + (adds ? to[i].low : 0);
    to[i].high = (adds ? to[i].high : 0) + (int32_t)x[2 * count + i] + (sum < low);
    to[i].low = sum;
}
]]

---@param k Builder
local function join_s16(k)
  local to = k:output_at("to", "s64", "acc")
  k:counted_loop("join", text.format("size_t i = 0; i < count; i += $", k.isa:lanes("s64")), function()
    local function part(index, type)
      local x = k:load(
        value
          .pointer(text.format("((const $int16_t *)parts)", type == "u16" and "u" or ""), type)
          :at("i")
          :at(index, "count"),
        "s64"
      )
      return k:let("part" .. index, index > 0 and k:shift_left(x, 16 * index) or x)
    end
    local sum = k:var("sum", k:apply("add", k:apply("add", part(0, "u16"), part(1, "u16")), part(2, "s16")))
    k:when("adds", function()
      k:weigh(0, function()
        k:update(sum, "add", k:load(to:at("i")))
      end)
    end)
    k:store(to:at("i"), sum)
  end)
end

---@param file SourceFile
---@param type "s16"|"s32"
---@param loops Loop[] gains its loop, if that is of vectors
---@return string name of a tw_mma_join_fn
local function define_join(file, type, loops)
  local parameters = "const void *parts, size_t count, void *acc, bool adds"
  local name, regions = file:define(file:symbol(type, "join"), parameters, "Puts accumulators together.", function(k)
    if type == "s16" then
      return join_s16(k)
    end
    k:text(JOIN_S32)
  end)
  loops[#loops + 1] = regions.join
    and { name = "TW_MMA_JOIN_LOOP", variant = "0", elements = file.isa:lanes("s64"), counts = regions.join }
  return name
end

---Defines the kernels, and returns the fields of the record that are the unit's own.
---@param file SourceFile
---@param instance Instance
---@return Description
function on_unit.describe(file, instance)
  local type, side, loops = instance.type, file.isa:lanes(instance.type), {}
  if instance.block.rows ~= side or instance.block.cols ~= side then
    failure.raise("the matrix unit's tile of $ is $x$", type, side, side)
  end
  local functions = {
    on_unit.narrow(file, type),
    define_bias(file, type),
    type == "s8" and define_any_wide(file, loops) or "NULL",
    type ~= "s8" and define_join(file, type, loops) or "NULL",
  }
  local pattern = "static const tw_mma $_unit = {{tw_block_on_mma, tw_macro_kernel_on_mma}, $};"
  file.body:line(pattern, instance.name, text.join(functions))
  file.body:blank()
  return { fields = { text.format(".matrix_unit = &$_unit.unit", instance.name) }, loops = loops }
end

return on_unit
