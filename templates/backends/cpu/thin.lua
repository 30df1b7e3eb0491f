-- Thin transposes: a matrix of many pixels and too few channels for a tile is split into a plane for each channel, or
-- merged from those. A segment of each plane goes with as many segments of pixels as there are channels, so no shuffle
-- crosses a segment. tw_thin_kernel in runtime/core/kernel.h has the contract.
local list = require("gen.base.list")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local zip = require("templates.backends.cpu.zip")

local thin = {}

local SEGMENT = thresholds.THIN_SEGMENT_BYTES

---One vector's worth of pixels, on their way in either direction.
---@class Pixels
---@field k Builder
---@field type string
---@field element integer
---@field channels integer
---@field pixels Pointer
---@field plane fun(c: integer): Pointer
---@field step integer bytes between the pixels that the segments of a plane start with

---@param k Builder
---@param x Value
---@param type string
---@return Value
local function cast(k, x, type)
  local ctype = k.isa:vector_ctype(type)
  return k:vector(type, x.ctype == ctype and x.text or text.format("($)$", ctype, x))
end

---@param k Builder
---@param from Pointer
---@param stride Size between the segments
---@return Value
local function load_segments(k, from, stride)
  return k.isa.vector_bytes == SEGMENT and k:load(from) or k:load_segments(from, text.show(stride))
end

---Stores in the order of the addresses, so that what one segment writes past its pixels is overwritten by the next.
---@param k Builder
---@param vectors Value[]
---@param at fun(segment: integer, index: integer): Pointer
local function store_segments(k, vectors, at)
  for segment = 0, k.isa.vector_bytes / SEGMENT - 1 do
    for index, x in ipairs(vectors) do
      local to = at(math.floor(segment), index - 1)
      if k.isa.vector_bytes == SEGMENT then
        k:store(to, cast(k, x, to.type))
      else
        k:perform("store_segment", to.type, to, x, value.scalar("int", segment))
      end
    end
  end
end

---A constant vector, with the same bytes in each segment. The compiler loads it once, ahead of the loop.
---@param x Pixels
---@param name string
---@param of_lane fun(lane: integer): integer? the lane that it selects; nil gives bytes of all ones
---@param is_mask? boolean if any lane gives bytes of 0
---@return Value
local function constant(x, name, of_lane, is_mask)
  local bytes = list.times(SEGMENT, function(at)
    local lane = of_lane(math.floor(at / x.element))
    return not lane and 255 or is_mask and 0 or lane * x.element + at % x.element
  end)
  x.k:line(
    "static const char $_bytes[] = {$};",
    name,
    text.join(list.map(bytes, function(byte)
      return byte == 255 and "(char)-1" or byte
    end))
  )
  local ctype = x.k.isa:vector_ctype("x8")
  local loaded = x.k:spell("splat_segment", "x8", ctype, { value.pointer(name .. "_bytes", "x8") })
  return x.k:let(name, x.k:vector("x8", loaded))
end

---Element e of three segments of pixels is in lane e % lanes of segment e / lanes. A segment's lanes are no multiple of
---three, so the elements of one channel are all in different lanes: selecting gathers them, and one shuffle sorts them.
---@param x Pixels
---@param splits boolean
local function three_channels(x, splits)
  local k, lanes = x.k, math.floor(SEGMENT / x.element)
  local masks = list.times(3, function(phase)
    return constant(x, "phase" .. phase, function(lane)
      return lane % 3 ~= phase and lane or nil
    end, true)
  end)
  local function selected(sources, phase_of)
    local first = k:apply("select_bytes", masks[phase_of(1) + 1], sources[2], sources[1])
    return k:apply("select_bytes", masks[phase_of(2) + 1], sources[3], first)
  end
  local function order(c)
    local pixel_in = {}
    for pixel = 0, lanes - 1 do
      pixel_in[(3 * pixel + c) % lanes] = pixel
    end
    return constant(x, "order" .. c, function(lane)
      return splits and (3 * lane + c) % lanes or pixel_in[lane]
    end)
  end
  local loaded = list.times(3, function(v)
    local source = splits and load_segments(k, x.pixels:at(v * SEGMENT), x.step)
      or k:apply("shuffle_bytes", k:load(x.plane(v)), order(v))
    return k:let("x" .. v, source)
  end)
  local results = list.times(3, function(own)
    local joined = selected(loaded, function(other)
      return (splits and own - other * lanes or other - own * lanes) % 3
    end)
    return k:let("y" .. own, splits and k:apply("shuffle_bytes", joined, order(own)) or joined)
  end)
  for c = 1, splits and 3 or 0 do
    k:store(x.plane(c - 1), results[c])
  end
  store_segments(k, splits and {} or results, function(segment, v)
    return x.pixels:at(segment * x.step + v * SEGMENT)
  end)
