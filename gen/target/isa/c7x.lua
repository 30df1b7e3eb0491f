-- The vectors of TI's C7x, at either of their widths, in the common subset of C and C++. TI publishes the signatures
-- of its intrinsics but not their lane orders, so this keeps to operators and to intrinsics that work lane by lane,
-- apart from one shuffle. A vector widens into its even and its odd lanes.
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
#endif
]]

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

  ---Spells `${v}` as the type's vector, `${u}` as the unsigned one and `${e}` as its element, beside further fields.
  ---@param key string
  ---@param type string
  ---@param patterns table<string, Pattern>
  ---@param fields? table<string, Printable>
  ---@return VerbGroup
  local function group(key, type, patterns, fields)
    fields = fields or {}
    fields.v, fields.e, fields.size = vector(type), types.get(type).ctype, types.get(type).size
    fields.u, fields.bytes, fields.lanes = vector("x" .. 8 * fields.size), vector("u8"), bytes / fields.size
    local function fill(pattern)
      return text.fill(pattern, fields)
    end
    local filled = { types = { [key] = "" } }
    for verb, pattern in pairs(patterns) do
      filled[verb] = pattern[1] and list.map(pattern --[[@as string[] ]], fill) or fill(pattern)
    end
    return filled
  end

  local verbs, vectors = {}, {}
  local function add(key, type, patterns, fields)
    verbs[#verbs + 1] = group(key, type, patterns, fields)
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
      add = "$x + $y",
      subtract = "$x - $y",
      multiply = "$x * $y",
      divide = "$x / $y",
      multiply_rounded = "$x * $y",
      multiply_add = "$x * $y + $acc",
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
  add("s32 f32", "f32", { convert = "__int_to_float($x)", power_of_two = "__as_${v}(($x + 127) << 23)" })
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
  end
  add("f32 s32", "s32", { convert = "__float_to_int($x)" })

  for _, type in ipairs({ "u8", "s8", "u16", "s16", "s32", "s64" }) do
    local function wrapping(operator)
      return type == "u16" and "$x " .. operator .. " $y"
        or { "return __as_${v}(__as_${u}($x) " .. operator .. " __as_${u}($y));" }
    end
    add(type, type, {
      add = wrapping("+"),
      subtract = wrapping("-"),
      multiply = wrapping("*"),
      bit_xor = "$x ^ $y",
      max = "__max($x, $limit)",
      min = "__min($x, $limit)",
    })
  end
  for _, type in ipairs({ "u16", "s16", "s32", "s64" }) do
    add(type, type, {
      bit_and = "$x & $y",
      shift_right = "$x >> (${e})$count",
      shift_right_by = "$x >> (${e})$count",
    })
  end
  for _, type in ipairs({ "s8", "s16" }) do
    add(type, type, { add_saturated = "__add_sat($x, $y)" })
  end

  -- `${sign}` is the wide vector whose shift extends a narrow lane as it should.
  local function low(x)
    return "__as_${v}(__as_${sign}(__as_${u}(" .. x .. ") << (${ue})${bits}) >> (${se})${bits})"
  end
  local function high(x)
    return "__as_${v}(__as_${sign}(" .. x .. ") >> (${se})${bits})"
  end
  local function joining(operator, part)
    return { "const ${v} left = " .. part("$x") .. ";", "return left " .. operator .. " " .. part("$y") .. ";" }
  end
  local JOIN = "return __as_${narrow}((__as_${u}($low) & (${ue})${mask}) | __as_${u}($high) << (${ue})${bits});"
  for _, pair in ipairs({ "u8 u16", "u8 s16", "s8 s16", "s16 s32", "s32 s64" }) do
    local narrow, wide = pair:match("(%S+) (%S+)")
    local bits, range = 8 * types.get(narrow).size, types.get(narrow)
    local extending = narrow:find("^s") and wide or "u16"
    local fields = {
      narrow = vector(narrow),
      part = vector(narrow, bytes / types.get(wide).size),
      sign = vector(extending),
      se = types.get(extending).ctype,
      ue = types.get("x" .. 2 * bits).ctype,
      bits = bits,
      mask = text.format("UINT$_MAX", bits),
      min = range.min,
      max = range.max,
    }
    add(pair, wide, {
      load = bits < 32 and "__convert_${v}(TW_VECTOR_FROM(${part}, $from))" or nil,
      widen_low = { "return " .. low("$x") .. ";" },
      widen_high = { "return " .. high("$x") .. ";" },
      wide_difference_low = joining("-", low),
      wide_difference_high = joining("-", high),
      wide_product_low = joining("*", low),
      wide_product_high = joining("*", high),
    }, fields)
    add(wide .. " " .. narrow, wide, {
      narrow_fitting = { JOIN },
      narrow_wrapped = { JOIN },
      narrow_saturated = {
        "const ${v} least = __duplicate((${e})${min}), most = __duplicate((${e})${max});",
        "$low = __min(__max($low, least), most);",
        "$high = __min(__max($high, least), most);",
        JOIN,
      },
    }, fields)
  end
  add("s16 u16", "u16", { store = "TW_VECTOR_AT(${v}, $to) = $x" })
  for _, stored in ipairs({ "u8", "s8", "s16" }) do
    local part = vector(stored == "u8" and "s8" or stored, bytes / 4)
    add(stored .. " s32", "s32", { store = "TW_VECTOR_AT(${part}, $to) = __convert_${part}($x)" }, { part = part })
  end
  for _, type in ipairs({ "u8", "s8" }) do
    local part = vector(type, bytes / 4)
    add(type .. " s32", "s32", { load = "__convert_${v}(TW_VECTOR_FROM(${part}, $from))" }, { part = part })
  end

  ---@param half string what the products gain
  ---@return string[]
  local function doubling_high(half)
    return {
      "const ${wide} x_low = __as_${wide}(__as_${uwide}($x) << UINT64_C(32)) >> INT64_C(32);",
      "const ${wide} y_low = __as_${wide}(__as_${uwide}($y) << UINT64_C(32)) >> INT64_C(32);",
      "const ${wide} x_high = __as_${wide}($x) >> INT64_C(32), y_high = __as_${wide}($y) >> INT64_C(32);",
      "const ${uwide} low = __as_${uwide}(x_low * y_low" .. half .. ") << UINT64_C(1);",
      "const ${uwide} high = __as_${uwide}(x_high * y_high" .. half .. ") << UINT64_C(1);",
      "return __as_${v}(low >> UINT64_C(32) | (high & UINT64_C(0xffffffff00000000)));",
    }
  end
  add("s32", "s32", {
    shift_left = "__as_${v}(__as_${u}($x) << (uint32_t)$count)",
    shift_left_saturated = "__shift_left_sat($x, __as_${u}($counts))",
    shift_right_nearest = { "return ($x >> $counts) + (__as_${v}(__as_${u}($x) << 1U) >> $counts & 1);" },
    doubling_high = doubling_high(""),
    doubling_high_nearest = doubling_high(" + INT64_C(0x40000000)"),
  }, { wide = vector("s64"), uwide = vector("x64") })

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
      "const ${v} even = (first & (${e})0xff) | second << (${e})8, odd = first >> (${e})8 | (second & (${e})0xff00);",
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
    lacks = { "f16" },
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
    costs = {
      ["zip_low x8"] = { shuffle = 1, alu = 3 },
      ["zip_high x8"] = { shuffle = 1, alu = 3 },
      copy_16_bytes = { load = 1, store = 1 },
      look_up = { load = 2 * bytes, store = bytes },
      multiply_add = { multiply = 1, alu = 1 },
      widen_low = { alu = 2 },
      widen_high = { alu = 1 },
      wide_difference_low = { alu = 3 },
      wide_difference_high = { alu = 2 },
      wide_product_low = { multiply = 1, alu = 4 },
      wide_product_high = { multiply = 1, alu = 2 },
      narrow_fitting = { alu = 3 },
      narrow_wrapped = { alu = 3 },
      narrow_saturated = { alu = 7 },
      shift_right_nearest = { alu = 5 },
      doubling_high = { multiply = 2, alu = 8 },
      doubling_high_nearest = { multiply = 2, alu = 10 },
    },
  }
end
