-- What the AArch64 tables share.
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
---@return string
function arm.attributes(extension, feature)
  local lines = [[
/* gcc 12 hoists loads before it allocates registers, and then spills the accumulators. */
#ifdef __clang__
#define @_SCHEDULE
#else
#define @_SCHEDULE __attribute__((optimize("no-schedule-insns")))
#endif
]]
  if not extension then
    return lines .. "#define @ @_SCHEDULE"
  end
  local target = '__attribute__((target("arch=armv8.2-a+' .. extension .. '")))'
  return lines .. "#ifdef " .. feature .. "\n#define @ @_SCHEDULE\n#else\n#define @ @_SCHEDULE " .. target .. "\n#endif"
end

return arm
