-- What the kernels of the C7x's matrix unit share: its configuration, its streams, and the steps of its loops.
--
-- One operation multiplies a row of A by a T x T tile of B, where T elements fill a vector. No instruction carries an
-- address: the periods of the configuration move the unit from row to row and from bank to bank. Streams count bytes,
-- and pad or mask ragged edges by themselves.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local mma = {}

---@class MatrixUnit
---@field k Builder
---@field side number T
---@field size integer of an element
---@field fields table<string, Printable> for the text

---@param k Builder
---@param type string
---@return MatrixUnit
function mma.of(k, type)
  local size, side = types.get(type).size, k.isa:lanes(type)
  local fields = { T = side, V = side * size, bits = 8 * size, acc_bits = 32 * size, v = k.isa:vector_ctype("x8") }
  return { k = k, side = side, size = size, fields = fields }
end

---@class StreamLoop
---@field [1] Printable its count
---@field [2] Printable its stride
---@field columns? Printable the width of the matrix, if this loop goes across it
---@field rows? Printable its height, if this loop goes down it; a matrix with no stride needs no mask there

---@class Stream
---@field name string
---@field on string its engine or generator
---@field from? string
---@field height Printable rows in a tile
---@field stride string between those
---@field width? integer bytes of each, if not a vector
---@field step? integer bytes at each step, if not a vector

