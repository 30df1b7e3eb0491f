-- An ISA's dot instruction: a few rows of A times one vector of columns of B, over a group of `depth` consecutive k.
-- A multiply-add of floats is the case of one row and a depth of one.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

---@class Dot
---@field type string of B, in the caller's memory and packed
---@field a string of A as the tiles read it
---@field acc string
---@field outputs string[]
---@field depth integer kr
---@field rows integer
---@field scratch integer
---@field vector? string
---@field scalar? string
---@field two_vectors? string
---@field four_vectors? string
---@field float boolean
---@field needs_flush_flag boolean if it takes subnormals for zero, and its type does not allow that by itself
---@field is_plain boolean if it is a multiply and an add of plain vectors, and not an instruction of its own
---@field on_unit? boolean
---@field scalars? integer
---@field walks? boolean
---@field widens_by_parts? boolean
---@field tile { rows: integer, vectors: integer } the default
---@field in_flight integer independent accumulators that keep the multipliers busy
---@field unroll integer
---@field tap_depth integer taps of a depthwise group that lie together in memory: all, or one
---@field key string of its verbs
---@field for_bounded_weights? Dot
---@field bound? [integer, integer]
---@field isa Isa
local Dot = {}
Dot.__index = Dot

---Independent accumulators that keep two multiply-add pipes with a latency of four busy.
local IN_FLIGHT = 8

---The types of a matmul.
---@class Signature
---@field name string that its kernels go by
---@field a string[] what A may be
---@field b string[]
---@field acc string
---@field outputs string[] for floats, the first is the one whose epilogue is inline
---@field dequantised? string[] further outputs, which only plans for a CPU have
---@field may_flush? boolean if any kernel may take subnormals for zero, as the dot instructions for this type do

---One kernel serves bytes of either sign: flipping the top bit of each only moves the zero point.
---@type Signature[]
Dot.SIGNATURES = {
  {
    name = "s8",
    a = { "u8", "s8" },
    b = { "u8", "s8" },
    acc = "s32",
    outputs = { "s32", "s8", "u8", "s16" },
    dequantised = { "f32", "f16", "bf16" },
  },
  { name = "s16", a = { "s16" }, b = { "s16" }, acc = "s64", outputs = { "s16", "s32" } },
  { name = "s32", a = { "s32" }, b = { "s32" }, acc = "s128", outputs = { "s32" } },
  { name = "f16", a = { "f16" }, b = { "f16" }, acc = "f32", outputs = { "f16", "f32" } },
  { name = "bf16", a = { "bf16" }, b = { "bf16" }, acc = "f32", outputs = { "bf16", "f32" }, may_flush = true },
  { name = "f32", a = { "f32" }, b = { "f32" }, acc = "f32", outputs = { "f32" } },
  { name = "f64", a = { "f64" }, b = { "f64" }, acc = "f64", outputs = { "f64" } },
}

---@param a string
---@return Signature
function Dot.signature(a)
  return assert(list.find(Dot.SIGNATURES, function(signature)
    return list.has(signature.a, a)
  end))
end

---@param type string of floats
---@return IsaDot
local function multiply_add(type)
  return { a = types.register(type), depth = 1, is_plain = true }
end

---@param isa Isa
---@param type string
---@param entry? IsaDot if not the ISA's own for this type
---@return Dot? unless the ISA has nothing of its own for this type
function Dot.of(isa, type, entry)
  local arithmetic, float = Dot.signature(type), types.get(type).float or false
  entry = entry or isa.dots[type] or float and not isa.extends and multiply_add(type)
  return entry
      and setmetatable({
        type = type,
        a = entry.a,
        acc = arithmetic.acc,
        outputs = arithmetic.outputs,
        depth = entry.depth,
        rows = entry.rows or 1,
        scratch = entry.scratch or 0,
        vector = entry.vector,
        scalar = entry.scalar,
        two_vectors = entry.two_vectors,
        four_vectors = entry.four_vectors,
        float = float,
        needs_flush_flag = float and isa.flushes and not arithmetic.may_flush or false,
        is_plain = entry.is_plain or false,
        on_unit = entry.on_unit,
        scalars = entry.scalars,
        walks = entry.walks,
        widens_by_parts = entry.widens_by_parts,
        tile = entry.tile or isa.tiles[type] or isa.tiles.other,
        in_flight = entry.scalars and 1 or isa.in_flight or IN_FLIGHT,
        unroll = math.min(entry.unroll or isa.unroll, isa.unroll),
        tap_depth = entry.loads_taps_apart and 1 or entry.depth,
        key = entry.key or type,
        for_bounded_weights = entry.for_bounded_weights and Dot.of(isa, type, entry.for_bounded_weights),
        bound = entry.bound,
        isa = isa,
      }, Dot)
    or nil
end

---A dot instruction in which each lane multiplies a group of its own from both factors, as depthwise convolutions need.
---@param isa Isa
---@param type string
---@return Dot?
function Dot.lanewise(isa, type)
  local dot = Dot.of(isa, type, (isa.dots[type] or {}).for_depthwise)
  if dot and dot.on_unit then
    return Dot.of(isa, type, { a = dot.a, depth = 1, is_plain = true })
  end
  return dot and dot.rows == 1 and dot or nil
