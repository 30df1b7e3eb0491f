-- Places a model's tensors and its kernels' scratch memory in the workspace, by their lifetimes.
--
-- The function rounds the workspace's address up to a cache line, and the offsets count from there. The caller cannot
-- know by how much, so an input or output inside the workspace has a line to spare before it.
local list = require("gen.base.list")
local size = require("gen.lang.size")

local LINE = require("templates.thresholds").CACHE_LINE

---The placement is tried so many times, or fewer if that would look at more pairs of blocks than this.
local ATTEMPTS, MOST_PAIRS = 64, 2 ^ 20

---@class ArenaBlock
---@field bytes number
---@field first integer the layers between which it is in use
---@field last integer
---@field order integer breaks ties
---@field neighbours ArenaBlock[] that are in use at some time when it is
---@field overwrites? ArenaBlock an input that it may overlap, if it starts `lead` bytes or more before it
---@field lead? number

---What one layer asks of the arena.
---@class Demand
---@field scratch number bytes
---@field lead? number

---@class Arena
---@field bytes number of the workspace, at any alignment
---@field offsets table<Buffer|Layer, number> of each tensor, and of each layer's scratch memory

---@param graph Graph
---@param demands table<Layer, Demand>
---@return table<Buffer|Layer, ArenaBlock>
---@return table<Buffer, boolean> is_callers
local function find_blocks(graph, demands)
  local blocks, is_callers, count = {}, {}, 0
  local function use(owner, bytes, time)
    count = count + 1
    blocks[owner] = blocks[owner] or { bytes = size.round_up(bytes, LINE), first = time, order = count }
    blocks[owner].last = time
  end
  for _, tensor in ipairs(list.flatten({ graph.inputs, graph.outputs })) do
    is_callers[tensor.buffer] = true
  end
  local function use_all(tensors, time)
    for _, buffer in ipairs(list.pluck(tensors, "buffer")) do
      if not buffer.data then
        use(buffer, buffer.bytes + (is_callers[buffer] and LINE or 0), time)
      end
    end
  end
  use_all(graph.inputs, 0)
  for time, layer in ipairs(graph.layers) do
    use_all(list.flatten({ layer.inputs, { layer.out } }), time)
    if demands[layer].scratch > 0 then
      use(layer, demands[layer].scratch, time)
    end
  end
  use_all(graph.outputs, #graph.layers + 1)
  for time, layer in ipairs(graph.layers) do
    local input, out, lead = layer.inputs[1].buffer, blocks[layer.out.buffer], demands[layer].lead
    local is_read_once = #list.without(list.pluck(layer.inputs, "buffer"), { input }) == #layer.inputs - 1
    local is_finished = blocks[input] and blocks[input].last == time and is_read_once
    if lead and is_finished and not (is_callers[input] or is_callers[layer.out.buffer]) then
      out.overwrites, out.lead = blocks[input], math.min(size.round_up(lead, LINE), out.bytes)
    end
  end
  return blocks, is_callers
end

---@param blocks ArenaBlock[]
---@return integer pairs of neighbours
local function find_neighbours(blocks)
  table.sort(blocks, function(x, y)
    return x.order < y.order
  end)
  local live, count = {}, 0
  for _, block in ipairs(blocks) do
    block.neighbours = list.filter(live, function(other)
      return other.last >= block.first
    end)
    for _, other in ipairs(block.neighbours) do
      table.insert(other.neighbours, block)
    end
    live, count = list.flatten({ block.neighbours, { block } }), count + #block.neighbours
  end
  return count
end

---Gives each block in turn the lowest offset that is free.
---@param queue ArenaBlock[]
---@return table<ArenaBlock, number> offsets
---@return number bytes
local function first_fit(queue)
  local offsets, total = {}, 0
  local function clearance(lower, upper)
    return lower.overwrites == upper and lower.lead or lower.bytes
  end
  for _, block in ipairs(queue) do
    local ends, offset = {}, 0 -- of the ranges of offsets that are taken, by their starts
    for _, other in ipairs(block.neighbours) do
      if offsets[other] then
        local start = offsets[other] - clearance(block, other)
        ends[start] = math.max(ends[start] or 0, offsets[other] + clearance(other, block))
      end
    end
    for _, start in ipairs(list.sorted_keys(ends)) do
      offset = start < offset and math.max(offset, ends[start]) or offset
    end
    offsets[block], total = offset, math.max(total, offset + block.bytes)
  end
  return offsets, total
end

---The block that ends highest goes first in the next attempt. Every other time, one of its neighbours does instead.
---@param queue ArenaBlock[]
---@param offsets table<ArenaBlock, number>
---@param bytes number
---@param attempt integer
local function promote(queue, offsets, bytes, attempt)
  local highest = assert(list.find(queue, function(block)
    return offsets[block] + block.bytes == bytes
  end))
  local chosen = attempt % 2 == 0 and highest.neighbours[attempt / 2 % (#highest.neighbours + 1)] or highest
  for index, block in ipairs(queue) do
    if block == chosen then
      table.insert(queue, 1, table.remove(queue, index))
      break
    end
  end
end

---@param graph Graph
---@param demands table<Layer, Demand>
---@return Arena
return function(graph, demands)
  local blocks, is_callers = find_blocks(graph, demands)
  local queue, best, least = {}, {}, math.huge
  for _, block in pairs(blocks) do
    queue[#queue + 1] = block
  end
  local pair_count = find_neighbours(queue)
  -- A chain of layers that overwrite their inputs needs the later tensors placed first.
  table.sort(queue, function(x, y)
    return x.bytes > y.bytes or x.bytes == y.bytes and x.order > y.order
  end)
  for attempt = 1, math.min(ATTEMPTS, math.ceil(MOST_PAIRS / (pair_count + 1))) do
    local offsets, bytes = first_fit(queue)
    best, least = bytes < least and offsets or best, math.min(bytes, least)
    promote(queue, offsets, bytes, attempt)
  end
  local arena = { bytes = least + LINE - 1, offsets = {} }
  for owner, block in pairs(blocks) do
    arena.offsets[owner] = best[block] + (is_callers[owner] and LINE or 0)
  end
  return arena
end
