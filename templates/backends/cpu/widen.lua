-- Converts rows of A to the type that the dot instruction takes, once for all the tiles of a micro-panel.
local text = require("gen.base.text")
local types = require("gen.lang.types")

local widen = {}

---The types that A is read and written as. Bytes may be flipped, and floats of 16 bits that stay so are only moved.
---@param dot Dot
---@return string from
---@return string to
function widen.types(dot)
  if types.get(dot.a).register then
    return "s16", "s16"
  end
  return dot.type == "s8" and dot.a ~= "s8" and "u8" or dot.type, dot.a
end

---Converts one group of bytes for a dot instruction that `widens_by_parts`. The top bit of each byte is flipped first.
---@param k Builder
---@param bytes Value
---@param flips? Value
---@param to Pointer
function widen.by_parts(k, bytes, flips, to)
  local x = k:let("bytes", flips and k:apply("bit_xor", bytes, flips) or bytes)
  for index, part in ipairs(k:parts("widen", "part", to.type, x)) do
    k:store(to:at((index - 1) * k.isa:lanes(to.type)), part)
  end
end

---Builds `body` for rows of `k` elements that fill a vector, and for shorter ones.
---@param k Builder
---@param dot Dot
---@param flips? Value to XOR each element with
---@param body fun(along: fun(from: Pointer, to: Pointer)) calls `along` to convert a row
function widen.by_length(k, dot, flips, body)
  local lanes = k.isa:lanes(dot.a)
  if dot.widens_by_parts then
    body(function(from, to)
      k:loop(text.format("size_t p = 0; p < k; p += $", dot.depth), function()
        widen.by_parts(k, k:load(from:at("p")), flips, to:at("p"))
      end)
    end)
    return
  end
  local function convert(from, to, p, count)
    local x = k:load(from:at(p), to.type, count)
    k:store(to:at(p), flips and k:apply("bit_xor", x, flips) or x, count)
  end
  k:when(lanes == 1 or text.format("k >= $", lanes), function()
    body(function(from, to)
      k:loop(text.format("size_t p = 0; p < $; p += $", lanes == 1 and "k" or "k - " .. lanes, lanes), function()
        convert(from, to, "p")
      end)
      -- The last vector overlaps the one before it.
      k:when(lanes > 1, function()
        convert(from, to, text.format("(k - $)", lanes))
      end)
    end)
  end, function()
    body(function(from, to)
      convert(from, to, 0, "k")
    end)
  end)
end

---Defines a tw_widen_fn, and returns its name.
---@param file SourceFile
---@param dot Dot
---@param linkage? string
---@return string
function widen.define(file, dot, linkage)
  local bytes = dot.type == "s8"
  local from_type, to_type = widen.types(dot)
  local parameters = "const void *in, ptrdiff_t in_row, void *out, size_t out_row, size_t rows, size_t k, "
    .. (bytes and "" or "TW_MAYBE_UNUSED ")
    .. "uint8_t flip"
  local name = file:symbol(dot.type, "to", dot.a)
  file:define(name, parameters, "Rewrites rows of A as " .. dot.a .. ".", function(k)
    widen.by_length(
      k,
      dot,
      bytes and k:let("flips", k:splat(dot.widens_by_parts and from_type or dot.a, "flip")) or nil,
      function(along)
        k:loop("size_t r = 0; r < rows; r++", function()
          along(
            k:input_at("from", from_type, "in", "tw_offset(r, in_row)"),
            k:output_at("to", to_type, "out", "r * out_row")
          )
        end)
      end
    )
  end, linkage)
  return name
end

return widen