end

---@return Dot dot itself, or for floats the multiply-add of the same type
function Dot:without_groups()
  return self.float and assert(Dot.of(self.isa, self.type, multiply_add(self.type))) or self
end

---@return boolean
function Dot:is_multiply_add()
  return self.float and self.is_plain
end

---The registers that a tile needs: its accumulators, the operands of its shorter side, one operand of the longer side,
---and the instruction's temporaries.
---@param rows number
---@param vectors number
---@return number
function Dot:registers(rows, vectors)
  local pieces = math.ceil(rows / self.rows)
  return pieces * self.rows * vectors + math.min(pieces, vectors * self.rows) + 1 + self.scratch
end

---As tw_panel_width in runtime/ops/matmul/matmul.h.
---@param n integer
---@param nr integer
---@return integer columns in a panel of packed weights
function Dot:panel_width(n, nr)
  local lanes = self.isa:lanes(self.acc)
  return 2 * n <= lanes and n or math.min(nr, math.ceil(n / lanes) * lanes)
end

---The initialiser of a tw_packer. B's rows are interleaved into groups of `depth`, and the groups are cut into panels.
---@param nr integer
---@param file? SourceFile to import kernels into; without one, the packer goes an element at a time
---@return string
function Dot:packer(nr, file)
  local size = types.get(self.type).size
  local group = size * self.depth <= 8 and "x" .. 8 * size * self.depth or nil
  local function kernel(op, type, block)
    return file and type and file:import(op, type, block) or "NULL"
  end
  return text.format(
    "{$, $, {$, $, NULL, $}, {$, $, $, NULL}}",
    nr,
    self.depth,
    size,
    not (file and file.catalog.small and self.depth > 1) and kernel("transpose", self.type) or "NULL",
    self.depth > 1 and kernel("interleave", self.type, { rows = self.depth, cols = 1 }) or "NULL",
    size * self.depth,
    kernel("transpose", group),
    kernel("transpose1xw", group, { rows = 1, cols = nr })
  )
end

---A low tile spans several panels, so as to have enough accumulators in flight.
---@param rows integer
---@param panel integer vectors
---@return integer vectors
function Dot:widest(rows, panel)
  local wider = rows * panel < self.in_flight and self:registers(rows, 2 * panel) < self.isa.registers
  return wider and self:widest(rows, 2 * panel) or panel
end

---For an instruction that ends in a general register.
---@param rows number
---@return integer columns that go through K together: a power of two, up to a vector's lanes
function Dot:sums_across(rows)
  local width = self.isa:lanes(self.acc)
  while width > 1 and rows * width > self.scalars do
    width = math.floor(width / 2)
  end
  return width
end

---Declares an accumulator of 0, in a general register if the instruction ends in one.
---@param k Builder
---@param name string
---@return Value
function Dot:accumulator(k, name)
  return k:var(
    name,
    self.scalars and { text = "0", type = self.acc, ctype = types.get(self.acc).ctype } or k:zero(self.acc)
  )
end

---@param k Builder
---@param verb string
---@param from Pointer
---@param stride? Value
---@return Value
function Dot:operand(k, verb, from, stride)
  local ctype = verb == "splat_group" and self.scalar or self.vector or k.isa:vector_ctype(self.acc)
  return value.scalar(ctype, k:spell(verb, self.key, ctype, { from, stride }))
end

---One group of A, for every column.
---@param k Builder
---@param from Pointer
---@return Value
function Dot:splat(k, from)
  return self:is_multiply_add() and k:splat(self.acc, from.element) or self:operand(k, "splat_group", from)
end

---A vector of consecutive groups: of B's columns, or along a row of A.
---@param k Builder
---@param from Pointer
---@return Value
function Dot:load(k, from)
  return self.is_plain and k:load(from, self.acc) or self:operand(k, "load_groups", from)
end

---A group of A for each lane.
---@param k Builder
---@param from Pointer
---@param other? Pointer at its second tap, if that lies apart
---@return Value
function Dot:load_lanes(k, from, other)
  if other then
    return k:vector(self.a, k:spell("load_two_taps", self.a, k.isa:vector_ctype(self.a), { from, other }))
  end
  return self.a == self.type and self:load(k, from) or k:load(from)
end

---Whether the instruction can take its group of A from any lane of a vector.
---@return boolean
function Dot:has_lanes()
  if self:is_multiply_add() then
    return self.isa:pattern("multiply_add_lane", self.acc) ~= nil
  end
  return self.isa:pattern("dot_add_lane", self.key) ~= nil
end

---acc += a * b
---@param k Builder
---@param acc Value
---@param a Value
---@param b Value
---@param lane? integer of a
function Dot:accumulate(k, acc, a, b, lane)
  local suffix, index = lane and "_lane" or "", lane and value.scalar("int", lane)
  if self:is_multiply_add() then
    k:set(acc, k:apply("multiply_add" .. suffix, b, a, acc, index))
  elseif self.is_plain then
    k:update(acc, "add", k:apply("multiply", a, b))
  else
    k:set(acc, k:vector(self.acc, k:spell("dot_add" .. suffix, self.key, acc.ctype, { a, b, acc, index })))
  end
end

return Dot
