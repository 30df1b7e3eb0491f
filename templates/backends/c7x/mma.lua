-- What the kernels of the C7x's matrix unit share: its configuration, its input streams, and TI's schedule.
--
-- One operation multiplies a row of A by a T x T tile of B, where T elements fill a vector. No instruction carries an
-- address: the periods of the configuration move the unit from row to row and from bank to bank. Streams count bytes,
-- and pad or mask ragged edges by themselves.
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

---Opens a stream over the tiles of a matrix: a vector from each of `height` rows, and then the further loops.
---@param unit MatrixUnit
---@param stream { name: string, on: string, from?: string, height: Printable, stride: string }
---@param loops StreamLoop[]
function mma.open(unit, stream, loops)
  local k, name, kind = unit.k, stream.name, stream.on:sub(1, 2)
  k:blank()
  k:line("__$_TEMPLATE_v1 $ = __gen_$_TEMPLATE_v1();", kind, name, kind)
  k:line("$.DIMFMT = __$_DIMFMT_$D;", name, kind, #loops + 2)
  k:line("$.VECLEN = __$_VECLEN_$ELEMS;", name, kind, unit.fields.V)
  k:line("$.ICNT0 = $;", name, unit.fields.V)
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
---@param out { m: string, n: string, stride: string }
function mma.open_output(unit, out)
  mma.open(unit, { name = "to", on = "SA0", height = unit.side, stride = out.stride }, {
    { "across", unit.fields.V, columns = mma.bytes(unit, out.n) },
    { "down", text.format("$ * $", unit.side, out.stride), rows = out.m },
  })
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
config.C_BSWPER = config.C_CRRSTPER = config.C_CWRSTPER = rows;
config.X_CSWPER = config.X_CRRSTPER = rows;
config.C_CRSWPER = config.C_CWSWPER = deep * rows;
config.C_OPERATION0 = __MMA_C_CONFIG_MUL, config.C_OP0PER = rows;
config.C_OPERATION1 = __MMA_C_CONFIG_MULPLUS, config.C_OP1PER = (deep - 1) * rows;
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
    file.body:comment("For tiles of `rows` rows of accumulators, each of which takes `deep` tiles of B.")
    file.body:define(text.format("static __HWA_CONFIG_REG_v1 $(uint32_t rows, uint32_t deep)", name), function()
      file.body:text(CONFIGURATION, unit.fields)
    end)
  end
  return name
end

---A loop that advances the matrix unit once in each iteration.
---@param unit MatrixUnit
---@param clauses string of the loop
---@param lines string what one iteration issues
---@param after? fun() prints what follows the advance
function mma.issue(unit, clauses, lines, after)
  unit.k:loop(text.fill(clauses, unit.fields), function()
    unit.k:text(lines, unit.fields)
    unit.k:line("__HWAADV();")
    if after then
      after()
    end
  end)
end

mma.EACH_ROW = "uint32_t r = 0; r < ${T}; r++"
mma.LOAD_B = "__HWALDB(__SE1ADV(${v}));"
mma.MULTIPLY = "__HWALDAB(__SE0ADV(${v}), __SE1ADV(${v}));\n__HWAOP(__MMA_A_LDA);"
mma.DRAIN = "__HWAXFER(__MMA_XFER_SRC_C);\nconst ${v} row = __HWARCV(0);"
local MULTIPLY_AND_DRAIN =
  "__HWALDAB(__SE0ADV(${v}), __SE1ADV(${v}));\n__HWAOPXFER(__MMA_A_LDA);\nconst ${v} row = __HWARCV(0);"

local STORE = [[
const __vpred valid = __SA0_VPRED(${v});
${v} *const place = __SA0ADV(${v}, out);
__vstore_pred(valid, place, row);
]]

---Opens the unit, and loads the first tile of B. Each later one is loaded while the one before it is multiplied.
---@param unit MatrixUnit
function mma.start(unit)
  unit.k:blank()
  unit.k:line("__HWAOPEN(config, __gen_HWA_OFFSET_REG(), __MMA_OPEN_FSM_RESET);")
  unit.k:line("__HWAADV();")
  mma.issue(unit, mma.EACH_ROW, mma.LOAD_B)
end

---@param unit MatrixUnit
function mma.close(unit)
  unit.k:text("__HWACLOSE(0);\n__SE0_CLOSE();\n__SE1_CLOSE();")
end

---Loads a tile of c into the bank that the next accumulators go to. No stream is left for it, so its edges are tested.
---@param unit MatrixUnit
local function load_addend(unit)
  local k = unit.k
  k:text("const size_t i = tile / across * ${T}, left = tile % across * ${V};", unit.fields)
  k:line("const size_t count = $ - left;", mma.bytes(unit, "job->n"))
  k:loop(text.fill(mma.EACH_ROW, unit.fields), function()
    local from = k:input("from", "x8", "job->c + tw_offset(tw_min(i + r, job->m - 1), job->c_row) + left")
    k:line("__HWALDC(count < $ ? $ : $);", unit.fields.V, k:load(from, "x8", "count"), k:load(from))
    k:line("__HWAADV();")
  end)
end

---Runs down x across tiles of out. The first pass of each also drains the tile before it, from the other bank.
---@param unit MatrixUnit
---@param is_matmul? boolean with a job's depth and c; otherwise each tile takes one pass
function mma.sweep(unit, is_matmul)
  local k = unit.k
  local function store()
    k:text(STORE, unit.fields)
  end
  mma.start(unit)
  if is_matmul then
    k:loop("uint32_t tile = 0; tile < down * across; tile++", function()
      k:when("job->c != NULL", function()
        load_addend(unit)
      end)
      k:when("tile != 0", function()
        mma.issue(unit, mma.EACH_ROW, MULTIPLY_AND_DRAIN, store)
      end)
      mma.issue(unit, "uint32_t op = tile != 0 ? ${T} : 0; op < deep * ${T}; op++", mma.MULTIPLY)
    end)
  else
    mma.issue(unit, mma.EACH_ROW, mma.MULTIPLY)
    mma.issue(unit, "size_t op = ${T}; op < (size_t)down * across * ${T}; op++", MULTIPLY_AND_DRAIN, store)
  end
  k:line("__HWAFENCE_OPXFER();")
  mma.issue(unit, mma.EACH_ROW, mma.DRAIN, store)
  mma.close(unit)
  k:line("__SA0_CLOSE();")
end

return mma
