-- The zero points of a fixed-shape matmul of bytes. runtime/ops/matmul/zero_points.c has the algebra.
local size = require("gen.lang.size")

---@class ZeroPoints
---@field a_flips boolean if the top bit of each byte is flipped, to give the sign that the instruction takes
---@field b_flips boolean
---@field a integer after that
---@field b integer
---@field constant number the part of each column's term that does not depend on B
local ZeroPoints = {}
ZeroPoints.__index = ZeroPoints

---@param x FixedMatmul
---@param dot Dot
---@return ZeroPoints
function ZeroPoints.new(x, dot)
  local a, b, flips = x.a.operand, x.b.operand, x.acc == "s32" and not dot.on_unit
  local zero = { a_flips = flips and (a.type == "u8") ~= (dot.a ~= "s8"), b_flips = flips and b.type == "u8" }
  zero.a = (a.zero_point or 0) + (not zero.a_flips and 0 or a.type == "s8" and 128 or -128)
  zero.b = (b.zero_point or 0) - (zero.b_flips and 128 or 0)
  local padding = zero.b_flips and size.round_up(x.k, dot.depth) - x.k or 0
  zero.constant = (x.k * zero.b - 128 * padding + 2 ^ 31) % 2 ^ 32 - 2 ^ 31
  return setmetatable(zero, ZeroPoints)
end

---@param k Builder
---@param sum Value of a row of A
---@return Value
function ZeroPoints:row_term(k, sum)
  return k:apply("multiply", sum, k:splat("s32", 0 - self.b))
end

---@param k Builder
---@param sum Value of a column of B, with its padding
---@return Value
function ZeroPoints:column_term(k, sum)
  return k:apply("multiply", k:apply("subtract", k:splat("s32", self.constant), sum), k:splat("s32", self.a))
end

return ZeroPoints
