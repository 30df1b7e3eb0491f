-- The vectors of TI's C7x, at either of their widths, in the common subset of C and C++. TI publishes the signatures
-- of its intrinsics but not their lane orders, so this keeps to operators and to intrinsics that work lane by lane,
-- apart from one shuffle. A vector widens into its even and its odd lanes. docs/c7x.md lists what is assumed of each.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local STEMS = { [1] = "char", [2] = "short", [4] = "int", [8] = "long" }

local PROLOGUE = [[
#if __C7X_VEC_SIZE_BYTES__ != ${bytes}
#error "these kernels are for vectors of ${bytes} bytes; configure for this core"
#endif

#ifndef TW_VECTOR_FROM /* the emulator counts them */
#define TW_VECTOR_FROM(type, from) (*(const type *)(from))
#define TW_VECTOR_AT(type, to) (*(type *)(to))
#define TW_ALU(operation) (operation)
#define TW_MULTIPLY(operation) (operation)
#endif
]]

---What each name in a pattern issues. The others only reinterpret, or make a constant that leaves the loop.
local ISSUED = {
  load = "TW_VECTOR_FROM",
  store = "TW_VECTOR_AT __vstore_pred __vstore_pred_pack_byte __vstore_pred_packl",
  multiply = "TW_MULTIPLY __dotp2 __mpy_sat __mpy_sat_fxq31",
  shuffle = "__shuffle_stride2_low_low __shuffle_stride2_high_high",
  alu = "TW_ALU __max __min __select __cmp_lt_pred __add_sat __shift_left_sat __shift_right_round __pack_sat "
    .. "__pack_usat __int_to_float __float_to_int",
}

---@param pattern Pattern
---@return Counts? unless it issues nothing that has a name above
local function counts_of(pattern)
  local counts, code = {}, type(pattern) == "table" and table.concat(pattern) or tostring(pattern)
  for name in code:gmatch("([%w_]+)%(") do
    for class, names in pairs(ISSUED) do
      counts[class] = (" " .. names .. " "):find(" " .. name .. " ") and (counts[class] or 0) + 1 or counts[class]
    end
  end
  return next(counts) and counts
end

