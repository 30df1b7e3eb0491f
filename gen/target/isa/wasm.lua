-- WebAssembly's 128-bit SIMD. It has no fused multiply-add, and no shift with a count for each lane. An engine refuses
-- a whole module that has an instruction which it lacks, so there is nothing to detect while running.

local PROLOGUE = [[
/* 2^counts in each lane. Each of a lane's bytes looks its own part up, and finds 0 outside the table. */
TW_VERB __attribute__((target("simd128"))) v128_t tw_two_to_the(v128_t counts)
{
    const v128_t each = wasm_i8x16_shuffle(counts, counts, 0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12);
    const v128_t bits = wasm_u64x2_const(0x8040201008040201, 0);
    return wasm_i8x16_swizzle(bits, wasm_i8x16_sub(each, wasm_u32x4_const_splat(0x18100800)));
}

/* A value fits if its top half is the sign of its bottom half. */
TW_VERB __attribute__((target("simd128"))) v128_t tw_saturate_s64(v128_t low, v128_t high)
{
    const v128_t bottom = wasm_i32x4_shuffle(low, high, 0, 2, 4, 6), top = wasm_i32x4_shuffle(low, high, 1, 3, 5, 7);
    const v128_t limit = wasm_v128_xor(wasm_i32x4_shr(top, 31), wasm_i32x4_splat(INT32_MAX));
    return wasm_v128_bitselect(bottom, limit, wasm_i32x4_eq(top, wasm_i32x4_shr(bottom, 31)));
}
]]

---The 32 bits from bit 31 of each product of x and a factor, once `sum` has been applied to it.
---@param factor string
---@param sum string of `@`
---@return string[]
local function from_bit_31(factor, sum)
  local function half(side)
    local product = "wasm_i64x2_extmul_" .. side .. "_i32x4($x, factor)"
    return "const v128_t " .. side .. " = wasm_u64x2_shr(" .. sum:gsub("@", product) .. ", 31);"
  end
  return {
    "const v128_t factor = " .. factor .. ";",
    half("low"),
    half("high"),
    "return wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);",
  }
end

local HALF, TO_BIT_31 =
  "wasm_i64x2_const_splat(1 << 30)", "tw_two_to_the(wasm_i32x4_sub(wasm_i32x4_splat(31), $counts))"

---The high half of each product, once it has gained a value of 64 bits.
---@param bottom string the low half of that
---@param top string
---@return string[]
local function high_of_sum(bottom, top)
  return {
    "const v128_t bottom = " .. bottom .. ", top = " .. top .. ";",
    "const v128_t low = wasm_i64x2_extmul_low_i32x4($x, $y), high = wasm_i64x2_extmul_high_i32x4($x, $y);",
    "const v128_t first = wasm_i64x2_add(low, wasm_i32x4_shuffle(bottom, top, 0, 4, 1, 5));",
    "return wasm_i32x4_shuffle(first, wasm_i64x2_add(high, wasm_i32x4_shuffle(bottom, top, 2, 6, 3, 7)), 1, 3, 5, 7);",
  }
end

