-- A whole quantised layer of one row in one function: it converts A, multiplies and requantises. In the smallest layers
-- of a network, a general microkernel would spend more instructions on its tw_block than on its products.
local inline = require("templates.epilogue.inline")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local text = require("gen.base.text")
local value = require("gen.lang.value")
local widen = require("templates.backends.cpu.widen")

local PARAMETERS =
  "const tw_row_layer *layer, const tw_stage *constants, const void *in, const char *weights, void *result"

local MOST_DEPTH = require("templates.thresholds").ROW_LAYER_DEPTH

---@param k Builder
---@param dot Dot
---@return Pointer
local function converted_a(k, dot)
  if dot.a == "s8" then
    return k:input_at("a", "s8", "in")
  end
  local a, from = value.pointer("a", dot.a, true), k:input_at("from", "u8", "in")
  k:line("TW_ALIGNED $ a[$];", a.ctype:sub(1, -3), MOST_DEPTH)
  local flips = k:let("flips", k:splat(dot.a, "layer->flip"))
  widen.by_length(k, dot, flips, function(along)
    along(from, a)
  end)
  return a
end

---@param k Builder
---@param spots Spot[][]
---@param cols integer
local function finish(k, spots, cols)
  local has_channels = "layer->shifts_at != 0"
  local function open(_, name)
    return function(at)
      local first = text.format("((const int32_t *)(const void *)(weights + layer->$_at))", name)
      return value.pointer(first, "s32"):at("j"):at(at.col)
    end
  end
  k:line("const tw_stage stage = *constants;")
  k:line("uint8_t ragged[$];", cols)
  local out = k:output("out", "u8", text.format("j + $ <= n ? (uint8_t *)result + j : ragged", cols))
  inline.finish(k, spots, { has = { multipliers = has_channels, shifts = has_channels }, open = open }, {}, function(at)
    return out:at(at.col)
  end)
end

---Defines a tw_row_layer_fn in tiles of one width, and returns its name.
---@param set MicrokernelSet
---@param cols integer
---@return string
return function(set, cols)
  local dot, nr, name = set.dot, set.instance.block.cols, text.format("$_row$", set.instance.name, cols)
  local comment = text.format("A quantised layer of one row, in tiles of $ columns.", cols)
  set.file:define(name, PARAMETERS, comment, function(k)
    k:line("const size_t k = layer->k, n = layer->n;")
    local b_stride = cols >= nr and nr * dot.depth or "b_stride"
    k:when(cols < nr, function()
      k:line("const ptrdiff_t b_stride = (ptrdiff_t)layer->width * $;", dot.depth)
    end)
    local a = converted_a(k, dot)
    k:line("size_t j = 0;")
    k:braces("do", function()
      local column = text.format("j / $ * $ * k", nr, nr)
        .. (cols < nr and text.format(" + j % $ * $", nr, dot.depth) or "")
      local first = k:input_at("b", "s8", "weights", "layer->panels_at + " .. column)
      local vectors = list.times(cols / set.lanes, function(v)
        return { at = v * set.lanes }
      end)
      local function from_bias()
        local bias = k:input_at("bias", "s32", "(const void *)weights", "j")
        return function(_, at)
          return bias:at(at)
        end
      end
      local tile = { k = k, dot = dot, rows = 1, vectors = vectors, partial = { when = true, at = from_bias } }
      local spots = microkernel.print(tile, function(reduce)
        reduce({
          a = { rows = { a }, stride = dot.depth },
          b = { first = first, nr = nr, panel = nr .. " * k", stride = b_stride },
          depth = "k / " .. dot.depth,
          unroll = math.max(math.floor(dot.in_flight / #vectors), 1),
        })
      end)
      finish(k, spots, cols)
      k:when("out == ragged", function()
        k:line("tw_copy_rows((uint8_t *)result + j, 0, ragged, 0, 1, (n - j) % $);", cols)
      end)
    end, text.format(" while ((j += $) < n);", cols))
  end)
  return name
end
