-- Times problems of random shapes, and fits a core's model parameters to two in three of them. The rest test the fit.
local cores = require("gen.target.cores")
local ffi = require("ffi")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local MOST_PROBLEMS, FEWEST_PROBLEMS, MOST_ROUNDS = 900, 24, 24

---How far the fit may move a parameter, as a factor of its first value. A core's clock and own caches are known.
local REACH, USUAL_REACH = { megahertz = 1, l1_bytes = 1.25, l2_bytes = 1.5 }, 8

---@class Timed
---@field problem Problem
---@field ns number
---@field plan any its index in the probe

---@param least number
---@param most number
---@return integer
local function log_uniform(least, most)
  return math.floor(least * (most / least) ^ math.random())
end

---@param kind table
---@return Problem
local function draw(kind)
  local problem = setmetatable({}, { __index = kind })
  if kind.op == "matmul" then
    problem.rows, problem.cols, problem.depth = log_uniform(1, 512), log_uniform(8, 1024), log_uniform(8, 1024)
  else
    problem.rows, problem.cols = log_uniform(32, 1500), log_uniform(32, 1500)
  end
  return problem
end

---Times each problem in several rounds, because a shared machine can be slow for seconds on end.
---@param session Session
---@param seconds number
---@return Timed[]
local function measure(session, seconds)
  local probe, config, timed = assert(session.probe), session.config, {}
  local kinds = {}
  for _, op in ipairs(config.ops) do
    for _, kind in ipairs(op.calibration or {}) do
      kinds[#kinds + 1] = list.has(config.types, kind.type) and setmetatable({ op = op.name }, { __index = kind })
        or nil
    end
  end
  local started = session:now()
  local function sample(x)
    probe:open(x.problem)
    x.ns, x.plan = math.min(x.ns, probe:race(1, 0.0015)[1]), x.plan or probe.c.probe_keep()
  end
  math.randomseed(os.time())
  while
    #kinds > 0
    and #timed < MOST_PROBLEMS
    and (#timed < FEWEST_PROBLEMS or session:now() < started + seconds / 12)
  do
    timed[#timed + 1] = { problem = draw(kinds[#timed % #kinds + 1]), ns = math.huge }
    sample(timed[#timed])
    session:progress("calibrating: $ problems", #timed)
  end
  for iteration = #timed, MOST_ROUNDS * #timed - 1 do
    if session:now() < started + seconds then
      sample(timed[iteration % #timed + 1])
      session:progress("calibrating: round $", math.floor(iteration / #timed) + 1)
    end
  end
  return timed
end

---@param parameters table<string, number>
---@return number[] in the order of a tw_core's members
local function in_order(parameters)
  return list.map(cores.PARAMETERS, function(name)
    return parameters[name]
  end)
end

---@param probe Probe
---@param like Core
---@param parameters table<string, number>
---@param timed Timed[]
---@return number[] ratios of the estimates to the times
local function ratios_of(probe, like, parameters, timed)
  local array = ffi.new("float[?]", #cores.PARAMETERS, in_order(parameters))
  return list.map(timed, function(x)
    return probe.c.probe_estimate(x.plan, like.name, array) / x.ns
  end)
end

---Measures the clock. Then it changes one other parameter at a time, by ever smaller factors, for as long as that
---helps.
---@param probe Probe
---@param like Core
---@param timed Timed[]
---@return table<string, number> model parameters
---@return number loss
local function fit(probe, like, timed)
  local parameters = {}
  local function loss()
    local sum = 0
    for _, ratio in ipairs(ratios_of(probe, like, parameters, timed)) do
      sum = sum + math.abs(math.log(ratio)) ^ 1.3
    end
    return sum
  end
  for _, name in ipairs(cores.PARAMETERS) do
    parameters[name] = math.max(like.parameters[name], 0.01)
  end
  for level = 1, 2 do
    local name, bytes = "l" .. level .. "_bytes", probe.c.probe_cache_bytes(level)
    parameters[name] = bytes > 0 and bytes or parameters[name]
  end
  parameters.megahertz = 0
  for _ = 1, 200 do
    parameters.megahertz = math.max(parameters.megahertz, probe.c.probe_megahertz(like.name))
  end
  local least, first = loss(), in_order(parameters)
  for _, factor in ipairs({ 1.5, 1.2, 1.5, 1.2, 1.1, 1.2, 1.05, 1.1, 1.05, 1.02, 1.02 }) do
    for index, name in ipairs(cores.PARAMETERS) do
      local reach = REACH[name] or USUAL_REACH
      local lowest, highest = first[index] / reach, name == "overlap" and 1 or first[index] * reach
      for _, change in ipairs({ factor, 1 / factor }) do
        repeat
          local before = parameters[name]
          parameters[name] = math.max(lowest, math.min(before * change, highest))
          local tried = loss()
          local helps = tried < least * 0.9995
          parameters[name], least = helps and parameters[name] or before, helps and tried or least
        until not helps
      end
    end
  end
  for name, parameter in pairs(parameters) do
    parameters[name] = parameter > 100 and math.floor(parameter)
      or types.round("f32", assert(tonumber(("%.4g"):format(parameter))))
  end
  return parameters, least
end

---@param session Session
---@param seconds number
return function(session, seconds)
  local probe, fitted, held_out = assert(session.probe), {}, {}
  for index, x in ipairs(measure(session, seconds)) do
    table.insert(index % 3 == 0 and held_out or fitted, x)
  end
  local best, least = nil, math.huge
  for _, like in ipairs(#held_out > 0 and session:cores_at_hand() or {}) do
    local parameters, loss = fit(probe, like, fitted)
    if loss < least then
      best, least = { like = like, parameters = parameters }, loss
    end
  end
  if not best then
    session:say("no core is calibrated: this build has nothing to time, or no table is for its ISAs")
    return
  end
  local errors = list.map(ratios_of(probe, best.like, best.parameters, held_out), function(ratio)
    return math.floor(1000 * math.abs(ratio - 1) + 0.5) / 10
  end)
  table.sort(errors)
  session.tuning.core, session.is_calibrated = cores.like(best.like, "host", best.parameters), true
  session:keep(
    "calibrated like $ on $ problems; on $ others, est is off by $% at the median and $% at the 90th percentile",
    best.like.name,
    #fitted,
    #held_out,
    errors[math.ceil(#errors / 2)],
    errors[math.ceil(#errors * 0.9)]
  )
end
