-- Reads and writes tuning files; docs/tuning.md has the format.
local Entry = require("gen.input.entry")
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local matmul = require("templates.ops.matmul")
local operand = require("templates.problem.operand")
local sandbox = require("gen.input.sandbox")
local spec = require("gen.input.spec")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local tuning = {}

local MOST_ENTRIES, LARGEST_SIDE = 100000, 1024

---@class Tuning
---@field core? Core
---@field blocks BlockChoice[]
---@field tiles table<string, Tiling> by tuning.key

---The keys of a spec that decide a matmul's best tile.
---@class MatmulShape
---@field type string
---@field m Size
---@field n integer
---@field k integer
---@field transpose_a? boolean
---@field transpose_b? boolean
---@field packed? boolean

---@param field string|number|boolean
---@return string
local function literal(field)
  if type(field) == "string" then
    return '"' .. field .. '"'
  elseif type(field) == "boolean" then
    return tostring(field)
  end
  return field % 1 == 0 and text.number(field) or types.literal("f32", field):sub(1, -2)
end

---@param record table
---@param keys string[]
---@return string[]
local function assignments(record, keys)
  return list.flat_map(keys, function(key)
    return { record[key] and key .. " = " .. literal(record[key]) }
  end)
end

---The beginning of a tile's entry, which says what ISA and shape the tile is for.
---@param isa string
---@param shape MatmulShape
---@return string
function tuning.key(isa, shape)
  local keys = assignments(shape, { "type", "m", "n", "k", "transpose_a", "transpose_b", "packed" })
  return text.format('isa = "$", $', isa, text.join(keys))
end

---@param entry Entry
---@return Core
local function read_core(entry)
  local name, like = entry:get("name", "host"), assert(cores.named(entry:choice("like", list.names(cores.all))))
  local is_word = type(name) == "string" and #name <= 32 and name:find("^[a-z][a-z0-9-]*$") ~= nil
  entry:expect("name", is_word and not cores.named(name), "a new name of up to 32 small letters, digits and hyphens")
  local core = cores.like(like, name, {})
  for _, parameter in ipairs(cores.PARAMETERS) do
    core.parameters[parameter] = entry:real(parameter, "f32", like.parameters[parameter] or 0)
    entry:expect(
      parameter,
      core.parameters[parameter] >= (parameter == "megahertz" and 1 or 0),
      "a size that a core can have"
    )
  end
  if like.kind == "device" then
    core.vector_bytes = 4 * entry:integer("lanes", 1, 2 ^ 24, like.vector_bytes / 4)
  end
  return core
end

---@param entry Entry
---@return BlockChoice
local function read_block(entry)
  local isa = isas.load(entry:choice("isa", isas.names))
  return {
    op = matmul,
    isa = isa.name,
    type = entry:type("type", matmul.types),
    block = {
      rows = entry:integer("rows", 1, LARGEST_SIDE),
      cols = entry:integer("cols", 1, LARGEST_SIDE),
      strip_bytes = 64 * math.ceil(entry:integer("strip_bytes", 64, 4096, isa.strip_bytes) / 64),
      b_bytes = entry:integer("b_bytes", 4096, 2 ^ 20, isa.b_bytes),
    },
  }
end

---@param entry Entry
---@return { key: string, tiling: Tiling }
local function read_tile(entry)
  local isa, packed = entry:choice("isa", isas.names), entry:flag("packed")
  local shape = {
    type = matmul.kernel_type(entry:type("type", matmul.types)),
    m = entry:get("m") == "any" and "any" or operand.size(entry, "m"),
    n = operand.size(entry, "n"),
    k = operand.size(entry, "k"),
    transpose_a = entry:flag("transpose_a") or nil,
    transpose_b = entry:flag("transpose_b") and not packed or nil,
    packed = packed or nil,
  }
  local function optional(key, most)
    return entry:has(key) and entry:integer(key, 1, most) or nil
  end
  local tiling =
    { rows = entry:integer("rows", 1, 32), vectors = optional("vectors", 32), unroll = optional("unroll", 64) }
  return { key = tuning.key(isa, shape), tiling = tiling }
end

---@param path? string
---@return Tuning
function tuning.load(path)
  local loaded = { blocks = {}, tiles = {} }
  Entry.read(path or "", path and sandbox(path) or {}, function(file)
    spec.read_version(file)
    loaded.core = file:has("core") and Entry.read("core", file:get("core"), read_core) or nil
    local seen = {}
    for index, given in ipairs(file:list("blocks", #isas.names * #matmul.types)) do
      local choice = Entry.read("block " .. index, given, read_block)
      local key = choice.isa .. " " .. matmul.kernel_type(choice.type)
      seen[key] = not seen[key] or failure.raise("block $: there is one for $ already", index, key)
      choice.place, loaded.blocks[index] = text.format("$: block $", path or "", index), choice
    end
    for index, given in ipairs(file:list("tiles", MOST_ENTRIES)) do
      local tile = Entry.read("tile " .. index, given, read_tile)
      tile.tiling.place = text.format("$: tile $", path or "", index)
      loaded.tiles[tile.key] = not loaded.tiles[tile.key] and tile.tiling
        or failure.raise("tile $: there is one for $ already", index, tile.key)
    end
  end)
  return loaded
end

---Lists only what differs from the core's built-in table, so that the rest follows later corrections to that table.
---@param core Core
---@return string[]
local function fields_of(core)
  local like = assert(cores.named(core.like))
  local own = list.filter(cores.PARAMETERS, function(parameter)
    return core.parameters[parameter] ~= types.round("f32", like.parameters[parameter] or 0)
  end)
  local lanes = core.vector_bytes ~= like.vector_bytes and text.format("lanes = $", core.vector_bytes / 4) or nil
  return list.flatten({ assignments(core, { "name", "like" }), assignments(core.parameters, own), { lanes } })
end

---The comment by which the tuner knows a core that it has calibrated, and that no one has edited since.
---@param core Core
---@return string
function tuning.calibration_mark(core)
  return "-- calibrated " .. text.hash(fields_of(core))
end

---@param x Tuning
---@param is_calibrated? boolean
---@return string
function tuning.source(x, is_calibrated)
  local lines = { "-- Written by `ninja tune`, for `configure --tuning`.", "return {", "  version = 1," }
  local function section(name, entries)
    lines[#lines + 1] = entries[1] and text.format("  $ = {\n    $,\n  },", name, table.concat(entries, ",\n    "))
  end
  lines[#lines + 1] = is_calibrated and "  " .. tuning.calibration_mark(x.core) or nil
  section("core", x.core and fields_of(x.core) or {})
  local blocks = list.map(x.blocks, function(choice)
    local sizes = assignments(choice.block, { "rows", "cols", "strip_bytes", "b_bytes" })
    return text.format("{ $, $ }", text.join(assignments(choice, { "isa", "type" })), text.join(sizes))
  end)
  section("blocks", blocks)
  local tiles = list.map(list.sorted_keys(x.tiles), function(key)
    return text.format("{ $, $ }", key, text.join(assignments(x.tiles[key], { "rows", "vectors", "unroll" })))
  end)
  section("tiles", tiles)
  return table.concat(lines, "\n") .. "\n}\n"
end

return tuning
