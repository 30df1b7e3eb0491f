-- The DSP extension of the Cortex-M4, M7 and M33. A vector is a general register, with four bytes or two halfwords in
-- it. Every wider type has one lane, and takes its verbs from plain C. A vector widens into its even and its odd lanes.
--
-- The instructions are inline assembly. gcc 12 does not fold a rotation into the intrinsic of SXTB16, and SEL must stay
-- next to the subtraction that sets its flags.
local arm = require("gen.target.isa.arm")
local list = require("gen.base.list")
local scalar = require("gen.target.isa.scalar")
local text = require("gen.base.text")

local PROLOGUE = [[
/* A group of four bytes as SMLAD takes it: bytes 0 and 2 in the halves of one word, and 1 and 3 in those of another. */
typedef struct tw_halfwords {
    uint32_t even, odd;
} tw_halfwords;

typedef struct tw_two_halfwords {
    tw_halfwords val[2];
} tw_two_halfwords;

TW_VERB tw_halfwords tw_split_bytes(uint32_t word)
{
    tw_halfwords group;
    __asm__("sxtb16 %0, %1" : "=r"(group.even) : "r"(word));
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(group.odd) : "r"(word));
    return group;
}

#define TW_HALVES(low, high) ((uint32_t)(uint16_t)(low) | (uint32_t)(high) << 16)
#define TW_LOW_HALF(type, x) ((type)(x))
#define TW_HIGH_HALF(type, x) ((type)((x) >> 16))]]

---@param assembly string whose result is %0
---@param ... string its operands, from %1 on
---@return string[]
local function instruction(assembly, ...)
  local inputs, is_one = text.join(text.each('"r"($)', { ... })), not assembly:find(";")
  local statement = text.format('__asm__("$" : "$r"(result) : $);', assembly, is_one and "=" or "=&", inputs)
  return { "uint32_t result;", statement, "return result;" }
end

---@param expression string of x and y, in which `?` stands for the half
---@return string[]
local function by_halves(expression)
  return { text.format("return TW_HALVES($, $);", (expression:gsub("%?", "LOW")), (expression:gsub("%?", "HIGH"))) }
end

local LOAD = { "uint32_t word;", "memcpy(&word, $from, sizeof word);", "return word;" }
local STORE = { "memcpy($to, &$x, sizeof $x);" }

---@param from string
---@return Pattern
local function load_halfwords(from)
  return { "uint32_t word;", "memcpy(&word, " .. from .. ", sizeof word);", "return tw_split_bytes(word);" }
end

local ALIGNED = "__builtin_assume_aligned($from, 4)"

---@param side "low"|"high"
---@param verb string
---@param operation string[] statements that combine the widened x and y into x
---@return VerbGroup
local function on_widened_bytes(side, verb, operation)
  local function widen(operand)
    return text.format(
      '__asm__("@xtb16 %0, %1$" : "=r"($) : "r"($));',
      side == "high" and ", ror #8" or "",
      operand,
      operand
    )
  end
  return {
    types = { ["u8 u16"] = "u", ["u8 s16"] = "u", ["s8 s16"] = "s" },
    [verb .. "_" .. side] = list.flatten({ { widen("$x"), verb ~= "widen" and widen("$y") or nil }, operation }),
  }
end

local PRODUCTS = by_halves("(uint32_t)TW_?_HALF(int16_t, $x) * (uint32_t)TW_?_HALF(int16_t, $y)")

local WIDENING = list.flat_map({ "low", "high" }, function(side)
  return {
    on_widened_bytes(side, "widen", { "return $x;" }),
    on_widened_bytes(side, "wide_difference", instruction("ssub16 %0, %1, %2", "$x", "$y")),
    on_widened_bytes(side, "wide_product", PRODUCTS),
    {
      types = { ["s16 s32"] = "TW_" .. side:upper() .. "_HALF" },
      ["widen_" .. side] = "@(int16_t, $x)",
      ["wide_product_" .. side] = "@(int16_t, $x) * @(int16_t, $y)",
    },
  }
end)

local JOIN_BYTES = "return ($low & 0x00ff00ffU) | ($high & 0x00ff00ffU) << 8;"

---@type VerbGroup[]
local VERBS = {
  {
    types = {
      u8 = { "u", "8", "uint8_t", "0x01010101U" },
      s8 = { "s", "8", "uint8_t", "0x01010101U" },
      u16 = { "u", "16", "uint16_t", "0x00010001U" },
      s16 = { "s", "16", "uint16_t", "0x00010001U" },
    },
    splat = "(@3)$x * @4",
    load = LOAD,
    store = STORE,
    add = instruction("uadd@2 %0, %1, %2", "$x", "$y"),
    subtract = instruction("usub@2 %0, %1, %2", "$x", "$y"),
    max = instruction("@1sub@2 %0, %1, %2; sel %0, %1, %2", "$x", "$limit"),
    min = instruction("@1sub@2 %0, %1, %2; sel %0, %2, %1", "$x", "$limit"),
    bit_and = "$x & $y",
    bit_xor = "$x ^ $y",
    multiply = false,
    total = false,
  },
  { types = { s8 = "8", s16 = "16" }, add_saturated = instruction("qadd@ %0, %1, %2", "$x", "$y") },
  {
    types = { u16 = "uint16_t", s16 = "int16_t" },
    multiply = PRODUCTS,
    shift_right = by_halves("TW_?_HALF(@, $x) >> $count"),
    shift_right_by = by_halves("TW_?_HALF(@, $x) >> $count"),
  },
  {
    types = { u8 = "", s8 = "" },
    look_up = {
      "return $table[$x & 255] | (uint32_t)$table[$x >> 8 & 255] << 8 | (uint32_t)$table[$x >> 16 & 255] << 16 |",
      "       (uint32_t)$table[$x >> 24] << 24;",
    },
  },
  { types = { ["s16 u16"] = "" }, store = STORE },
  { types = { ["u8 u16"] = "", ["u8 s16"] = "", ["s8 s16"] = "" }, load = { "return TW_HALVES($from[0], $from[1]);" } },
  {
    types = { ["s16 u8"] = "usat16", ["s16 s8"] = "ssat16", ["u16 u8"] = "" },
    narrow_fitting = { JOIN_BYTES },
    narrow_wrapped = { JOIN_BYTES },
    narrow_saturated = { '__asm__("@ %0, #8, %0; @ %1, #8, %1" : "+r"($low), "+r"($high));', JOIN_BYTES },
  },
  {
    -- A halfword above 255 saturates to all ones when it gains 0xff00.
    types = { ["u16 u8"] = "" },
    narrow_saturated = {
      '__asm__("uqadd16 %0, %0, %2; uqadd16 %1, %1, %2" : "+&r"($low), "+r"($high) : "r"(0xff00ff00U));',
      JOIN_BYTES,
    },
  },
  {
    types = { ["s32 s16"] = "" },
    narrow_fitting = { "return TW_HALVES($low, $high);" },
    narrow_wrapped = { "return TW_HALVES($low, $high);" },
    narrow_saturated = {
      '__asm__("ssat %0, #16, %0; ssat %1, #16, %1; pkhbt %0, %0, %1, lsl #16" : "+r"($low), "+r"($high));',
      "return (uint32_t)$low;",
    },
  },
  {
    types = { ["s32 s8"] = "ssat", ["s32 u8"] = "usat" },
    saturate = { '__asm__("@ %0, #8, %0" : "+r"($x));', "return $x;" },
  },
  {
    types = { s32 = "" },
    -- SMMLAR takes 2y, which wraps for a large y. Adding x once for each 2^32 that was lost makes up for that.
    doubling_high_nearest = {
      "const int32_t twice = (int32_t)((uint32_t)$y << 1);",
      "const uint32_t lost = (uint32_t)(($y >> 31) - (twice >> 31));",
      '__asm__("smmlar %0, %0, %1, %2" : "+r"($x) : "r"(twice), "r"((uint32_t)$x * lost));',
      "return $x;",
    },
    -- The last bit that is shifted out rounds, through the carry. A count of 0 leaves the carry as CMN cleared it.
    shift_right_nearest = {
      '__asm__("cmn %0, #0; asrs %0, %0, %1; adc %0, %0, #0" : "+r"($x) : "r"($counts) : "cc");',
      "return $x;",
    },
    shift_right_each = "$x >> $counts",
    nudged_high = {
      "uint32_t low;",
      '__asm__("smull %0, %1, %1, %2; adds %0, %0, #0x40000000; adc %1, %1, %3"',
      '        : "=&r"(low), "+&r"($x) : "r"($y), "r"($addend) : "cc");',
      "return $x;",
    },
    nudged_high_away = {
      "uint32_t low = ((uint32_t)$x & 0x80000000U) | 0x40000000U;",
      "$addend += $x >> 31;",
      '__asm__("smlal %0, %1, %2, %3" : "+r"(low), "+r"($addend) : "r"($x), "r"($y));',
      "return $addend;",
    },
  },
  {
    types = { ["s16 s32"] = "" },
    multiply_add_wide = { '__asm__("smlad %0, %1, %2, %0" : "+r"($acc) : "r"($x), "r"($y));', "return $acc;" },
  },
  {
    types = { s8 = "", ["s8 s16"] = "" },
    splat_group = load_halfwords("$from"),
    load_groups = load_halfwords(ALIGNED),
    load_two_groups = {
      "tw_halfwords words;",
      "memcpy(&words, " .. ALIGNED .. ", sizeof words);",
      '__asm__("" : "+r"(words.even), "+r"(words.odd)); /* so that the loads stay together, as one LDRD */',
      "return (tw_two_halfwords){{tw_split_bytes(words.even), tw_split_bytes(words.odd)}};",
    },
    dot_add = {
      '__asm__ volatile("smlad %0, %1, %2, %0" : "+r"($acc) : "r"($a.even), "r"($b.even));',
      '__asm__ volatile("smlad %0, %1, %2, %0" : "+r"($acc) : "r"($a.odd), "r"($b.odd));',
      "return $acc;",
    },
  },
  {
    types = { ["s8 s16"] = "" },
    splat_group = { "tw_halfwords group;", "memcpy(&group, " .. ALIGNED .. ", sizeof group);", "return group;" },
  },
  {
    -- Given a product and a sum, clang reorders a window's taps and spills.
    types = { ["s8 s8"] = "" },
    load_groups = "*$from",
    dot_add = { '__asm__ volatile("mla %0, %1, %2, %0" : "+r"($acc) : "r"($a), "r"($b));', "return $acc;" },
  },
  {
    types = { s16 = "" },
    splat_group = LOAD,
    load_groups = LOAD,
    dot_add = { '__asm__("smlald %Q0, %R0, %1, %2" : "+r"($acc) : "r"($a), "r"($b));', "return $acc;" },
  },
}

---@type IsaTable
return arm.cortex_m("defined(__ARM_FEATURE_SIMD32)", {
  name = "armdsp",
  fallback = "scalar",
  headers = {},
  prologue = PROLOGUE,
  probe = '__asm__("sxtb16 %0, %0" : "+r"(data));',
  width = "#",
  vector_bytes = 4,
  segment_bytes = 4,
  registers = 14,
  vectors = { u8 = "uint32_t", s8 = "uint32_t", u16 = "uint32_t", s16 = "uint32_t" },
  dots = {
    s8 = {
      a = "s8",
      depth = 4,
      scratch = 3,
      vector = "tw_halfwords",
      two_vectors = "tw_two_halfwords",
      for_depthwise = { a = "s8", depth = 1, key = "s8 s8", tile = { rows = 5, vectors = 1 } },
      for_many_rows = {
        a = "s16",
        depth = 4,
        scratch = 3,
        vector = "tw_halfwords",
        two_vectors = "tw_two_halfwords",
        key = "s8 s16",
        widens_by_parts = true,
      },
    },
    s16 = { a = "s16", depth = 2, scratch = 4, vector = "uint32_t" },
  },
  lacks = { "f16", "bf16", "f32", "f64", "x8", "x16", "x32", "x64" },
  tiles = { other = { rows = 2, vectors = 2 } },
  in_flight = 4,
  unroll = 2,
  core = "cortex-m4",
  costs = {
    splat = {},
    max = { alu = 2 },
    min = { alu = 2 },
    ["max s32"] = { alu = 3 },
    ["min s32"] = { alu = 3 },
    ["multiply s16"] = { integer = 2, alu = 1 },
    ["multiply u16"] = { integer = 2, alu = 1 },
    ["shift_right_by s16"] = { alu = 5 },
    ["shift_right_by u16"] = { alu = 3 },
    look_up = { load = 4, alu = 7 },
    wide_difference_low = { alu = 2 },
    wide_difference_high = { alu = 2 },
    narrow_saturated = { alu = 4 },
    narrow_fitting = { alu = 2 },
    narrow_wrapped = { alu = 2 },
    doubling_high_nearest = { integer = 2 },
    shift_right_nearest = { alu = 3 },
    shift_left_saturated = { alu = 14 },
    nudged_high = { integer = 1, alu = 2 },
    nudged_high_away = { integer = 1, alu = 3 },
    multiply_add = scalar.costs.multiply_add,
    ["splat_group s8"] = { load = 1, shuffle = 2 },
    ["splat_group s8 s16"] = { load = 2 },
    ["load_groups s8"] = { load = 1, shuffle = 2 },
    ["load_groups s8 s16"] = { load = 1, shuffle = 2 },
    load_two_groups = { load = 2, shuffle = 4 },
    ["dot_add s8"] = { dot = 2 },
    ["dot_add s8 s16"] = { dot = 2 },
  },
  verbs = list.flatten({ scalar.verbs, VERBS, WIDENING }),
})
