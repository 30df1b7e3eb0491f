-- Tries other register blocks and cache blockings for the general matmul of one type.
local Catalog = require("gen.emit.catalog")
local Dot = require("templates.gemm.dot")
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local matmul = require("templates.ops.matmul")
local text = require("gen.base.text")

---M, N and K of convolutions, transformer layers and a square.
local SHAPES = { { 784, 128, 576 }, { 196, 512, 512 }, { 49, 1000, 1024 }, { 1568, 64, 64 }, { 500, 500, 500 } }

---The current register block and, for each width, the highest one that the registers hold.
---@param isa Isa
---@param type string
---@param own Block
---@return Block[]
local function blocks_for(isa, type, own)
  local dot = assert(Dot.of(isa, type))
  local blocks = { { rows = own.rows, cols = own.cols } }
  for vectors = 2, 4 do
    local rows, cols = 0, vectors * isa:lanes(dot.acc)
    while rows < 12 and dot:registers(rows + dot.rows, vectors) <= isa.registers do
      rows = rows + dot.rows
    end
    blocks[#blocks + 1] = rows > 1 and (rows ~= own.rows or cols ~= own.cols) and { rows = rows, cols = cols } or nil
  end
  return blocks
end

---The mean cycles over the shapes, counting whole tiles only and with all data in L1.
---@param kernel Kernel
---@param core Core
---@return number
local function estimate(kernel, core)
  local block, logarithms = kernel.block, 0
  local counts = setmetatable({ iteration = 1 }, { __index = kernel.facts.instructions.step })
  local k_step = cores.cycles(core, counts) / kernel.facts.step_depth
  for _, shape in ipairs(SHAPES) do
    local tiles = math.ceil(shape[1] / block.rows) * math.ceil(shape[2] / block.cols)
    logarithms = logarithms + math.log(tiles * (shape[3] * k_step + core.parameters.tile))
  end
  return math.exp(logarithms / #SHAPES)
end

---@param session Session
---@param type string
---@param candidates { record: any, block: Block }[]
---@return number[] geometric means over the shapes
local function time(session, type, candidates)
  local probe, means = assert(session.probe), {}
  for _, shape in ipairs(SHAPES) do
    session:progress("matmul of $: timing $ candidates at $", type, #candidates, text.join(shape, "x"))
    local m, n, k = shape[1], shape[2], shape[3]
    probe:open({ op = "matmul", type = type, rows = m, cols = n, depth = k, transposed = type == "s8" })
    for _, x in ipairs(candidates) do
      if not probe.c.probe_add_kernel(x.record, x.block.strip_bytes, x.block.b_bytes) then
        failure.raise("the candidate $x$ for $ is wrong", x.block.rows, x.block.cols, type)
      end
    end
    local times = probe:race(#candidates + 1, 0.12 * #candidates)
    for index in ipairs(candidates) do
      means[index] = (means[index] or 1) * times[index + 1] ^ (1 / #SHAPES)
    end
  end
  return means
end

---@param session Session
---@param isa Isa
---@param type string
---@param own Block
---@return { record: any, block: Block }[]
local function compile(session, isa, type, own)
  local candidates = {}
  for _, block in ipairs(blocks_for(isa, type, own)) do
    if #candidates == 0 or not session:is_over() then
      session:progress("matmul of $: compiling $x$", type, block.rows, block.cols)
      local catalog = Catalog.new(session.config)
      local name = catalog:kernel(matmul, isa, type, block).name
      local files = list.flatten({ catalog:files(), catalog:header_files() })
      local library = assert(session.probe):load(files, { name }, text.format("extern const char $[];", name))
      block.strip_bytes, block.b_bytes = own.strip_bytes or isa.strip_bytes, own.b_bytes or isa.b_bytes
      candidates[#candidates + 1] = { record = library.candidate(0), block = block }
    end
  end
  return candidates
end

---@param session Session
---@param type string
---@param best { record: any, block: Block }
---@return Block
---@return number gain
local function block_for_caches(session, type, best)
  local block, candidates = best.block, { best }
  for _, factors in ipairs({ { 0.5, 1 }, { 2, 1 }, { 1, 0.5 }, { 1, 2 }, { 2, 2 }, { 0.5, 0.5 } }) do
    local strip_bytes, b_bytes = block.strip_bytes * factors[1], block.b_bytes * factors[2]
    local other = { rows = block.rows, cols = block.cols, strip_bytes = strip_bytes, b_bytes = b_bytes }
    local is_allowed = strip_bytes % 64 == 0
      and strip_bytes <= 4096
      and b_bytes >= 4096
      and b_bytes <= 2 ^ 20
      and b_bytes % 1 == 0
    candidates[#candidates + 1] = is_allowed and { record = best.record, block = other } or nil
  end
  local chosen, gain = session.choose(time(session, type, candidates))
  return candidates[chosen].block, gain
end

---@alias Search fun(session: Session, isa: Isa, type: string, own: Block): Block, number

---@type Search
local function by_time(session, isa, type, own)
  local candidates = compile(session, isa, type, own)
  local best, gain = session.choose(time(session, type, candidates))
  if session:is_over() then
    return candidates[best].block, gain
  end
  local block, more = block_for_caches(session, type, candidates[best])
  return block, gain + more
end

---@type Search
local function by_estimate(session, isa, type, own)
  local blocks, core = blocks_for(isa, type, own), cores.for_isa(isa, session.config.preferred_core)
  local best, gain = session.choose(list.map(blocks, function(block)
    return estimate(Catalog.new():kernel(matmul, isa, type, block), core)
  end))
  return blocks[best], gain
end

---@param session Session
---@param isa Isa
---@param type string
return function(session, isa, type)
  local own = matmul:first_block(session.config.tuning.blocks, isa, type)
  local block, gain = (session.probe and by_time or by_estimate)(session, isa, type, own)
  if gain == 0 then
    session:say("matmul of $ on $: nothing is better than $x$", type, isa.name, own.rows, own.cols)
    return
  end
  session.tuning.blocks = list.filter(session.tuning.blocks, function(choice)
    return choice.isa ~= isa.name or matmul.kernel_type(choice.type) ~= type
  end)
  table.insert(session.tuning.blocks, { op = matmul, isa = isa.name, type = type, block = block, place = "" })
  session:keep("matmul of $ on $: $x$, $% less time", type, isa.name, block.rows, block.cols, gain)
end
