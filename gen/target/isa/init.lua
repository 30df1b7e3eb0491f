-- Reads the ISA tables, and answers the builder's questions about them.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local verbs = require("gen.lang.verbs")

---An expression, or the statements of a helper function. See value.fill for `$x` and `*$p`.
---@alias Pattern string|string[]

---Verbs that are spelled alike for several types. `types` maps each key (see verbs.lua) to what replaces `@` in the
---patterns, or to a list whose entries replace `@1`, `@2` and so on; `#` is the width of a vector in bits.
---@class VerbGroup
---@field types table<string, string|string[]>
---@field [string] Pattern|false

---An ISA's dot instruction for one type: each accumulator gains the dot product of a group of A and a group of B.
---Floats need no entry for a multiply-add.
---@class IsaDot
---@field a string the type that it wants A in; bytes are unsigned unless that is s8
---@field depth integer elements in a group
---@field rows? integer 2 if one instruction multiplies two rows of A, by half as many columns
---@field scratch? integer registers that it needs for temporaries
---@field vector? string the C type of the operands, if not that of the accumulators
---@field scalar? string the C type of a group of A, if the instruction takes that from a general register
---@field four_vectors? string the C type that load_four_groups gives, whose member `val` is an array of operands
---@field two_vectors? string the same for load_two_groups
---@field unroll? integer if it must be less than the ISA's
---@field key? string of its verbs, if not its type
---@field for_depthwise? IsaDot in its place, for depthwise convolutions
---@field tile? { rows: integer, vectors: integer } the register tile to use with this instruction, if not the ISA's
---@field for_many_rows? IsaDot in its place, for a fixed-shape kernel that reads each row of A often enough to widen it
---@field widens_by_parts? boolean if a group of A is the low and then the high part of a widened vector
---@field scalars? integer if it adds up whole vectors into a general register: how many of those can accumulate at once
---@field walks? boolean if each load should advance its pointer, because large offsets cost an instruction
---@field for_depth? table<integer, IsaDot> in its place, to read weights that were packed for an ISA of that depth
---@field loads_taps_apart? boolean if load_two_taps makes its groups of A, which are otherwise interleaved ahead
---@field is_plain? boolean if it is just `multiply` and `add`
---@field for_bounded_weights? IsaDot a faster one; runtime/ops/matmul/outliers.h says when it is exact
---@field bound? [integer, integer] of that one: how far apart the weights of a pair are, and their largest sum
---@field on_unit? boolean if the matrix unit multiplies, and not the vector instructions

---An ISA that only adds dot instructions to another, from which it takes every field that it leaves out.
---@class IsaExtension
---@field name string
---@field extends string
---@field [string] any

---@class IsaTable
---@field name string
---@field fallback? string the next best ISA, which every CPU with this one has
---@field bit? string the ISA whose TW_ISA_ bit it shares, on another architecture
---@field machine? string the architecture that has it, as in the compilers' macro __NAME__ or __NAME
---@field guard? string true in the preprocessor for a target on which its kernels are right
---@field compilers? string true in the preprocessor of a compiler that can build it; all can by default
---@field unmet? string the reason to give when `compilers` is false, if it is not the compiler's age
---@field extends? string
---@field dots table<string, IsaDot>
---@field enabled? string true in the preprocessor where the compiler's flags say that the CPU has it
---@field headers string[]
---@field before_headers? string
---@field prologue? string follows the headers
---@field attributes? string preprocessor lines that define `@` as the attributes of every kernel function
---@field before_loop? string goes in front of each `for`
---@field constant_space? string the qualifier of constant tables, if those must stand outside functions
---@field before_return? string a statement that ends every kernel function
---@field probe? string statements that compile only if the compiler knows the ISA
---@field vector_bytes? integer absent where a "vector" is one element
---@field segment_bytes? integer in a segment, the part of a vector within which lanes shuffle cheaply
---@field gather_part? string[] statements that load the first `bytes` at `from` into a vector `part`, with zeros after
---@field registers integer
---@field vectors? table<string, string> the C type of a vector, by element type; `other` for the rest
---@field tiles table<string, { rows: integer, vectors: integer }> matmul's default by type; `other` for the rest
---@field in_flight? integer independent accumulators that keep its multipliers busy, if not 8
---@field reach? integer bytes by which a load can move its pointer, for the dot instructions that walk
---@field unroll integer k-steps in one iteration of the microkernel's loop
---@field strip_bytes integer of each row of A's micro-panel, in one cache block of K
---@field b_prefetch_bytes? integer how far ahead a tile of floats prefetches its panel of B, if it must
---@field b_bytes integer of B, in one cache block
---@field verbs VerbGroup[] a later group overrides an earlier one, or takes a verb away with false
---@field costs? table<string, Counts> of the verbs, or verbs and types, that take more than one instruction
---@field lacks? string[] the types that it leaves to its fallback; it moves them, unless it lacks their raw types too
---@field flushes? boolean if its vectors take subnormal floats for zero
---@field has_matrix_unit? boolean
---@field is_for_microcontrollers? boolean if its CPU issues in order, has no caches to block for or prefetch into, and
---has little flash and stack. The ISA's guard then proves that the CPU has it.
---@field core? string the one whose timings choose among its kernels, unless configure is told of another
---@field narrower? table[] the fields that differ for each narrower vector that it has for floats, widest first
---@field width? string what `#` stands for, if not the bits of a vector
---@field suffix? string keeps the helpers of a narrower vector apart

