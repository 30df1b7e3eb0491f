-- Reads an entry's output stage, and works out the constants that runtime/ops/output_stage.c would.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

local output_stage = {}

---Adds the limits of a clamp to the fields of an op.
---@param fields table<string, Field>
---@return table<string, Field>
function output_stage.with_limits(fields)
  fields.min, fields.max = { kind = "number", flag = "TW_MIN" }, { kind = "number", flag = "TW_MAX" }
  return fields
end

---The same for all of the stage's fields.
---@param fields table<string, Field>
---@return table<string, Field>
function output_stage.with_fields(fields)
  fields.rounding = { kind = "choice", choices = { "double", "double_up", "single", "fp32", "shift" } }
  fields.multiplier, fields.shift = { kind = "integers" }, { kind = "integers" }
  return output_stage.with_limits(fields)
end

---As tw_multiplier_for.
---@param scale number
---@return number multiplier
---@return integer shift
function output_stage.multiplier_for(scale)
  if scale >= 2 ^ 30 - 0.25 then
    failure.raise("the scales come to $, which is not below 2^30", ("%.6g"):format(scale))
  elseif scale < 2 ^ -32 then
    return 0, thresholds.DEAD_SHIFT
  end
  local shift = 0
  while scale >= 1 or scale < 0.5 do
    scale, shift = scale >= 1 and scale / 2 or scale * 2, shift + (scale >= 1 and -1 or 1)
  end
  local rounded = math.floor(scale * 2 ^ 31 + 0.5)
  return rounded < 2 ^ 31 and rounded or 2 ^ 30, rounded < 2 ^ 31 and shift or shift - 1
end

---As tw_read_limits.
---@param entry? Entry without one, there is no clamp
---@param descriptor Descriptor
---@param out Flow
---@return KnownStage
local function read_limits(entry, descriptor, out)
  local type = types.get(out.type)
  local min = entry and descriptor:read(entry, "min", "integer", type.min, type.max, type.min) or type.min
  local max = entry and descriptor:read(entry, "max", "integer", min, type.max, type.max) or type.max
  return { min = min - out.zero_point, max = max - out.zero_point, zero_point = out.zero_point }
end

---The limits, and then as tw_scale_stage.
---@param entry? Entry
---@param descriptor Descriptor
---@param out Flow
---@param scale number
---@return KnownStage
function output_stage.with_scale(entry, descriptor, out, scale)
  local known = read_limits(entry, descriptor, out)
  known.multiplier, known.shift = output_stage.multiplier_for(scale)
  known.rounding, known.shifts_left = "double", known.shift < 0
  return known
end

---@class SettledStage
---@field known KnownStage
---@field per_channel Operand[]
---@field out Flow
---@field descriptor Descriptor

---@param accs Flow
---@param x SettledStage
---@param is_per_channel boolean
local function read_scales(accs, x, is_per_channel)
  local known, row_scale = x.known, accs.row_scale
  if not (row_scale and x.out.scale and (accs.scale or is_per_channel)) then
    local alternative = known.rounding == "fp32" and "" or ", or a multiplier and a shift"
    failure.raise("the output stage needs the scale of each input and of out$", alternative)
  end
  if known.rounding ~= "fp32" then
    known.multiplier, known.shift = output_stage.multiplier_for(row_scale * accs.scale / x.out.scale)
    return
  end
  local scale = types.round("f32", types.round("f32", row_scale * (accs.scale or 0)) / x.out.scale)
  if scale == math.huge then
    failure.raise("the scales come to more than a float holds")
  end
  known.scale, known.row_scale = types.literal("f32", scale), types.literal("f32", row_scale --[[@as number]])
  known.out_scale = types.literal("f32", x.out.scale)
end

---@param entry Entry
---@param accs Flow
---@param x SettledStage
local function read_scaling(entry, accs, x)
  local known, acc_bits = x.known, 8 * types.get(accs.type).size
  if known.rounding == "shift" then
    known.shift = x.descriptor:read(entry, "shift", "integer", 0, acc_bits - 1, 0)
    local acc_scale = (accs.row_scale or 0) * (accs.scale or 0)
    if known.shift == 0 and acc_scale ~= 0 and (x.out.scale or acc_scale) ~= acc_scale then
      failure.raise("the scales differ, but the rounding `shift` goes by shift alone, and that is 0")
    end
  elseif known.rounding ~= "fp32" and list.has({ entry:has("multiplier"), entry:has("shift") }, true) then
    known.multiplier = entry:integer("multiplier", 0, 2 ^ 31 - 1)
    known.shift = entry:integer("shift", thresholds.LEAST_SHIFT, acc_bits - 1, 0)
    -- To a descriptor, (0, 0) would mean that the scales apply.
    known.shift = known.multiplier == 0 and thresholds.DEAD_SHIFT or known.shift
    x.descriptor.values.multiplier, x.descriptor.values.shift = known.multiplier, known.shift
  else
    read_scales(accs, x, false)
  end
  known.shifts_left = (known.shift or 1) < (known.rounding == "single" and 1 or 0)
end

---@param entry Entry
---@param problem FixedProblem
---@param descriptor Descriptor
---@param accs Flow
---@param out_type string
---@return SettledStage
function output_stage.read(entry, problem, descriptor, accs, out_type)
  local type, out = types.get(out_type), { type = out_type }
  local rounding = accs.type == "s32" and descriptor:read(entry, "rounding", "choice", "double")
    or entry:choice("rounding", { "shift" }, "shift")
  out.scale = entry:has("out_scale") and entry:positive("out_scale", "f32") or nil
  out.zero_point = type.size < 4 and entry:integer("out_zero_point", type.min, type.max, 0) or 0
  local known = read_limits(entry, descriptor, out)
  local x = { known = known, per_channel = {}, out = out, descriptor = descriptor }
  known.rounding, descriptor.values.rounding = rounding, rounding
  if not entry:flag("per_column") then
    read_scaling(entry, accs, x)
  elseif rounding == "fp32" then
    read_scales(accs, x, true)
    x.per_channel = { operand.vector("scales", "f32", problem.cols) }
  else
    x.known.shifts_left = rounding ~= "shift"
    x.per_channel = list.map(rounding == "shift" and { "shifts" } or { "multipliers", "shifts" }, function(name)
      return operand.vector(name, "s32", problem.cols)
    end)
  end
  return x
end

return output_stage
