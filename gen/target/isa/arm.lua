-- What the Arm tables share.
local list = require("gen.base.list")
local text = require("gen.base.text")

local arm = {}

---clang's arm_neon.h before 16 hides an extension's intrinsics unless a flag enables it for the whole file.
---@param feature string the macro that such a flag defines
---@return string
function arm.compilers(feature)
  return "(defined(" .. feature .. ") || __GNUC__ >= 10 || __clang_major__ >= 16)"
end

---As gcc 12 schedules them, about one dot instruction in four waits for the instruction before it.
---@param costs table<string, Counts>
---@return table<string, Counts>
function arm.costs_with_a_dot(costs)
  local dot = { dot = 1, stall = 0.25 }
  return setmetatable({ dot_add = dot, dot_add_lane = dot }, { __index = costs })
end

---@param extension? string as -march spells it
---@param feature? string
---@param options? string[] further ones for gcc
---@return string
function arm.attributes(extension, feature, options)
  local lines = [[
/* gcc 12 hoists loads before it allocates registers, and then spills the accumulators. */
#ifdef __clang__
#define @_SCHEDULE
#else
#define @_SCHEDULE __attribute__((optimize("$")))
#endif
]]
  lines = text.format(lines, text.join(list.flatten({ { "no-schedule-insns" }, options }), '", "'))
  if not extension then
    return lines .. "#define @ @_SCHEDULE"
  end
  local target = '__attribute__((target("arch=armv8.2-a+' .. extension .. '")))'
  return lines .. "#ifdef " .. feature .. "\n#define @ @_SCHEDULE\n#else\n#define @ @_SCHEDULE " .. target .. "\n#endif"
end

---Four floats, each through the scalar FPU.
---@param result string of left[at] and right[at]
---@return Pattern
function arm.lane_by_lane(result)
  return {
    "float left[4], right[4];",
    "vst1q_f32(left, $x);",
    "vst1q_f32(right, $y);",
    "for (size_t at = 0; at < 4; at++) {",
    "    left[at] = " .. result .. ";",
    '    __asm__("" : "+t"(left[at])); /* or a compiler might make a vector instruction of the four */',
    "}",
    "return vld1q_f32(left);",
  }
end

---Completes the table of a Cortex-M's extension. No attribute can enable one, so the compiler's flags decide.
---@param feature string true in the preprocessor if they enable it
---@param isa table
---@return IsaTable
function arm.cortex_m(feature, isa)
  isa.machine, isa.is_for_microcontrollers = "arm", true
  isa.guard = "defined(__ARMEL__) && " .. feature .. " && __ARM_ARCH_PROFILE == 'M'"
  isa.enabled, isa.attributes = feature, isa.attributes or arm.attributes()
  isa.before_loop = require("gen.target.isa.scalar").before_loop
  isa.strip_bytes, isa.b_bytes = 512, 16 * 1024
  return isa
end

return arm
