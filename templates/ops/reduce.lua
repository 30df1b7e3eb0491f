-- The mean over some axes.
local failure = require("gen.base.failure")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local reduction = require("templates.ops.reduction")
local stage = require("templates.epilogue.stage")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")
local windows = require("templates.problem.windows")

---@param k Builder
---@param variant Variant
---@return fun(acc: Value): Value
local function finisher(k, variant)
  if variant.out == "f32" then
    local count = variants.constant(k, variant, "f32", "count")
    return function(acc)
      return k:apply("divide", acc, count)
    end
  end
  local known, zero_sum = variants.stage(k, variant), variants.constant(k, variant, "s32", "zero_sum")
  local scale, finish = stage.scaling(k, known, {}, error, ""), stage.finisher(k, known)
  return function(acc)
    k:update(acc, "subtract", zero_sum)
    scale(acc)
    return finish(acc)
  end
end

---@param k Builder
---@param variant Variant
---@return AtPixel
local function prepare(k, variant)
  local across = reduction.across_channels(k)
  local fold = { start = k:zero(variant.loaded), verb = "add", finish = finisher(k, variant), has_planes = true }
  return function(pixel)
    k:when(k.isa:lanes(variant.loaded) > 1 and "sliding->channels == 1 && col_step == 1", function()
      reduction.along_rows(k, fold, pixel)
    end, function()
      across(fold, pixel)
    end)
  end
end

local VARIANTS = {}
for type, loaded in pairs({ u8 = "s32", s8 = "s32", f32 = "f32" }) do
  VARIANTS[type] = { { inputs = { type }, out = type, loaded = loaded, prepare = prepare } }
end

---As read_mean in runtime/ops/reduce.c. A double holds the enlarged multiplier exactly, and fmod is exact too.
---@param a Operand
---@param out Operand
---@param descriptor Descriptor
---@param count integer
---@return KnownStage
local function stage_of(a, out, descriptor, count)
  local known, left = output_stage.with_scale(nil, descriptor, out, a.scale / out.scale), count
  local multiplier = known.multiplier + 0.0
  while left > 1 and known.shift < thresholds.DEAD_SHIFT do
    multiplier, known.shift, left = 2 * multiplier, known.shift + 1, math.floor(left / 2)
  end
  known.multiplier, known.shifts_left = (multiplier - math.fmod(multiplier, count)) / count, known.shift < 0
  return known
end

---@param entry Entry
---@param problem FixedProblem
---@return FixedReduction
local function read(entry, problem)
  local type, over_rows = problem.type, entry:choice("over", { "rows", "cols" }) == "rows"
  local rows = over_rows and operand.size(entry, "rows") or operand.free_size(entry, problem, "rows", 1)
  local cols = operand.size(entry, "cols")
  local count = over_rows and rows or cols --[[@as integer]]
  if count > thresholds.LARGEST_MEAN then
    failure.raise("a mean of $ values is past the limit ($)", count, thresholds.LARGEST_MEAN)
  end
  local a = operand.matrix(entry, problem, "a", type, rows, cols)
  local out = operand.matrix(entry, problem, "out", type, over_rows and 1 or rows, over_rows and cols or 1)
  local known = { count = types.literal("f32", count) }
  if type ~= "f32" then
    operand.read_quantisation(entry, a, "a", true)
    operand.read_quantisation(entry, out, "out", true)
    known.stage, known.zero_sum = stage_of(a, out, problem.descriptor, count), a.zero_point * count
  end
  problem.descriptor.tensors = { a = a, out = out }
  return {
    variant = variants.knowing(VARIANTS[type][1], known),
    y = windows.whole(1, 0),
    x = windows.whole(count, over_rows and a.stride --[[@as number]] or 1),
    channels = over_rows and cols or 1,
    images = not over_rows and { count = rows, in_step = a.stride, out_step = out.stride } or nil,
  }
end

return reduction.op({
  name = "reduce",
  variants = VARIANTS,
  fields = {},
  constants = { "tw_stage stage", "int32_t zero_sum", "float count" },
  unroll = { u8 = 4, s8 = 4, f32 = 4 },
  read = read,
})
