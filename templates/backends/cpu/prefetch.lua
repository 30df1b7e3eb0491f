-- What a plan's microkernels prefetch beyond their own tile: the next cache block of B, or the next rows of A.
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

local prefetch = {}

local PAGE, SHARING = 4096, thresholds.PANELS_AT_ONCE

---The hardware prefetches a row of A only if it goes on for a page. Shorter rows of floats need a software prefetch,
---because floats read more bytes per multiply than integers do.
---@param k Builder
---@param dot Dot
---@param block Block
---@return string? arguments of TW_PREFETCH
local function short_rows(k, dot, block)
  if not dot.float then
    return nil
  end
  k:comment("Each tile prefetches one row of the next micro-panel: rows a power of two apart share a set of L1.")
  k:line("const ptrdiff_t next_a = tw_offset($ + j / $ % $, block->a_row);", block.rows, block.cols, block.rows)
  return text.format("a_row0 + p, next_a * $", types.get(dot.a).size)
end

---@param k Builder
---@param dot Dot
---@param block Block
---@return string arguments of TW_PREFETCH
local function next_cache_block(k, dot, block)
  local rows, cols, group = block.rows, block.cols, dot.depth * types.get(dot.type).size
  local share = math.ceil(cols * group / SHARING)
  local panels = math.ceil(rows * group / share)
  local part = panels > 1 and text.format(" + j / $ % $ * k * $", cols, panels, share) or ""
  k:comment("Each of $ micro-panels prefetches a part of this panel's successor, or else the next rows of A.", SHARING)
  k:line("const uintptr_t next_b = (uintptr_t)b + block->next_b + i / $ % $ * k * $;", rows, SHARING, share)
  k:line("const uintptr_t next_a = block->next_a + i * block->next_a_row$;", part)
  k:line("const uintptr_t ahead = block->next_b != 0 ? next_b : next_a;")
  return text.format("ahead, p * $", share)
end

---For the microkernel of packed B.
---@param k Builder
---@param dot Dot
---@param block Block
---@return fun()?
function prefetch.packed(k, dot, block)
  local arguments = ((block.strip_bytes or k.isa.strip_bytes) < PAGE and short_rows or next_cache_block)(k, dot, block)
  return arguments and function()
    k:line("TW_PREFETCH(1, $);", arguments)
  end
end

---A microkernel of few rows does too little with each cache line of B to hide the wait for it. One panel is also too
---few streams for the hardware prefetcher to keep memory busy.
---@param k Builder
---@param dot Dot
---@param block Block
---@param shape Block of the tile
---@return fun(b: Pointer)?
function prefetch.strided(k, dot, block, shape)
  if shape.rows == block.rows or shape.cols ~= block.cols or shape.rows == 1 and not dot.float then
    return nil
  end
  return function(b)
    for offset = 0, block.cols * dot.depth - 1, thresholds.CACHE_LINE / types.get(dot.type).size do
      k:line("TW_PREFETCH(2, $, block->next_b);", b:at(offset))
    end
  end
end

return prefetch