---@param bytes integer in a vector
---@return IsaTable
return function(bytes)
  ---@param type string
  ---@param lanes? number a whole vector's by default
  ---@return string
  local function vector(type, lanes)
    local element = types.get(type)
    local stem = element.float and element.ctype or (type:find("^s") and "" or "u") .. STEMS[element.size]
    return stem .. text.number(lanes or bytes / element.size)
  end

  local verbs, vectors, costs = {}, {}, {}

  ---Spells `${v}` as the type's vector, `${u}` as the unsigned one and `${e}` as its element, beside further fields.
  ---@param key string
  ---@param type string
  ---@param patterns table<string, Pattern?>
  ---@param fields? table<string, Printable>
  local function add(key, type, patterns, fields)
    fields = fields or {}
    fields.v, fields.e, fields.size = vector(type), types.get(type).ctype, types.get(type).size
    fields.u, fields.bytes, fields.lanes = vector("x" .. 8 * fields.size), vector("u8"), bytes / fields.size
    local function fill(pattern)
      return text.fill(pattern, fields)
    end
    local group = { types = { [key] = "" } }
    for verb, pattern in pairs(patterns) do
      group[verb] = pattern[1] and list.map(pattern --[[@as string[] ]], fill) or fill(pattern)
      costs[verb .. " " .. key] = counts_of(pattern)
    end
    verbs[#verbs + 1] = group
  end

  for _, type in ipairs({ "u8", "s8", "u16", "s16", "s32", "s64", "f32", "f64", "x8", "x16", "x32", "x64" }) do
    vectors[type] = vector(type)
    add(type, type, {
      zero = "__duplicate((${e})0)",
      splat = "__duplicate((${e})$x)",
      load = "TW_VECTOR_FROM(${v}, $from)",
      store = "TW_VECTOR_AT(${v}, $to) = $x",
      -- There is no load_part, because a C7100 loads the whole vector before it masks.
      store_part = { "__vstore_pred(__mask_char((uint32_t)$count * ${size}), (${bytes} *)$to, __as_${bytes}($x));" },
      open_stream = {
        "__SE_TEMPLATE_v1 run = __gen_SE_TEMPLATE_v1();",
        "run.DIMFMT = __SE_DIMFMT_2D;",
        "run.ICNT0 = ${lanes} * ${size};",
        "run.ICNT1 = (uint32_t)$vectors;",
        "run.DIM1 = $moves != 0 ? ${lanes} * ${size} : 0;",
        "__SE0_OPEN($from, run);",
      },
      copy_16_bytes = "TW_VECTOR_AT(uchar16, $to) = TW_VECTOR_FROM(uchar16, $from)",
      next_in_stream = "__SE0ADV(${v})",
      close_stream = "__SE0_CLOSE()",
    })
  end

  for _, type in ipairs({ "f32", "f64" }) do
    add(type, type, {
      add = "TW_ALU($x + $y)",
      subtract = "TW_ALU($x - $y)",
      multiply = "TW_MULTIPLY($x * $y)",
      divide = "TW_MULTIPLY($x / $y)",
      multiply_rounded = "TW_MULTIPLY($x * $y)",
      multiply_add = "TW_ALU(TW_MULTIPLY($x * $y) + $acc)",
      max = { "return __select(__cmp_lt_pred($x, $limit), $limit, $x);" },
      min = { "return __select(__cmp_lt_pred($limit, $x), $limit, $x);" },
      total = {
        "${e} lanes[${lanes}], sum = 0;",
        "TW_VECTOR_AT(${v}, lanes) = $x;",
        "for (int lane = 0; lane < ${lanes}; lane++)",
        "    sum += lanes[lane];",
        "return sum;",
      },
    })
  end
  add("s32 f32", "f32", { convert = "__int_to_float($x)", power_of_two = "__as_${v}(TW_ALU(TW_ALU($x + 127) << 23))" })
  add("s32 f32", "f32", { reinterpret = "__as_${v}($x)" })
  add("f32", "f32", {
    zero_nan = {
      "const ${v} zero = __duplicate(0.0F);",
      "return __select(__cmp_lt_pred($x, zero), $x, __select(__cmp_lt_pred(zero, $x), $x, zero));",
    },
  })
  for _, type in ipairs({ "u8", "s8" }) do
    add(type, type, {
      look_up = {
        "${e} lanes[${lanes}];",
        "TW_VECTOR_AT(${v}, lanes) = $x;",
        "for (int lane = 0; lane < ${lanes}; lane++)",
        "    lanes[lane] = (${e})$table[(uint8_t)lanes[lane]];",
        "return TW_VECTOR_FROM(${v}, lanes);",
      },
    })
    costs["look_up " .. type] = { load = 2 * bytes, store = bytes }
  end
  add("f32 s32", "s32", { convert = "__float_to_int($x)", reinterpret = "__as_${v}($x)" })

  for _, type in ipairs({ "u8", "s8", "u16", "s16", "s32", "s64" }) do
    local function wrapping(unit, operator)
      return type == "u16" and text.format("$($ $ $)", unit, "$x", operator, "$y")
        or { "return __as_${v}(" .. unit .. "(__as_${u}($x) " .. operator .. " __as_${u}($y)));" }
    end
    add(type, type, {
      add = wrapping("TW_ALU", "+"),
      subtract = wrapping("TW_ALU", "-"),
      multiply = wrapping("TW_MULTIPLY", "*"),
      bit_xor = "TW_ALU($x ^ $y)",
      max = "__max($x, $limit)",
      min = "__min($x, $limit)",
    })
  end
  for _, type in ipairs({ "u16", "s16", "s32", "s64" }) do
    add(type, type, {
      bit_and = "TW_ALU($x & $y)",
      shift_right = "TW_ALU($x >> (${e})$count)",
      shift_right_by = "TW_ALU($x >> (${e})$count)",
      shift_right_nearest_by = "__shift_right_round($x, __duplicate((${count})($count)))",
    }, { count = type == "s64" and "uint64_t" or "uint32_t" })
  end
  for _, type in ipairs({ "s32", "s64" }) do
    add(type, type, {
      shift_left = "__as_${v}(TW_ALU(__as_${u}($x) << (u${e})$count))",
      shift_right_nearest = "__shift_right_round($x, __as_${u}($counts))",
    })
  end
  add("s32", "s32", {
    shift_left_saturated = "__shift_left_sat($x, __as_${u}($counts))",
    doubling_high = "__mpy_sat($x, $y)",
    doubling_high_nearest = "__mpy_sat_fxq31($x, $y)",
  })
  for _, type in ipairs({ "s8", "s16" }) do
    add(type, type, { add_saturated = "__add_sat($x, $y)" })
  end

  -- `${sign}` is the wide vector whose shift extends a narrow lane as it should.
  local function low(x)
    return "__as_${v}(TW_ALU(__as_${sign}(TW_ALU(__as_${u}(" .. x .. ") << (${ue})${bits})) >> (${se})${bits}))"
  end
  local function high(x)
    return "__as_${v}(TW_ALU(__as_${sign}(" .. x .. ") >> (${se})${bits}))"
  end
  local function joining(operation, part)
    return { "const ${v} left = " .. part("$x") .. ", right = " .. part("$y") .. ";", "return " .. operation .. ";" }
  end
  -- __dotp2 adds the products of two neighbours, and the mask leaves one of them. It does not take two vectors of s8.
  local function product(mask)
    return { "return __as_${v}(__dotp2(__as_${narrow}(TW_ALU(__as_${u}($x) & (${ue})" .. mask .. ")), $y));" }
  end
  local JOIN = {
    "const ${u} even = TW_ALU(__as_${u}($low) & (${ue})${mask}), odd = TW_ALU(__as_${u}($high) << (${ue})${bits});",
    "return __as_${narrow}(TW_ALU(even | odd));",
  }
  local PACK_U16 = {
    "const ${v} most = __duplicate((${e})UINT8_MAX);",
    "return __pack_usat(__as_${signed}(__min($high, most)), __as_${signed}(__min($low, most)));",
  }
  for _, pair in ipairs({ "u8 u16", "u8 s16", "s8 s16", "s16 s32", "s32 s64" }) do
    local narrow, wide = pair:match("(%S+) (%S+)")
    local bits, extending = 8 * types.get(narrow).size, narrow:find("^s") and wide or "u16"
    local fields = {
      narrow = vector(narrow),
      sign = vector(extending),
      signed = vector("s16"),
      se = types.get(extending).ctype,
      ue = types.get("x" .. 2 * bits).ctype,
      bits = bits,
      mask = text.format("UINT$_MAX", bits),
    }
    add(pair, wide, {
      widen_low = { "return " .. low("$x") .. ";" },
      widen_high = { "return " .. high("$x") .. ";" },
      wide_difference_low = joining("TW_ALU(left - right)", low),
      wide_difference_high = joining("TW_ALU(left - right)", high),
      wide_product_low = narrow == "s8" and joining("TW_MULTIPLY(left * right)", low) or product("${mask}"),
      wide_product_high = narrow == "s8" and joining("TW_MULTIPLY(left * right)", high) or product("(~(${ue})${mask})"),
    }, fields)
    local pack = narrow == "u8" and "__pack_usat($high, $low)" or "__pack_sat($high, $low)"
    add(wide .. " " .. narrow, wide, {
      narrow_fitting = JOIN,
      narrow_wrapped = JOIN,
      narrow_saturated = wide == "u16" and PACK_U16 or pack,
    }, fields)
  end

  -- The load and store units widen and narrow by themselves.
  for wide, narrower in pairs({
    u16 = { "u8" },
    s16 = { "u8", "s8" },
    s32 = { "u8", "s8", "s16" },
    s64 = { "u16", "s16", "s32" },
  }) do
    for _, narrow in ipairs(narrower) do
      local lanes = bytes / types.get(wide).size
      add(narrow .. " " .. wide, wide, {
        load = "__convert_${v}(TW_VECTOR_FROM(${part}, $from))",
        store = lanes < bytes / 2 and "TW_VECTOR_AT(${signed}, $to) = __convert_${signed}($x)" or nil,
        store_part = wide == "s32" and { "__vstore_pred_${pack}(__mask_int((uint32_t)$count), (${signed} *)$to, $x);" }
          or nil,
      }, {
        part = vector(narrow, lanes),
        signed = vector("s" .. narrow:sub(2), lanes),
        pack = narrow == "s16" and "packl" or "pack_byte",
      })
    end
  end
  add("s16 u16", "u16", { store = "TW_VECTOR_AT(${v}, $to) = $x" })

  -- The shuffle's second operand goes to the even lanes. It cannot shuffle bytes, so they are paired up first.
  for _, type in ipairs({ "x16", "x32", "x64" }) do
    add(type, type, {
      zip_low = "__shuffle_stride2_low_low($y, $x)",
      zip_high = "__shuffle_stride2_high_high($y, $x)",
    })
  end
  local function zip_bytes(side)
    return {
      "const ${v} first = __as_${v}($x), second = __as_${v}($y);",
      "const ${v} even = TW_ALU(TW_ALU(first & (${e})0xff) | TW_ALU(second << (${e})8));",
      "const ${v} odd = TW_ALU(TW_ALU(first >> (${e})8) | TW_ALU(second & (${e})0xff00));",
      "return __as_${bytes}(__shuffle_stride2_" .. side .. "(odd, even));",
    }
  end
  add("x8", "x16", { zip_low = zip_bytes("low_low"), zip_high = zip_bytes("high_high") })

  return {
    name = "c7x",
    fallback = "scalar",
    headers = { '"backends/c7x/mma.h"', "<c7x.h>" },
    prologue = text.fill(PROLOGUE, { bytes = bytes }),
    vector_bytes = bytes,
    segment_bytes = bytes,
    registers = 32,
    vectors = vectors,
    lacks = { "f16", "bf16" },
    has_matrix_unit = true,
    core = bytes == 64 and "c7100" or "c7504",
    dots = {
      s8 = { a = "s8", depth = 1, on_unit = true },
      s16 = { a = "s16", depth = 1, on_unit = true },
      s32 = { a = "s32", depth = 1, on_unit = true },
    },
    tiles = { other = { rows = 4, vectors = 4 } },
    unroll = 1,
    strip_bytes = 1024,
    b_bytes = 128 * 1024,
    verbs = verbs,
    costs = costs,
  }
end
