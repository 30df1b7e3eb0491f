-- A piece is the few consecutive elements that a work-item moves at once, as one word, which is what saturates a GPU's
-- memory. A kernel tests once whether all its pieces are dense, whole and aligned, and otherwise goes element by
-- element. If the two paths merged after each load, compilers would wait for the loads one at a time.
local types = require("gen.lang.types")

local piece = {}

piece.BYTES = require("templates.thresholds").CL_PIECE_BYTES

---The type that holds so many bytes.
piece.WORDS = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "uint2", [16] = "uint4", [32] = "uint8" }

local UNION = [[
typedef union ${name} {
    ${word} word;
    ${ctype} lanes[${lanes}];
} ${name};

]]

---@param k Builder
---@param name string
---@param type string
---@param lanes number
function piece.declare(k, name, type, lanes)
  local element = types.get(type)
  k:text(UNION, { name = name, word = piece.WORDS[lanes * element.size], ctype = element.ctype, lanes = lanes })
end

return piece