end

---@param count integer
---@return integer
local function power_of_two_above(count)
  return count <= 1 and 1 or 2 * power_of_two_above(math.ceil(count / 2))
end

---With the channels padded to a power of two, a shuffle sorts the few pixels in a segment into a run for each channel.
---What is left is a square transpose of such runs.
---@param x Pixels
---@param splits boolean
local function by_runs(x, splits)
  local k, width = x.k, power_of_two_above(x.channels)
  local run_type, run = text.format("x$", 8 * SEGMENT / width), math.floor(SEGMENT / width / x.element)
  local order = constant(x, "order", function(lane)
    local c, pixel =
      splits and math.floor(lane / run) or lane % x.channels, splits and lane % run or math.floor(lane / x.channels)
    return c < x.channels and pixel < run and (splits and pixel * x.channels + c or c * run + pixel) or 0
  end)
  local function at(segment, v)
    return x.pixels:at(segment * x.step + v * run * x.channels * x.element)
  end
  local loaded = list.times(width, function(v)
    local source = splits and k:apply("shuffle_bytes", load_segments(k, at(0, v), x.step), order)
      or k:load(x.plane(math.min(v, x.channels - 1)))
    return k:let("r" .. v, cast(k, source, run_type))
  end)
  local results = list.map(zip.network(k, "zip", "x", loaded), function(result, index)
    if splits and index > x.channels then
      k:line("(void)$;", result)
    elseif splits then
      k:store(x.plane(index - 1), cast(k, result, "x8"))
    end
    return splits and result or k:let("y" .. index - 1, k:apply("shuffle_bytes", cast(k, result, "x8"), order))
  end)
  store_segments(k, splits and {} or results, at)
end

---@param x Pixels
---@param splits boolean
---@return integer bytes that it reaches past its last pixel
local function dense_pixels(x, splits)
  local k, key = x.k, text.format("$ $", x.type, x.channels)
  local width = power_of_two_above(x.channels)
  if k.isa:pattern("split_pixels", key) then
    local stride = value.scalar("ptrdiff_t", splits and "out_stride" or "in_stride")
    k:perform(
      splits and "split_pixels" or "merge_pixels",
      key,
      splits and x.plane(0) or x.pixels,
      splits and stride or x.plane(0),
      splits and x.pixels or stride
    )
    k:count({ load = x.channels, store = x.channels, shuffle = x.channels - 1 })
  elseif x.channels == 3 then
    three_channels(x, splits)
  elseif not splits and width == x.channels then
    local planes = list.times(width, function(c)
      return k:let("r" .. c, cast(k, k:load(x.plane(c)), x.type))
    end)
    for index, merged in ipairs(zip.interleave(k, "", planes)) do
      k:store(x.pixels:at((index - 1) * k.isa.vector_bytes), cast(k, merged, "x8"))
    end
  else
    by_runs(x, splits)
    return math.floor(SEGMENT - SEGMENT / width * x.channels)
  end
  return 0
end

---Any number of channels, a segment's worth at a time, with one pixel in each segment. A few odd channels are not worth
---a segment of their own.
---@param k Builder
---@param type string
---@param splits boolean
---@param ends { pixels: Pointer, planes: Pointer }
local function any_channels(k, type, splits, ends)
  local lanes, element = k.isa:segment_lanes(type), types.get(type).size
  local pixel, plane = splits and "in_stride" or "out_stride", splits and "out_stride" or "in_stride"
  local function plane_at(c)
    return ends.planes:at(
      text.format(
        "tw_offset($, $)",
        c < lanes / 2 and "c + " .. c or text.format("tw_min(c + $, channels - 1)", c),
        plane
      )
    )
  end
  k:line(
    "const size_t odd = channels > $ && channels % $ <= $ ? channels % $ : 0;",
    lanes,
    lanes,
    math.floor(lanes / 4),
    lanes
  )
  k:loop("size_t c = channels - odd; c < channels; c++", function()
    for p = 0, k.isa:lanes(type) - 1 do
      local in_pixel = ends.pixels:at(p, pixel):at(text.format("c * $", element))
      local in_plane = ends.planes:at(text.format("tw_offset(c, $)", plane)):at(p * element)
      k:line("memcpy($, $, $);", splits and in_plane or in_pixel, splits and in_pixel or in_plane, element)
    end
  end)
  k:loop(text.format("size_t next = 0; next < channels - odd; next += $", lanes), function()
    k:line("const size_t c = channels > $ ? tw_min(next, channels - $) : 0;", lanes, lanes)
    local first = ends.pixels:at(text.format("c * $", element))
    local loaded = list.times(lanes, function(v)
      local source = splits and load_segments(k, first:at(v, pixel), lanes .. " * " .. pixel) or k:load(plane_at(v))
      return k:let("r" .. v, cast(k, source, type))
    end)
    local results = zip.network(k, "zip", "x", loaded)
    -- The planes that do not exist stand for the last one, which is therefore stored after them.
    for c = splits and lanes - 1 or -1, 0, -1 do
      k:store(plane_at(c), cast(k, results[c + 1], "x8"))
    end
    store_segments(k, splits and {} or results, function(segment, v)
      return first:at(segment * lanes + v, pixel)
    end)
  end)