---Opens a stream over the tiles of a matrix: each row of one tile, and then the further loops.
---@param unit MatrixUnit
---@param stream Stream
---@param loops StreamLoop[]
function mma.open(unit, stream, loops)
  local k, name, kind = unit.k, stream.name, stream.on:sub(1, 2)
  k:blank()
  k:line("__$_TEMPLATE_v1 $ = __gen_$_TEMPLATE_v1();", kind, name, kind)
  k:line("$.DIMFMT = __$_DIMFMT_$D;", name, kind, #loops + 2)
  k:line("$.VECLEN = __$_VECLEN_$ELEMS;", name, kind, stream.step or unit.fields.V)
  k:line("$.ICNT0 = $;", name, stream.width or unit.fields.V)
  k:line("$.ICNT1 = $, $.DIM1 = $;", name, stream.height, name, stream.stride)
  for index, loop in ipairs(loops) do
    k:line("$.ICNT$ = $, $.DIM$ = $;", name, index + 1, loop[1], name, index + 1, loop[2])
    if loop.columns then
      k:line("$.DECDIM1 = __$_DECDIM_DIM$, $.DECDIM1_WIDTH = $;", name, kind, index + 1, name, loop.columns)
    elseif loop.rows then
      k:when(stream.stride .. " != 0", function()
        k:line("$.DECDIM2 = __$_DECDIM_DIM$, $.DECDIM2SD = __$_DECDIMSD_DIM1;", name, kind, index + 1, name, kind)
        k:line("$.DECDIM2_WIDTH = $ * $;", name, loop.rows, stream.stride)
      end)
    end
  end
  k:line("__$_OPEN($$);", stream.on, stream.from and stream.from .. ", " or "", name)
end

---@param unit MatrixUnit
---@param count string of elements
---@return string
function mma.bytes(unit, count)
  return unit.size == 1 and count or text.format("$ * $", count, unit.size)
end

---Opens the stream of out's tiles, which goes through them a row of tiles at a time.
---@param unit MatrixUnit
---@param out { m: string, n: string, stride: string, height?: string, width?: integer, step?: integer }
function mma.open_output(unit, out)
  local height = out.height or unit.side
  mma.open(
    unit,
    { name = "to", on = "SA0", height = height, stride = out.stride, width = out.width, step = out.step },
    {
      { "across", unit.fields.V, columns = mma.bytes(unit, out.n) },
      { "down", text.format("$ * $", height, out.stride), rows = out.m },
    }
  )
end

---Opens the streams of a job's A and B, and declares how many tiles there are `down`, `across` and `deep`.
---@param unit MatrixUnit
---@param height Printable the rows between one tile of A and the next; each has T, and so they may overlap
function mma.open_factors(unit, height)
  local k, T, depth = unit.k, unit.side, mma.bytes(unit, "job->k")
  k:line("const uint32_t across = tw_divide_up(job->n, $), deep = tw_divide_up(job->k, $);", T, T)
  k:line("const uint32_t down = tw_divide_up(job->m, $);", height)
  mma.open(unit, { name = "a", on = "SE0", from = "job->a", height = T, stride = "job->a_row" }, {
    { "deep", text.format("job->a_repeats ? 0 : $", unit.fields.V), columns = depth },
    { "across", 0 },
    { "down", text.format("$ * job->a_row", height), rows = "job->m" },
  })
  k:blank()
  local b = { name = "b", on = "SE1", from = "job->b", height = T, stride = "job->b_row" }
  k:when("job->b_is_transposed", function()
    mma.open(unit, b, {
      { "deep", unit.fields.V, columns = depth },
      { "across", T .. " * job->b_row", rows = "job->n" },
      { "down", 0 },
    })
  end, function()
    local last = mma.bytes(unit, text.format("(job->n - (across - 1) * $)", T))
    mma.open(unit, b, {
      { "deep", T .. " * job->b_row", rows = "job->k" },
      { "across", "job->b_panel", columns = "(across - 1) * job->b_panel + " .. last },
      { "down", 0 },
    })
  end)
end

local CONFIGURATION = [[
__HWA_CONFIG_REG_v1 config = __gen_HWA_CONFIG_REG_v1();
config.A_ATYPE = __MMA_A_CONFIG_ATYPE_INT${bits};
config.C_ATYPE = __MMA_C_CONFIG_ATYPE_SA;
config.B_BTYPE = __MMA_B_CONFIG_SIZE${bits};
config.C_BTYPE = __MMA_C_CONFIG_BTYPE_INT${bits};
config.X_CTYPE = __MMA_X_CONFIG_CTYPE_INT${acc_bits};
config.X_XTYPE = __MMA_X_CONFIG_XTYPE_INT${bits};
config.B_BSWPER = config.B_BRSTPER = ${T};
config.C_BSWPER = config.C_CRRSTPER = config.C_CWRSTPER = ${T};
config.X_CSWPER = config.X_CRRSTPER = ${T};
config.C_CRSWPER = config.C_CWSWPER = passes * ${T};
config.C_OPERATION0 = __MMA_C_CONFIG_MUL, config.C_OP0PER = ${T};
config.C_OPERATION1 = __MMA_C_CONFIG_MULPLUS, config.C_OP1PER = (passes - 1) * ${T};
return config;
]]

---Defines the function that configures a signed matmul, and returns its name.
---@param file SourceFile
---@param type string
---@return string
function mma.configuration(file, type)
  local name = file:symbol(type, "configuration")
  if file:claim(name) then
    local unit = mma.of(file:builder(), type)
    file.body:comment("For tiles of accumulators that each take `passes` tiles of B.")
    file.body:define(text.format("static __HWA_CONFIG_REG_v1 $(uint32_t passes)", name), function()
      file.body:text(CONFIGURATION, unit.fields)
    end)
  end
  return name
end

local SIGNS = [[
if (job->a_is_unsigned)
    config.A_ATYPE = __MMA_A_CONFIG_ATYPE_UINT8, config.C_ATYPE = __MMA_C_CONFIG_ATYPE_UA;
if (job->b_is_unsigned)
    config.C_BTYPE = __MMA_C_CONFIG_BTYPE_UINT8;
]]

---Declares the `config` for a job's A and B.
---@param unit MatrixUnit
---@param call string that makes the signed one
function mma.configure(unit, call)
  unit.k:blank()
  unit.k:line("__HWA_CONFIG_REG_v1 config = $;", call)
  unit.k:line("config.B_ORDER = job->b_is_transposed ? __MMA_B_CONFIG_COL : __MMA_B_CONFIG_ROW;")
  if unit.size == 1 then
    unit.k:text(SIGNS)
  end
end

---What the unit does in one step.
---@class UnitStep
---@field a? string a row of A, which it multiplies by the tile of B that is loaded
---@field b? string a row of the next tile of B
---@field drains? string the name for a vector of results, which it takes from the tile of accumulators before

mma.NEXT_A, mma.NEXT_B = "__SE0ADV(${v})", "__SE1ADV(${v})"
mma.EACH_ROW = "uint32_t r = 0; r < ${T}; r++"

---Issues one step. Vectors reach and leave the unit through an ALU.
---@param unit MatrixUnit
---@param step UnitStep
function mma.step(unit, step)
  local lines = list.flatten({
    { step.a and text.format("__HWALDAB($, $);", step.a, step.b) or step.b and text.format("__HWALDB($);", step.b) },
    { step.a and text.format("__HWAOP$(__MMA_A_LDA);", step.drains and "XFER" or "") },
    { step.drains and not step.a and "__HWAXFER(__MMA_XFER_SRC_C);" or nil },
    { step.drains and "const ${v} " .. step.drains .. " = __HWARCV(0);" },
    { "__HWAADV();" },
  })
  unit.k:text(table.concat(lines, "\n"), unit.fields)
  unit.k:count({ alu = (step.b and 1 or 0) + (step.drains and 1 or 0) })
end

---A loop of one step.
---@param unit MatrixUnit
---@param clauses string
---@param step UnitStep
---@param after? fun() prints what follows it
function mma.loop(unit, clauses, step, after)
  unit.k:loop(text.fill(clauses, unit.fields), function()
    mma.step(unit, step)
    if after then
      after()
    end
  end)
end

---Stores a vector at the next place in the stream of out.
---@param unit MatrixUnit
---@param x Value
---@param as_bytes? boolean to keep the low byte of each lane of s32
function mma.store(unit, x, as_bytes)
  local k = unit.k
  local stored = as_bytes and "char" .. k.isa:lanes("s32") or unit.fields.v
  k:scope(function()
    k:line("const __vpred valid = __SA0_VPRED($);", as_bytes and x.ctype or stored)
    k:line("$ *const place = __SA0ADV($, out);", stored, stored)
    local cast = not as_bytes and x.ctype ~= stored and text.format("__as_$($)", stored, x)
    k:line("__vstore_pred$(valid, place, $);", as_bytes and "_pack_byte" or "", cast or x)
  end)
  k:count({ store = 1 })
end

---@param unit MatrixUnit
function mma.open_unit(unit)
  unit.k:blank()
  unit.k:line("__HWAOPEN(config, __gen_HWA_OFFSET_REG(), __MMA_OPEN_FSM_RESET);")
  unit.k:line("__HWAADV();")
end

---@param unit MatrixUnit
---@param has_output boolean
function mma.close(unit, has_output)
  unit.k:text("__HWACLOSE(0);\n__SE0_CLOSE();\n__SE1_CLOSE();" .. (has_output and "\n__SA0_CLOSE();" or ""))
end

return mma