---@class Isa: IsaTable
---@field patterns table<string, Pattern>
---@field widths Isa[] the ISA itself, and then the same with each narrower vector
local Isa = {}
Isa.__index = Isa

---@param type string
---@return integer
function Isa:lanes(type)
  return self.vector_bytes and math.ceil(self.vector_bytes / types.get(type).size) or 1
end

---@param type string
---@return integer
function Isa:segment_lanes(type)
  return self.segment_bytes and math.floor(self.segment_bytes / types.get(type).size) or 1
end

---@param type string
---@return string
function Isa:vector_ctype(type)
  return self.vectors and (self.vectors[type] or self.vectors.other) or types.get(type).ctype
end

---The preprocessor condition under which this ISA's kernels are compiled.
---@return string?
function Isa:condition()
  return self.compilers and self.guard .. " && " .. self.compilers or self.guard
end

---@param code string
---@return string
function Isa:guarded(code)
  return self.guard and text.format("#if $\n\n$\n#endif\n", self:condition() or "", code) or code
end

---The lines that let a file use the ISA's intrinsics.
---@return string
function Isa:includes()
  return (self.before_headers or "") .. table.concat(text.each("#include $\n", self.headers))
end

---@return string what a file of its kernels begins with
function Isa:opening()
  return self:includes() .. (self.prologue and "\n" .. self.prologue or "")
end

---Defines the macro that function_attributes names, unless an emulation's header has.
---@return string
function Isa:attribute_definition()
  return self.attributes and ("#ifndef @\n" .. self.attributes .. "\n#endif"):gsub("@", self:macro("TARGET")) or ""
end

---@return string
function Isa:function_attributes()
  return self.attributes and self:macro("TARGET") .. " " or ""
end

---@param kind string
---@return string
function Isa:macro(kind)
  return "TW_" .. kind .. "_" .. (kind == "ISA" and self.bit or self.name):upper()
end

---The partial load or store of an ISA without masks: a whole one, of a copy on the stack.
---@param verb "load"|"store"
---@param key string
---@return Pattern?
function Isa:through_the_stack(verb, key)
  local whole = self.patterns[verb .. " " .. key]
  if not whole then
    return nil
  end
  local memory, lanes = types.get(key:match("^%S+")), self:lanes(key:match("%S+$"))
  local statements = list.map(type(whole) == "table" and whole or { whole .. ";" }, function(statement)
    return (statement:gsub("%$from", "lanes"):gsub("%$to", "lanes"))
  end)
  local buffer = memory.raw and text.format("char lanes[$]", lanes * memory.size)
    or text.format("$ lanes[$]", memory.ctype, lanes)
  local bytes = (memory.size == 1 and "$count" or "$count * " .. memory.size) .. " % sizeof lanes"
  if verb == "store" then
    return list.flatten({ { buffer .. ";" }, statements, { "tw_copy_short($to, lanes, " .. bytes .. ");" } })
  end
  statements[1] = type(whole) == "table" and statements[1] or "return " .. statements[1]
  -- A load of lanes that were just stored in pieces would wait for those stores.
  local gathers = self.gather_part and not self.suffix
  local fill = gathers
      and list.flatten({
        { buffer .. ";", "const size_t bytes = " .. bytes .. ";" },
        self.gather_part,
        { "memcpy(lanes, &part, sizeof lanes);" },
      })
    or { buffer .. " = {0};", "tw_copy_short(lanes, $from, " .. bytes .. ");" }
  return list.flatten({ fill, statements })
