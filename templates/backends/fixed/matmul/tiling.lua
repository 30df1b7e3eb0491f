-- Chooses the register tiles of a fixed-shape matmul, by what they would cost on the ISA's core.
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local size = require("gen.lang.size")

local tiling = {}

---Limits on the multiply-adds in one tile's code: when K is fully unrolled, and in one iteration of its loop otherwise.
local MOST_UNROLLED, MOST_PER_ITERATION = 256, 64

---A cache, because every matmul of a spec asks for the same few hundred costs.
---@type table<string, number>
local k_step_cycles = {}

---What a tuning file may say of one shape.
---@class Tiling
---@field rows integer of the highest tile
---@field vectors? integer of the widest; otherwise the best for each height
---@field unroll? integer
---@field place? string in a tuning file

---The fewest parts of at most `most`, as equal as they can be, and the larger ones last.
---@param total integer
---@param most integer
---@return { size: integer, count: integer }[]
function tiling.even(total, most)
  local parts = math.ceil(total / most)
  local each = math.floor(total / parts)
  local larger = total - parts * each
  return list.filter({ { size = each, count = parts - larger }, { size = each + 1, count = larger } }, function(group)
    return group.count > 0
  end)
end

---@param k Builder
---@param total integer rows
---@param most integer
---@param body fun(i: Size, rows: integer)
function tiling.each_even(k, total, most, body)
  -- Two heights are twice the code, so a microcontroller takes a lower tile that divides the rows.
  local first, divides = 0, k.isa.is_for_microcontrollers and most > 3 and total % most ~= 0 and total % (most - 1) == 0
  for _, group in ipairs(tiling.even(total, divides and most - 1 or most)) do
    k:iterate("i", first, group.count, group.size, function(i)
      body(i, group.size)
    end)
    first = first + group.count * group.size
  end
end

---@param job Job
---@param rows integer
---@param vectors integer
---@return number
local function tile_cycles(job, rows, vectors)
  local accs, key = rows * vectors, job.core.name .. " " .. rows .. " " .. vectors
  local k_step = k_step_cycles[key] or cores.cycles(job.core, { load = rows + vectors, multiply = accs })
  k_step_cycles[key] = k_step
  -- Of two tiles that keep the multipliers equally busy, the one with fewer loads is preferred.
  return job.x.k * (math.max(k_step, job.core.latency) + (rows + vectors) / 16) + accs / 2 + 4
end

---@param job Job
---@param rows integer
---@param vectors integer
---@return boolean
function tiling.fits(job, rows, vectors)
  -- A ragged last vector may move back over the one before it, which must then be of the same tile.
  local is_lonely = vectors == 1 and job.schedule.shifts_back
  return job.dot:registers(rows, vectors) <= job.k.isa.registers and not is_lonely
end

---@param job Job
---@param rows integer
---@return integer? vectors of the best tile of this height, where B is read in place
---@return number cycles for a micro-panel of them
function tiling.best_width(job, rows)
  local total, best, least = math.ceil(job.schedule.cols / job.lanes), nil, math.huge
  for vectors = 1, math.min(total, job.k.isa.registers) do
    local cycles = tiling.fits(job, rows, vectors) and 0 or math.huge
    for _, group in ipairs(tiling.even(total, vectors)) do
      cycles = cycles + group.count * tile_cycles(job, rows, group.size)
    end
    if cycles < least then
      best, least = vectors, cycles
    end
  end
  return best, least
end

---@param job Job
---@return integer
local function best_height(job)
  local m, best, least = job.problem.rows, 1, math.huge
  for rows = 1, math.min(type(m) == "number" and m or job.block.rows * 2, job.k.isa.registers) do
    local cycles = 0
    for _, group in ipairs(type(m) == "number" and tiling.even(m, rows) or { { size = rows, count = 1 / rows } }) do
      cycles = cycles + group.count * select(2, tiling.best_width(job, group.size))
    end
    if cycles < least then
      best, least = rows, cycles
    end
  end
  return best
end

---@param job Job
---@param tuned? Tiling
---@return Tiling
function tiling.choose(job, tuned)
  local is_free = job.schedule.b_is == "in place" and job.dot.float
  local vectors = tuned and is_free and tuned.vectors or not is_free and math.floor(job.schedule.nr / job.lanes) or nil
  local rows = tuned and tuned.rows or is_free and best_height(job) or job.block.rows
  local fault = rows % job.dot.rows ~= 0 and "its rows go in pairs"
    or vectors == 1 and job.schedule.shifts_back and "a ragged row needs at least 2 vectors"
    or not tiling.fits(job, rows, vectors or 2) and "it needs more registers than there are"
  if tuned and fault then
    failure.raise("$ does not suit $: $", tuned.place or "the tile", job.k.isa.name, fault)
  end
  return { rows = rows, vectors = vectors, unroll = tuned and tuned.unroll }
end

---@param job Job
---@param rows integer
---@param vectors integer
---@param k_steps integer
---@return integer
function tiling.unroll(job, rows, vectors, k_steps)
  local accs, chosen = rows * vectors, job.schedule.tiling or {}
  if chosen.unroll then
    return chosen.unroll
  end
  -- The lower tiles only finish the rows that the highest leaves, so more code for them seldom pays.
  local per_load = rows == chosen.rows and microkernel.k_steps_per_load(job.k.isa, job.dot, rows, vectors) or 1
  if job.k.isa.is_for_microcontrollers then
    return rows == math.min(chosen.rows, size.known(job.problem.rows) or math.huge) and 4 or 1
  elseif not job.dot.float or job.lanes == 1 then
    -- With M left to run time there are three tiles, each with its output stage, and that is code enough.
    local is_main = rows == chosen.rows and type(job.problem.rows) == "number"
    return math.max(per_load, accs < (is_main and 16 or 8) and 2 or 1)
  end
  local unroll = math.max(1, math.min(8, math.floor(MOST_PER_ITERATION / accs)))
  return accs * k_steps <= MOST_UNROLLED and k_steps or math.ceil(unroll / per_load) * per_load
end

return tiling