end

---@param file SourceFile
---@param type string
---@param splits boolean
---@param count integer of channels; or 0 for any
---@param loops Loop[] gains its loop
---@return string initialiser of a tw_thin_kernel
local function define(file, type, splits, count, loops)
  local element, lanes, past = types.get(type).size, file.isa:lanes(type), SEGMENT
  local parameters = "const char *in, TW_MAYBE_UNUSED ptrdiff_t in_stride, "
    .. "char *out, TW_MAYBE_UNUSED ptrdiff_t out_stride, "
    .. "size_t count, TW_MAYBE_UNUSED size_t channels"
  local comment = text.format(
    splits and "Splits pixels of $ channels into planes." or "Merges $ planes into pixels.",
    count > 0 and count or "any number of"
  )
  local name, regions = file:define(
    file:symbol(type, splits and "split" or "merge", count > 0 and count or "any"),
    parameters,
    comment,
    function(k)
      k:counted_loop("step", text.format("size_t p = 0; p < count; p += $", lanes), function()
        k:line("p = tw_min(p, count - $);", lanes)
        local pixel = count > 0 and text.format("p * $", count * element)
          or text.format("tw_offset(p, $)", splits and "in_stride" or "out_stride")
        local from = k:input("from", "x8", "in + " .. (splits and pixel or "p * " .. element))
        local to = k:output("to", "x8", "out + " .. (splits and "p * " .. element or pixel))
        local ends = { pixels = splits and from or to, planes = splits and to or from }
        if count == 0 then
          return any_channels(k, type, splits, ends)
        end
        local function plane(c)
          return ends.planes:at(c, splits and "out_stride" or "in_stride")
        end
        past = dense_pixels({
          k = k,
          type = type,
          element = element,
          channels = count,
          pixels = ends.pixels,
          plane = plane,
          step = SEGMENT * count,
        }, splits)
      end)
    end
  )
  local width = count > 0 and count or file.isa:segment_lanes(type)
  local variant = ".a = " .. types.get(type).enum
  loops[#loops + 1] = {
    name = "TW_OP_TRANSPOSE",
    variant = variant,
    rows = splits and lanes or width,
    elements = lanes * width,
    counts = regions.step,
  }
  return text.format("{$, $, $}", count, count > 0 and math.ceil(past / (count * element)) or 1, name)
end

---@param isa Isa
---@return boolean
function thin.runs_on(isa)
  return isa:pattern("shuffle_bytes", "x8") ~= nil
end

---@param isa Isa
---@param type string
---@param splits boolean
---@return integer[] counts of channels that have a kernel of their own
local function dense_counts(isa, type, splits)
  local lanes = isa:segment_lanes(type)
  return list.filter({ 16, 8, 7, 6, 5, 4, 3, 2 }, function(count)
    return 2 * count <= lanes
      or count == lanes and not splits
      or count == 3 and (isa:pattern("select_bytes", "x8") or lanes > 2)
  end)
end

---Defines the thin kernels of one size of element, once for all its tiles.
---@param file SourceFile
---@param type string
---@param loops Loop[] gains their loops
---@return string initialisers of a tw_layout_kernel
function thin.define(file, type, loops)
  local names = list.map({ "splits", "merges" }, function(direction)
    local name = file:symbol(type, direction)
    if file:claim(name) then
      local any = define(file, type, direction == "splits", 0, loops)
      local entries = list.map(dense_counts(file.isa, type, direction == "splits"), function(count)
        return define(file, type, direction == "splits", count, loops)
      end)
      file.body:initialise(text.format("static const tw_thin_kernel $[]", name), entries, any)
    end
    return name
  end)
  return text.format(".splits = $, .merges = $, .lanes = $", names[1], names[2], file.isa:lanes(type))
end

return thin
