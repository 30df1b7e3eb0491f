-- The maximum or the average of each window of an image. Padding is left out of both, and a maximum leaves out NaNs.
local chain = require("templates.epilogue.chain")
local failure = require("gen.base.failure")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local reduction = require("templates.ops.reduction")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")
local windows = require("templates.problem.windows")

---@param k Builder
---@param variant Variant
---@return fun(x: Value): Value
local function clamp_of(k, variant)
  local limits = variant.out == "f32" and variants.limits(variant)
    or stage.limits(variants.stage(k, variant), variant.out)
  return steps.clamper(k, limits, variant.loaded or variant.out)
end

---@param k Builder
---@param variant Variant
---@return AtPixel
local function maximum(k, variant)
  local type, across = types.get(variant.out), reduction.across_channels(k)
  local least = type.float and k:apply("multiply", k:splat("f32", "-FLT_MAX"), k:splat("f32", 2))
    or k:splat(type.name, type.min)
  local verb = k.isa:pattern("max_skipping_nan", type.name) and "max_skipping_nan" or "max"
  local fold = { start = k:let("least", least), verb = verb, finish = clamp_of(k, variant) }
  return function(pixel)
    across(fold, pixel)
  end
end

---@param k Builder
---@param variant Variant
---@return AtPixel
local function float_average(k, variant)
  local across, clamp = reduction.across_channels(k), clamp_of(k, variant)
  return function(pixel)
    local taps = k:let("taps", k:splat("f32", "(float)(place.rows * place.cols)"))
    local function finish(acc)
      k:update(acc, "divide", taps)
      return clamp(acc)
    end
    across({ start = k:zero("f32"), verb = "add", finish = finish }, pixel)
  end
end

---@param k Builder
---@param variant Variant
---@return AtPixel
local function byte_average(k, variant)
  local across, clamp = reduction.across_channels(k), clamp_of(k, variant)
  k:line("ptrdiff_t taps = 0;")
  k:line("tw_scale scale = {0, 0};")
  return function(pixel)
    k:when("taps != place.rows * place.cols", function()
      k:line("scale = tw_average_scale(taps = place.rows * place.cols);")
    end)
    local multiplier, shift =
      k:let("multiplier", k:splat("s32", "scale.multiplier")), k:let("shift", k:splat("s32", "scale.shift"))
    local function finish(acc)
      k:set(acc, k:apply("doubling_high", k:shift_left(acc, 2), multiplier))
      k:update(acc, "shift_right_nearest", shift)
      return clamp(acc)
    end
    across({ start = k:zero("s32"), verb = "add", finish = finish }, pixel)
  end
end

---An average is the variant that has a rounding.
local VARIANTS = {}
for type, average in pairs({ u8 = byte_average, s8 = byte_average, f32 = float_average }) do
  VARIANTS[type] = {
    { inputs = { type }, out = type, prepare = maximum },
    { inputs = { type }, out = type, loaded = type == "f32" and type or "s32", rounding = "away", prepare = average },
  }
end

---@param axis Axis
---@param side string
local function check_windows_reach(axis, side)
  local function has_a_tap(output)
    local start = output * axis.stride - axis.before
    local skipped = math.ceil(math.max(-start, 0) / axis.dilation)
    return skipped < axis.taps and start + skipped * axis.dilation < axis.size
  end
  local function check(output)
    if not has_a_tap(output) then
      local message = "window ($ taps) lies wholly in the padding for out's $ $, and needs a tap within a"
      failure.raise(message, axis.taps, side, output)
    end
  end
  for output = 0, math.min(math.ceil(axis.before / axis.stride), axis.outputs - 1) do
    check(output)
  end
  check(axis.outputs - 1)
end

---@param entry Entry
---@param problem FixedProblem
---@return FixedReduction
local function read(entry, problem)
  local descriptor, type, channels = problem.descriptor, problem.type, operand.size(entry, "channels")
  local taps = descriptor:read(entry, "window", "integers", 2, 1, thresholds.LONGEST_AXIS)
  local axes, averages = windows.read(entry, descriptor, taps), descriptor:read(entry, "average", "flag")
  if averages and taps[1] * taps[2] > thresholds.LARGEST_POOL then
    failure.raise("the window has more taps than the limit for an average ($)", thresholds.LARGEST_POOL)
  end
  check_windows_reach(axes[1], "row")
  check_windows_reach(axes[2], "column")
  for _, name in ipairs({ "a", "out" }) do
    descriptor.tensors[name] = windows.images(entry, problem, name, type, axes, channels)
  end
  local known = type == "f32" and chain.read_float_limits(entry, descriptor)
    or { stage = output_stage.with_scale(entry, descriptor, { type = type, zero_point = 0 }, 0) }
  local variant = variants.knowing(VARIANTS[type][averages and 2 or 1], known)
  return { variant = variant, y = axes[1], x = axes[2], channels = channels }
end

return reduction.op({
  name = "pool2d",
  variants = VARIANTS,
  fields = windows.with_fields(output_stage.with_limits({
    window = { kind = "array", length = 2, min = 1, max = thresholds.LONGEST_AXIS, is_required = true },
    average = { kind = "boolean", flag = "TW_AVERAGE" },
  })),
  constants = { "tw_stage stage", "float min, max" },
  runtime = "ops/axes.c",
  unroll = { u8 = 4, s8 = 4, f32 = 4 },
  read = read,
})
