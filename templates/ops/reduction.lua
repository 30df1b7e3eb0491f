-- Makes an Op of a reduction's variants, each of which says what it does for one pixel of out. It also has the frame
-- that folds a window, a vector of channels at a time.
local Op = require("templates.problem.op")
local fixed_maker = require("templates.backends.fixed.reduction")
local list = require("gen.base.list")
local on_cpu = require("templates.backends.cpu.reduction")
local on_device = require("templates.backends.opencl.reduction")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local variants = require("templates.problem.variant")

local reduction = {}

---Takes the first lanes of a vector into a C variable, one at a time.
---@param k Builder
---@param x Value
---@param count Size? of lanes, if not all
---@param statement string with a `$` for each use of the lane
function reduction.each_lane(k, x, count, statement)
  local lanes = k.isa:lanes(x.type)
  k:braces(nil, function()
    k:line("$ lanes[$];", types.get(x.type).ctype, lanes)
    k:store(value.pointer("lanes", x.type, true), x)
    k:loop(text.format("size_t lane = 0; lane < $; lane++", count or lanes), function()
      k:line("$", (statement:gsub("%$", "lanes[lane]")))
    end)
  end)
end

---How the taps of a window become an output.
---@class Fold
---@field start Value whose type is that of the registers
---@field verb string
---@field finish fun(acc: Value): Value
---@field has_planes? boolean

---Floats are added up in blocks of this many. One running sum would lose most digits of its last terms.
local BLOCK_TAPS = 1024

---Declares the totals of the blocks, if the fold adds floats.
---@param k Builder
---@param fold Fold
---@param accs Value[]
---@return fun() after_tap
---@return fun() after_window leaves the whole sums in the accumulators
local function in_blocks(k, fold, accs)
  local is_needed = fold.verb == "add" and fold.start.type == "f32"
  local totals = list.times(is_needed and #accs or 0, function(v)
    return k:var("blocks" .. v, fold.start)
  end)
  k:when(is_needed, function()
    k:line("size_t taken = 0;")
  end)
  local function after_tap()
    k:when(is_needed and text.format("++taken % $ == 0", BLOCK_TAPS), function()
      k:weigh(1 / BLOCK_TAPS, function()
        for v, total in ipairs(totals) do
          k:update(total, "add", accs[v])
          k:set(accs[v], fold.start)
        end
      end)
    end)
  end
  return after_tap, function()
    for v, total in ipairs(totals) do
      k:update(accs[v], "add", total)
    end
  end
end

---Loops over the window's rows, and gives each one's offset in a.
---@param k Builder
---@param fold Fold
---@param body fun(row: string)
local function each_row(k, fold, body)
  local function rows(first)
    k:loop("ptrdiff_t r = 0; r < place.rows; r++", function()
      k:line("const ptrdiff_t row = $ + r * row_step;", first)
      body("row")
    end)
  end
  if not fold.has_planes then
    rows("place.in")
    return
  end
  k:loop("int64_t plane = 0; plane < sliding->planes.count; plane++", function()
    k:line("const ptrdiff_t corner = place.in + tw_place_in_stack(&sliding->planes, plane).in;")
    rows("corner")
  end)
end

---@param k Builder
---@param fold Fold
---@param pixel Pixel
---@param counts (Size|false)[] the lanes of each vector, where those are not all
---@param is_counted? boolean
local function some_channels(k, fold, pixel, counts, is_counted)
  local lanes = k.isa:lanes(fold.start.type)
  local accs = list.times(#counts, function(v)
    return k:var("acc" .. v, fold.start)
  end)
  local after_tap, after_window = in_blocks(k, fold, accs)
  each_row(k, fold, function(row)
    k:counted_loop(is_counted and "step" or "others", "ptrdiff_t c = 0; c < place.cols; c++", function()
      for v, acc in ipairs(accs) do
        local tap = pixel.a:at(text.format("($ + c * col_step)", row)):at("channel"):at((v - 1) * lanes)
        k:update(acc, fold.verb, k:let("tap" .. v - 1, k:load(tap, acc.type, counts[v] or nil)))
      end
      after_tap()
    end)
  end)
  k:region(is_counted and "finish" or "others", function()
    after_window()
    for v, acc in ipairs(accs) do
      k:scope(function()
        k:store(pixel.out:at("channel"):at((v - 1) * lanes), fold.finish(acc), counts[v] or nil)
      end)
    end
  end)
end

---Adds up a window of one channel whose rows are dense, with the vectors along those.
---@param k Builder
---@param fold Fold
---@param pixel Pixel
function reduction.along_rows(k, fold, pixel)
  local type = assert(fold.start.type)
  k:region("others", function()
    local acc = k:var("acc0", fold.start)
    local after_tap, after_window = in_blocks(k, fold, { acc })
    each_row(k, fold, function(row)
      k:each_vector("c", "(size_t)place.cols", k.isa:lanes(type), function(count)
        k:update(acc, "add", k:load(pixel.a:at(row):at("c"), type, count))
        after_tap()
      end)
    end)
    after_window()
    k:line("$ total = 0;", types.get(type).ctype)
    reduction.each_lane(k, acc, nil, "total += $;")
    k:set(acc, k:splat(type, "total"))
    k:store(pixel.out, fold.finish(acc), 1)
  end)
end

---Names the steps between taps, and returns the function that folds the window of each channel of a pixel.
---@param k Builder
---@return fun(fold: Fold, pixel: Pixel)
function reduction.across_channels(k)
  k:line("const ptrdiff_t row_step = tw_tap_step(&sliding->y), col_step = tw_tap_step(&sliding->x);")
  return function(fold, pixel)
    local lanes = k.isa:lanes(fold.start.type)
    local width, wholes = pixel.unroll * lanes, {}
    for v = 1, pixel.unroll do
      wholes[v] = false
    end
    k:line("size_t channel = $;", pixel.first)
    k:when(pixel.unroll > 1 and (size.known(pixel.last) or width) >= width, function()
      k:loop(text.format("; channel + $ <= $; channel += $", width, pixel.last, width), function()
        some_channels(k, fold, pixel, wholes)
      end)
    end)
    k:each_vector("channel", text.show(pixel.last), lanes, function(count)
      some_channels(k, fold, pixel, { count or false }, not count)
    end, true)
  end
end

---@class ReductionOp
---@field name string
---@field fields table<string, Field> these three as in an Op
---@field constants string[]
---@field runtime? string
---@field variants table<string, Variant[]> by the type of the input
---@field unroll? table<string, integer> the default by type, where it is not 1
---@field read fun(entry: Entry, problem: FixedProblem): FixedReduction also gives the descriptor its tensors

---@param description ReductionOp
---@return Op
function reduction.op(description)
  local op = description --[[@as table]]
  op.kind, op.fixed, op.tensors = "reduction", fixed_maker(description), { a = "required", out = "required" }
  variants.complete(op, setmetatable({ on_device = on_device }, { __index = on_cpu }))
  return Op.new(op)
end

return reduction
