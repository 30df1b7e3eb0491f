-- Portable C11: a vector is one element.

---A group of another ISA's packed weights is read through a pointer, and multiplied out term by term.
local for_depth, group_sums, group_costs = {}, {}, {}
for _, depth in ipairs({ 2, 4, 8 }) do
  local key, terms = "s8 " .. depth, {}
  for at = 0, depth - 1 do
    terms[#terms + 1] = ("$a[%d] * $b[%d]"):format(at, at)
  end
  for_depth[depth] = { a = "s8", depth = depth, key = key, vector = "tw_group" }
  group_sums[key] = "(int32_t)((uint32_t)$acc + (uint32_t)(" .. table.concat(terms, " + ") .. "))"
  group_costs[depth] = { load = depth / 2, integer = depth, alu = depth, stall = depth }
end

---@type IsaTable
return {
  name = "scalar",
  headers = { '"base/half.h"' },
  prologue = "typedef const int8_t *tw_group;",
  before_loop = "TW_ROLLED ",
  registers = 16,
  dots = {
    s8 = { a = "s8", depth = 1, for_depth = for_depth },
    s16 = { a = "s16", depth = 1 },
    s32 = { a = "s32", depth = 1, vector = "int64_t" },
  },
  tiles = { s32 = { rows = 1, vectors = 2 }, other = { rows = 2, vectors = 4 } },
  unroll = 1,
  strip_bytes = 1024,
  b_bytes = 128 * 1024,
  core = "haswell",
  costs = {
    multiply_add = { multiply = 1, alu = 1, stall = 1 },
    dot_add = { integer = 1, alu = 1, stall = 1 },
    ["dot_add s8 2"] = group_costs[2],
    ["dot_add s8 4"] = group_costs[4],
    ["dot_add s8 8"] = group_costs[8],
    ["dot_add s32"] = { integer = 1, alu = 5, stall = 1 },
    ["load f16 f32"] = { load = 1, alu = 9, stall = 2 },
    ["store f16 f32"] = { store = 1, alu = 20, stall = 4 },
    ["load bf16 f32"] = { load = 1, alu = 2, stall = 1 },
    ["store bf16 f32"] = { store = 1, alu = 8, stall = 2 },
    round_to_half = { alu = 29, stall = 6 },
  },

  verbs = {
    {
      types = { f32 = "float", f64 = "double" },
      zero = "0",
      splat = "$x",
      load = "*$from",
      store = "*$to = $x",
      add = "$x + $y",
      subtract = "$x - $y",
      multiply = "$x * $y",
      multiply_rounded = { "@ product = $x * $y;", "TW_KEEP_ROUNDED(product);", "return product;" },
      -- Never fused: a compiler that fused one tile and not another would make identical rows differ.
      multiply_add = { "@ product = $x * $y;", "TW_KEEP_ROUNDED(product);", "return product + $acc;" },
      max = "$x < $limit ? $limit : $x",
      min = "$x > $limit ? $limit : $x",
      total = "$x",
    },
    {
      types = { ["f16 f32"] = "f16", ["bf16 f32"] = "bf16" },
      load = "tw_f32_from_@(*$from)",
      store = "*$to = tw_@_from_f32($x)",
    },
    {
      types = { ["s32 f32"] = "float", ["f32 s32"] = "int32_t" },
      reinterpret = { "@ same;", "memcpy(&same, &$x, sizeof same);", "return same;" },
    },
    {
      types = { f32 = "" },
      add = "tw_rounded($x + $y)",
      subtract = "tw_rounded($x - $y)",
      multiply = "tw_rounded($x * $y)",
      divide = "tw_divide($x, $y)",
      round_to_half = "tw_f32_from_f16(tw_f16_from_f32($x))",
      zero_nan = { "return $x == $x ? $x : 0;" },
    },
    {
      types = { ["s32 f32"] = "" },
      convert = "tw_rounded((float)$x)",
      power_of_two = {
        "const uint32_t bits = (uint32_t)($x + 127) << 23;",
        "float power;",
        "memcpy(&power, &bits, sizeof power);",
        "return power;",
      },
    },
    { types = { u8 = "uint8_t", s8 = "int8_t" }, look_up = "(@)$table[(uint8_t)$x]" },
    {
      -- Floats from 2^23 to 2^24 are 1 apart, so the sum rounds as wanted and its low bits are the integer.
      types = { ["f32 s32"] = "" },
      convert = {
        "const float sum = ($x < -0x1p22F ? -0x1p22F : $x > 0x1p22F ? 0x1p22F : $x) + 0x1.8p23F;",
        "int32_t bits;",
        "memcpy(&bits, &sum, sizeof bits);",
        "return bits - 0x4b400000;",
      },
    },
    {
      types = {
        u8 = { "uint8_t", "uint32_t" },
        s8 = { "int8_t", "uint32_t" },
        u16 = { "uint16_t", "uint32_t" },
        s16 = { "int16_t", "uint32_t" },
        s32 = { "int32_t", "uint32_t" },
        s64 = { "int64_t", "uint64_t" },
      },
      zero = "0",
      splat = "(@1)$x",
      load = "*$from",
      store = "*$to = $x",
      add = "(@1)((@2)$x + (@2)$y)",
      subtract = "(@1)((@2)$x - (@2)$y)",
      multiply = "(@1)((@2)$x * (@2)$y)",
      max = "$x < $limit ? $limit : $x",
      min = "$x > $limit ? $limit : $x",
      total = "$x",
      bit_and = "(@1)($x & $y)",
      bit_xor = "(@1)($x ^ $y)",
      shift_right = "(@1)($x >> $count)",
      shift_right_by = "(@1)($x >> $count)",
    },
    {
      types = { s8 = { "int8_t", "INT8" }, s16 = { "int16_t", "INT16" } },
      add_saturated = "(@1)tw_clamp($x + $y, @2_MIN, @2_MAX)",
    },
    {
      types = {
        ["u8 u16"] = "uint16_t",
        ["u8 s16"] = "int16_t",
        ["s8 s16"] = "int16_t",
        ["s16 s32"] = "int32_t",
        ["s32 s64"] = "int64_t",
      },
      load = "*$from",
      widen_low = "$x",
      wide_difference_low = "(@)((@)$x - $y)",
      wide_product_low = "(@)((@)$x * $y)",
    },
    { types = { ["s16 u16"] = "" }, store = "*$to = (int16_t)$x" },
    {
      types = {
        ["u16 u8"] = { "uint8_t", "0, UINT8_MAX" },
        ["s16 u8"] = { "uint8_t", "0, UINT8_MAX" },
        ["s16 s8"] = { "int8_t", "INT8_MIN, INT8_MAX" },
        ["s32 s16"] = { "int16_t", "INT16_MIN, INT16_MAX" },
        ["s64 s32"] = { "int32_t", "INT32_MIN, INT32_MAX" },
      },
      narrow_saturated = "(@1)tw_clamp($low, @2)",
      narrow_fitting = "(@1)$low",
      narrow_wrapped = "(@1)$low",
    },
    {
      types = { s32 = "" },
      shift_left = "(int32_t)((uint32_t)$x << $count)",
      shift_left_saturated = "(int32_t)tw_clamp($x * (INT64_C(1) << $counts), INT32_MIN, INT32_MAX)",
      shift_right_nearest = "(int32_t)(($x + ((INT64_C(1) << $counts) >> 1)) >> $counts)",
      doubling_high = "(int32_t)((int64_t)$x * $y >> 31)",
      doubling_high_nearest = "(int32_t)(((int64_t)$x * $y + (1 << 30)) >> 31)",
    },
    { types = { ["u8 s32"] = "uint8_t", ["s8 s32"] = "int8_t", ["s16 s32"] = "int16_t" }, store = "*$to = (@)$x" },
    { types = { ["u8 s32"] = "", ["s8 s32"] = "" }, load = "*$from" },
    { types = { ["s16 s32"] = "" }, multiply_add_wide = "(int32_t)((uint32_t)$acc + (uint32_t)($x * $y))" },
    { types = { s128 = "" }, zero = "(tw_int128){0, 0}", load = "*$from", store = "*$to = $x" },
    {
      types = {
        s8 = "(int32_t)((uint32_t)$acc + (uint32_t)($a * $b))",
        s16 = "(int64_t)((uint64_t)$acc + (uint64_t)($a * $b))",
        s32 = "tw_int128_add($acc, $a * $b)",
      },
      splat_group = "*$from",
      load_groups = "*$from",
      dot_add = "@",
    },
    { types = group_sums, splat_group = "$from", load_groups = "$from", dot_add = "@" },
    {
      types = { x8 = "uint8_t", x16 = "uint16_t", x32 = "uint32_t", x64 = "uint64_t" },
      load = { "@ x;", "memcpy(&x, $from, sizeof x);", "return x;" },
      store = { "memcpy($to, &$x, sizeof $x);" },
    },
  },
}
