-- `ninja tune`, which LuaJIT runs in a build folder.
--
--     main.lua COMPILER ISAS CONFIGURE_OPTION...
local root = arg[0]:match("^(.*)/gen/tune/main%.lua$")
package.path = root .. "/?.lua;" .. root .. "/?/init.lua;" .. package.path

local Dot = require("templates.gemm.dot")
local Session = require("gen.tune.session")
local failure = require("gen.base.failure")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local matmul = require("templates.ops.matmul")
local system = require("gen.base.system")
local text = require("gen.base.text")

local DEFAULT_SECONDS, CALIBRATION_SHARE = 180, 0.4

---One job for each of the spec's matmuls or, without any, for the general kernel of each common type.
---@param session Session
---@return fun()[]
local function jobs_of(session)
  local config, jobs, seen = session.config, {}, {}
  for _, fixed in ipairs(config.fixed_functions) do
    local isa = list.find(session.isas, function(x)
      return (fixed.matmul or {}).shape and kernels.serves(fixed, x)
    end)
    if isa and not seen[kernels.shape(fixed, isa)] then
      seen[kernels.shape(fixed, isa)] = true
      jobs[#jobs + 1] = function()
        require("gen.tune.tiles")(session, fixed, isa)
      end
    end
  end
  for _, type in ipairs(#jobs == 0 and list.has(config.ops, matmul) and { "f32", "s8", "f16", "f64" } or {}) do
    local isa = assert(list.find(session.isas, function(x)
      return matmul:runs(x, type)
    end))
    if list.has(config.types, type) and not assert(Dot.of(isa, type)).on_unit then
      jobs[#jobs + 1] = function()
        require("gen.tune.blocks")(session, isa, type)
      end
    end
  end
  return jobs
end

---@param session Session
local function tune(session)
  if not session.probe then
    session:say("this target does not run here, so it is tuned by estimate")
  elseif not session:may_calibrate() then
    local message = "the file's core, $, was edited or is for another CPU, and stays; delete it to calibrate"
    session:say(message, session.tuning.core.name)
  elseif not session.config.spec_only then
    require("gen.tune.calibrate")(session, CALIBRATION_SHARE * session.seconds)
  end
  local jobs = jobs_of(session)
  for index, job in ipairs(jobs) do
    if session:is_over() then
      session:say("the time is up, with $ of $ left untried; TW_TUNE_SECONDS sets it", #jobs - index + 1, #jobs)
      return
    end
    job()
  end
end

failure.run("tune", function()
  require("jit").off() -- compiled loops would not notice Ctrl-C
  local compiler = table.remove(arg, 1)
  local built = text.matches(table.remove(arg, 1), "%w+")
  local options = require("gen.input.options").parse(arg, os.getenv)
  local is_the_users, own_path = options.tuning_file ~= nil, system.absolute("tuning.lua")
  options.tuning_file = options.tuning_file or system.exists(own_path) and own_path or nil
  local config = require("gen.input.resolve")(options)
  local given = os.getenv("TW_TUNE_SECONDS")
  local seconds = tonumber(given or DEFAULT_SECONDS) or 0
  if not (seconds > 0 and seconds < math.huge) then
    failure.raise("TW_TUNE_SECONDS ($) is not a positive number", given or "")
  end
  local session = Session.new(config, built, seconds, compiler ~= "" and require("gen.tune.probe").new(compiler) or nil)
  if not config.tuning_file then
    session:save()
  end
  session:say("results go to $ as they come; Ctrl-C keeps them", session.path)
  local finished, fault = xpcall(tune, debug.traceback, session)
  if not finished and not (type(fault) == "string" and fault:find("interrupted!", 1, true)) then
    error(fault, 0)
  end
  local next_command = is_the_users and "" or ", and give it to configure as --tuning"
  session:say("$; commit the file$", finished and "done" or "interrupted", next_command)
end)