---@type IsaTable
return {
  name = "wasm",
  fallback = "scalar",
  machine = "wasm32",
  guard = "defined(__wasm__)",
  enabled = "1",
  headers = { "<wasm_simd128.h>" },
  prologue = PROLOGUE,
  attributes = '#define @ __attribute__((target("simd128")))',
  probe = "wasm_v128_store(data, wasm_i32x4_dot_i16x8(wasm_v128_load(data), wasm_i16x8_load8x8(data)));",
  vector_bytes = 16,
  segment_bytes = 16,
  registers = 14, -- what V8 leaves of an x86's
  vectors = { other = "v128_t" },
  gather_part = {
    "const tw_short_load rest = tw_load_short((const char *)$from, bytes);",
    "const v128_t part = wasm_u64x2_make(rest.low, rest.high);",
  },
  dots = {
    s8 = {
      a = "s16",
      depth = 2,
      scratch = 1,
      for_depthwise = { a = "u8", depth = 2, scratch = 2, loads_taps_apart = true },
    },
    s16 = { a = "s32", depth = 1, scratch = 1 },
  },
  tiles = { other = { rows = 4, vectors = 2 } },
  unroll = 2,
  strip_bytes = 2048,
  b_bytes = 192 * 1024,
  core = "v8",
  costs = {
    zero = {},
    restore_order = {},
    divide = { multiply = 6 },
    total = { shuffle = 2, alu = 2 },
    multiply_add = { multiply = 1, alu = 1 },
    multiply_add_wide = { integer = 1, alu = 1 },
    dot_add = { integer = 1, alu = 1 },
    load_groups = { load = 1, shuffle = 1 },
    look_up = { load = 16, shuffle = 16, alu = 48 },
    ["convert f32 s32"] = { convert = 2, alu = 6 },
    shift_left_saturated = { integer = 3, shuffle = 8, alu = 8 },
    shift_right_nearest = { integer = 2, shuffle = 5, alu = 4 },
    shift_right_each = { integer = 2, shuffle = 5, alu = 2 },
    doubling_high = { integer = 2, shuffle = 5, alu = 2 },
    doubling_high_nearest = { integer = 2, shuffle = 5, alu = 4 },
    nudged_high = { integer = 2, shuffle = 5, alu = 2 },
    nudged_high_away = { integer = 2, shuffle = 7, alu = 5 },
  },

  verbs = {
    {
      types = {
        u8 = { "i8x16", "u8x16", "uint8_t" },
        s8 = { "i8x16", "i8x16", "int8_t" },
        u16 = { "i16x8", "u16x8", "uint16_t" },
        s16 = { "i16x8", "i16x8", "int16_t" },
        s32 = { "i32x4", "i32x4", "int32_t" },
        s64 = { "i64x2", "i64x2", "int64_t" },
        f32 = { "f32x4", "f32x4", "float" },
        f64 = { "f64x2", "f64x2", "double" },
      },
      zero = "wasm_i64x2_const_splat(0)",
      splat = "wasm_@2_splat((@3)$x)",
      load = "wasm_v128_load($from)",
      store = "wasm_v128_store($to, $x)",
      add = "wasm_@1_add($x, $y)",
      subtract = "wasm_@1_sub($x, $y)",
      multiply = "wasm_@1_mul($x, $y)",
      max = "wasm_@2_max($x, $limit)",
      min = "wasm_@2_min($x, $limit)",
      add_saturated = "wasm_@2_add_sat($x, $y)",
      bit_and = "wasm_v128_and($x, $y)",
      bit_xor = "wasm_v128_xor($x, $y)",
      shift_left = "wasm_@1_shl($x, $count)",
      shift_right = "wasm_@2_shr($x, $count)",
      shift_right_by = "wasm_@2_shr($x, (uint32_t)$count)",
    },
    {
      types = { f32 = "f32x4", f64 = "f64x2" },
      divide = "wasm_@_div($x, $y)",
      multiply_rounded = "wasm_@_mul($x, $y)",
      multiply_add = "wasm_@_add(wasm_@_mul($x, $y), $acc)",
      -- These two give their first operand when either is NaN.
      max = "wasm_@_pmax($x, $limit)",
      min = "wasm_@_pmin($x, $limit)",
    },
    { types = { f64 = "" }, total = { "return wasm_f64x2_extract_lane($x, 0) + wasm_f64x2_extract_lane($x, 1);" } },
    {
      types = { f32 = "f32x4", s32 = "i32x4" },
      total = {
        "$x = wasm_@_add($x, wasm_i32x4_shuffle($x, $x, 2, 3, 2, 3));",
        "return wasm_@_extract_lane(wasm_@_add($x, wasm_i32x4_shuffle($x, $x, 1, 1, 1, 1)), 0);",
      },
    },
    {
      types = { f32 = "" },
      zero_nan = {
        "const v128_t size = wasm_v128_and($x, wasm_i32x4_splat(INT32_MAX));",
        "return wasm_v128_andnot($x, wasm_i32x4_gt(size, wasm_i32x4_splat(0x7f800000)));",
      },
    },
    {
      types = { ["s32 f32"] = "" },
      convert = "wasm_f32x4_convert_i32x4($x)",
      power_of_two = "wasm_i32x4_shl(wasm_i32x4_add($x, wasm_i32x4_splat(127)), 23)",
    },
    { types = { ["f32 s32"] = "", ["s32 f32"] = "" }, reinterpret = "$x" },
    { types = { ["f32 s32"] = "" }, convert = "wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest($x))" },
    {
      types = {
        ["u8 u16"] = { "u16x8", "u8x16", "8x8", "i16x8" },
        ["u8 s16"] = { "u16x8", "u8x16", "8x8", "i16x8" },
        ["s8 s16"] = { "i16x8", "i8x16", "8x8", "i16x8" },
        ["s16 s32"] = { "i32x4", "i16x8", "16x4", "i32x4" },
        ["s32 s64"] = { "i64x2", "i32x4", "32x2", "i64x2" },
      },
      load = "wasm_@1_load@3($from)",
      widen_low = "wasm_@1_extend_low_@2($x)",
      widen_high = "wasm_@1_extend_high_@2($x)",
      wide_difference_low = "wasm_@4_sub(wasm_@1_extend_low_@2($x), wasm_@1_extend_low_@2($y))",
      wide_difference_high = "wasm_@4_sub(wasm_@1_extend_high_@2($x), wasm_@1_extend_high_@2($y))",
      wide_product_low = "wasm_@1_extmul_low_@2($x, $y)",
      wide_product_high = "wasm_@1_extmul_high_@2($x, $y)",
    },
    {
      types = { ["u8 s32"] = { "u32x4", "u16x8", "u8x16" }, ["s8 s32"] = { "i32x4", "i16x8", "i8x16" } },
      load = "wasm_@1_extend_low_@2(wasm_@2_extend_low_@3(wasm_v128_load32_zero($from)))",
      store = "wasm_v128_store32_lane($to, wasm_i8x16_swizzle($x, wasm_u32x4_const_splat(0x0c080400)), 0)",
    },
    { types = { ["s16 u16"] = "" }, store = "wasm_v128_store($to, $x)" },
    {
      types = { ["s16 s32"] = "" },
      store = { "wasm_v128_store64_lane($to, wasm_i16x8_narrow_i32x4($x, $x), 0);" },
      dot_pairs = "wasm_i32x4_dot_i16x8($x, $y)",
      multiply_add_wide = "wasm_i32x4_add($acc, wasm_i32x4_dot_i16x8($x, $y))",
    },
    { types = { u16 = "" }, any_below = "wasm_v128_any_true(wasm_u16x8_sub_sat($y, $x))" },
    {
      types = {
        ["s16 u8"] = "u8x16_narrow_i16x8",
        ["s16 s8"] = "i8x16_narrow_i16x8",
        ["s32 s16"] = "i16x8_narrow_i32x4",
      },
      narrow_saturated = "wasm_@($low, $high)",
    },
    {
      types = { ["u16 u8"] = "", ["s16 s8"] = "" },
      narrow_wrapped = "wasm_i8x16_shuffle($low, $high, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)",
    },
    { types = { ["s32 s16"] = "" }, narrow_wrapped = "wasm_i16x8_shuffle($low, $high, 0, 2, 4, 6, 8, 10, 12, 14)" },
    {
      -- Narrowing takes its inputs as signed.
      types = { ["u16 u8"] = "" },
      narrow_fitting = "wasm_u8x16_narrow_i16x8($low, $high)",
      narrow_saturated = {
        "const v128_t most = wasm_i16x8_splat(0xff);",
        "return wasm_u8x16_narrow_i16x8(wasm_u16x8_min($low, most), wasm_u16x8_min($high, most));",
      },
    },
    {
      types = { ["s64 s32"] = "" },
      narrow_wrapped = "wasm_i32x4_shuffle($low, $high, 0, 2, 4, 6)",
      narrow_saturated = "tw_saturate_s64($low, $high)",
    },
    {
      -- A shift multiplies. For 0 to the right and 31 to the left the factor is 2^31, which only its negative fits.
      types = { s32 = "" },
      doubling_high = from_bit_31("$y", "@"),
      doubling_high_nearest = from_bit_31("$y", "wasm_i64x2_add(@, " .. HALF .. ")"),
      shift_right_each = from_bit_31(TO_BIT_31, "@"),
      shift_right_nearest = from_bit_31("wasm_i32x4_neg(" .. TO_BIT_31 .. ")", "wasm_i64x2_sub(" .. HALF .. ", @)"),
      shift_left_saturated = {
        "const v128_t factor = wasm_i32x4_neg(tw_two_to_the($counts));",
        "const v128_t low = wasm_i64x2_extmul_low_i32x4($x, factor), high = wasm_i64x2_extmul_high_i32x4($x, factor);",
        "return tw_saturate_s64(wasm_i64x2_neg(low), wasm_i64x2_neg(high));",
      },
      nudged_high = high_of_sum("wasm_i32x4_splat(1 << 30)", "$addend"),
      nudged_high_away = high_of_sum(
        "wasm_v128_or(wasm_v128_and($x, wasm_i32x4_splat(INT32_MIN)), wasm_i32x4_splat(1 << 30))",
        "wasm_i32x4_add($addend, wasm_i32x4_shr($x, 31))"
      ),
    },
    {
      types = { u8 = "", s8 = "" },
      multiply = false,
      look_up = {
        "v128_t found = wasm_i64x2_const_splat(0);",
        "for (int at = 0; at < 256; at += 16, $x = wasm_i8x16_sub($x, wasm_i8x16_splat(16)))",
        "    found = wasm_v128_or(found, wasm_i8x16_swizzle(wasm_v128_load($table + at), $x));",
        "return found;",
      },
    },
    {
      types = { u8 = "" },
      restore_order = "$x",
      load_two_taps = {
        "const v128_t both = wasm_v128_load32_lane($other, wasm_v128_load32_zero($from), 1);",
        "return wasm_i8x16_swizzle(both, wasm_u32x4_const(0xff04ff00, 0xff05ff01, 0xff06ff02, 0xff07ff03));",
      },
    },
    {
      types = { ["1"] = { "32", "" }, ["2"] = { "64", " / 2" } },
      store_quarters = "wasm_v128_store@1_lane($to, $x, $first@2)",
    },
    { types = { ["4"] = "" }, store_quarters = "wasm_v128_store($to, $x)" },
    {
      types = { s8 = "" },
      splat_group = "wasm_v128_load32_splat($from)",
      load_groups = "wasm_i16x8_load8x8($from)",
      dot_add = "wasm_i32x4_add($acc, wasm_i32x4_dot_i16x8($a, $b))",
    },
    {
      -- The dot instruction would wrap on two products of -32768.
      types = { s16 = "" },
      splat_group = "wasm_v128_load32_splat($from)",
      load_groups = "wasm_i32x4_extend_low_i16x8(wasm_v128_load32_zero($from))",
      dot_add = "wasm_i64x2_add($acc, wasm_i64x2_extmul_low_i32x4($a, $b))",
    },
    {
      types = {
        x8 = {
          "i8x16",
          "0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23",
          "8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31",
        },
        x16 = { "i16x8", "0, 8, 1, 9, 2, 10, 3, 11", "4, 12, 5, 13, 6, 14, 7, 15" },
        x32 = { "i32x4", "0, 4, 1, 5", "2, 6, 3, 7" },
        x64 = { "i64x2", "0, 2", "1, 3" },
      },
      load = "wasm_v128_load($from)",
      store = "wasm_v128_store($to, $x)",
      zip_low = "wasm_@1_shuffle($x, $y, @2)",
      zip_high = "wasm_@1_shuffle($x, $y, @3)",
      splat_segment = "wasm_v128_load($from)",
      shuffle_bytes = "wasm_i8x16_swizzle($x, $indices)",
      select_bytes = "wasm_v128_bitselect($x, $y, $mask)",
    },
  },
}