end

---@param verb string
---@param key string
---@return Pattern?
function Isa:pattern(verb, key)
  local whole = verb:match("^(%a+)_part$")
  return self.patterns[verb .. " " .. key] or whole and self:through_the_stack(whole, key)
end

---Whether part of a vector moves without going through the stack.
---@param type string
---@return boolean
function Isa:has_masks(type)
  return self.patterns["store_part " .. type] ~= nil
end

---@param verb string
---@param key string
---@return Counts
function Isa:cost(verb, key)
  local costs, whole = self.costs or {}, verb:match("^(%a+)_part$")
  if whole and not self.patterns[verb .. " " .. key] then
    return { load = 3, store = 3, alu = 4 }
  end
  if verb == "reinterpret" then
    return {}
  end
  local class = verb == "multiply" and not types.get(key).float and "integer" or verbs[verb].class
  return costs[(whole or verb) .. " " .. key] or costs[verb] or { [class] = 1 }
end

---@param source IsaTable
---@param narrower? table
---@return Isa
local function load(source, narrower)
  local isa = setmetatable({ patterns = {} }, Isa)
  local base = source.extends and require("gen.target.isa." .. source.extends) or { verbs = {} }
  for _, fields in ipairs({ base, { fallback = source.extends }, source, narrower }) do
    for field, content in pairs(fields) do
      isa[field] = content
    end
  end
  local bits = isa.width or text.number(8 * (isa.vector_bytes or 0))
  for _, group in ipairs(list.flatten({ base.verbs, source.verbs, narrower and narrower.verbs })) do
    for key, suffix in pairs(group.types) do
      local function specialise(pattern)
        local spelled = pattern:gsub("@(%d?)", function(position)
          return position == "" and suffix or suffix[tonumber(position)]
        end)
        return (spelled:gsub("#", bits))
      end
      for verb, pattern in pairs(group) do
        if verb ~= "types" then
          isa.patterns[verb .. " " .. key] = type(pattern) == "table" and list.map(pattern, specialise)
            or pattern and specialise(pattern)
            or nil
        end
      end
    end
  end
  isa.widths = { isa }
  for _, fields in ipairs(not narrower and source.narrower or {}) do
    isa.widths[#isa.widths + 1] = load(source, fields)
  end
  return isa
end

local isas = {}

---@type table<string, Isa>
local loaded = {}

---In the order of their TW_ISA_ bits, which is part of the ABI.
isas.bits = {
  "scalar",
  "avx2",
  "avx512",
  "neon",
  "avxvnni",
  "avx512vnni",
  "neondot",
  "neoni8mm",
  "c7x",
  "armdsp",
  "mve",
  "wasm",
  "rvv",
  "avx512bf16",
  "neonbf16",
}

isas.names = list.flatten({ isas.bits, { "neon32" } })

---The ISAs that a compiler is probed for, best first.
isas.by_preference = {
  "avx512vnni",
  "avxvnni",
  "avx512bf16",
  "avx512",
  "avx2",
  "neoni8mm",
  "neondot",
  "neonbf16",
  "neon",
  "neon32",
  "mve",
  "armdsp",
  "wasm",
  "rvv",
  "scalar",
}

---@param name string
---@param core? Core for an ISA whose width depends on it
---@return Isa
function isas.load(name, core)
  local source, width = require("gen.target.isa." .. name), core and core.vector_bytes or 64
  local key = type(source) == "function" and name .. width or name
  loaded[key] = loaded[key] or load(key == name and source or source(width))
  return loaded[key]
end

return isas
