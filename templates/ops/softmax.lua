-- Softmax along each row, in three passes: the maximum, the sum of the exponentials, and each one's share of that.
local exponential = require("templates.ops.exponential")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local reduction = require("templates.ops.reduction")
local stage = require("templates.epilogue.stage")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")
local windows = require("templates.problem.windows")

---Goes along the row, and gives each vector of it.
---@param k Builder
---@param from Pointer
---@param type string
---@param body fun(x: Value, count?: string)
local function pass(k, from, type, body)
  k:braces(nil, function()
    k:each_vector("c", "length", k.isa:lanes(type), function(count)
      k:region(count and "others" or "step", function()
        body(k:var("x", k:load(from:at("c"), type, count)), count)
      end)
    end)
  end)
end

---@param k Builder
---@param row Pointer
---@param type string
---@return Value maximum in every lane
local function maximum_of(k, row, type)
  local statement = "largest = $ > largest ? $ : largest;"
  k:line("const size_t length = (size_t)place.cols;")
  k:line("$ largest = $;", types.get(type).ctype, row.element)
  local maxima = k:var("maxima", k:splat(type, "largest"))
  pass(k, row, type, function(x, count)
    if count then
      return reduction.each_lane(k, x, count, statement)
    end
    k:update(maxima, "max", x)
  end)
  reduction.each_lane(k, maxima, nil, statement)
  return k:let("maximum", k:splat(type, "largest"))
end

---The sum is compensated, or a long row's small terms would be lost beside a large one.
---@param k Builder
---@param variant Variant
---@return AtPixel
local function of_floats(k, variant)
  local beta = variants.constant(k, variant, "f32", "beta")
  return function(pixel)
    local row = pixel.a:at("place.in")
    local maximum = maximum_of(k, row, "f32")
    local sums, excess = k:var("sums", k:zero("f32")), k:var("excess", k:zero("f32"))
    k:line("$ sum = 0;", k.isa:lanes("f32") > 1 and "double" or "float")
    pass(k, row, "f32", function(x, count)
      k:set(x, exponential.of_float(k, k:apply("multiply", k:apply("subtract", x, maximum), beta)))
      k:store(pixel.out:at("c"), x, count)
      if count then
        return reduction.each_lane(k, x, count, "sum += $;")
      end
      k:update(x, "subtract", excess)
      local rounded = k:let("rounded", k:apply("add", sums, x))
      k:set(excess, k:apply("subtract", k:apply("subtract", rounded, sums), x))
      k:set(sums, rounded)
    end)
    k:region("finish", function()
      reduction.each_lane(k, sums, nil, "sum += $;")
    end)
    local share = k:let("share", k:splat("f32", "(float)(1 / sum)"))
    pass(k, pixel.out, "f32", function(x, count)
      k:store(pixel.out:at("c"), k:apply("multiply", x, share), count)
    end)
  end
end

---@param k Builder
---@param variant Variant
---@return AtPixel
local function of_bytes(k, variant)
  local scale = stage.scaling(k, variants.stage(k, variant), {}, error, "")
  local reach = variants.constant(k, variant, "s32", "reach")
  return function(pixel)
    local row = pixel.a:at("place.in")
    local maximum = maximum_of(k, row, "s32")
    local function exponentiate(x)
      k:update(x, "subtract", maximum)
      local is_beyond = k:let("is_beyond", k:shift_right(k:apply("add", x, reach), 31))
      scale(x)
      k:set(x, k:apply("bit_and", exponential.of_fixed_point(k, x), k:apply("bit_xor", is_beyond, k:splat("s32", -1))))
    end
    local sums = k:var("sums", k:zero("s32"))
    k:line("int64_t sum = 0;")
    pass(k, row, "s32", function(x, count)
      exponentiate(x)
      k:update(x, "shift_right_nearest", k:splat("s32", 12))
      if count then
        return reduction.each_lane(k, x, count, "sum += $;")
      end
      k:set(sums, k:apply("min", k:apply("add", sums, x), k:splat("s32", thresholds.SOFTMAX_LARGEST_SUM)))
    end)
    k:region("finish", function()
      reduction.each_lane(k, sums, nil, "sum += $;")
      k:line("const tw_scale share = tw_softmax_scale(sum);")
      k:count({ integer = 7, alu = 60 })
    end)
    pass(k, row, "s32", function(x, count)
      exponentiate(x)
      k:update(x, "doubling_high_nearest", k:splat("s32", "share.multiplier"))
      k:update(x, "shift_right_nearest", k:splat("s32", "share.shift"))
      k:update(x, "min", k:splat("s32", 255))
      k:store(pixel.out:at("c"), k:apply("add", x, k:splat("s32", types.get(variant.out).min)), count)
    end)
  end
end

local VARIANTS = { f32 = { { inputs = { "f32" }, out = "f32", prepare = of_floats } } }
for _, type in ipairs({ "u8", "s8" }) do
  VARIANTS[type] = { { inputs = { type }, out = type, loaded = "s32", prepare = of_bytes } }
end

---As read_logits in runtime/ops/softmax.c.
---@param scale number
---@return table<string, any>
local function constants_for(scale)
  local one, known = 2 ^ thresholds.SOFTMAX_FRACTION_BITS, { rounding = "double", multiplier = 0, shift = 0 }
  local fits = scale * one < 2 ^ 30 - 0.25
  if fits then
    known.multiplier, known.shift = output_stage.multiplier_for(scale * one)
  end
  known.shifts_left = known.shift < 0
  return { stage = known, reach = fits and math.floor(31 * one / 2 ^ math.max(-known.shift, 0)) or 0 }
end

---@param entry Entry
---@param problem FixedProblem
---@return FixedReduction
local function read(entry, problem)
  local type, rows, cols = problem.type, operand.free_size(entry, problem, "rows", 1), operand.size(entry, "cols")
  local a, out =
    operand.matrix(entry, problem, "a", type, rows, cols), operand.matrix(entry, problem, "out", type, rows, cols)
  local beta = problem.descriptor:read(entry, "beta", "positive", "f32", 1)
  entry:expect("beta", beta >= 2 ^ -126, "a normal f32")
  if type ~= "f32" then
    operand.read_quantisation(entry, a, "a", true)
    out.scale, out.zero_point = 1 / 256, types.get(type).min
  end
  problem.descriptor.tensors = { a = a, out = out }
  local known = a.scale and constants_for(beta * a.scale) or { beta = types.literal("f32", beta) }
  return {
    variant = variants.knowing(VARIANTS[type][1], known),
    y = windows.whole(1, 0),
    x = windows.whole(cols, 1),
    channels = 1,
    images = { count = rows, in_step = a.stride, out_step = out.stride },
  }
end

return reduction.op({
  name = "softmax",
  variants = VARIANTS,
  fields = { beta = { kind = "number", flag = "TW_BETA" } },
  constants = { "tw_stage stage", "int32_t reach", "float beta" },
  read = read,
})
