-- Helium, the M-profile Vector Extension of the Cortex-M55 and M85. It has eight vector registers, and its dot
-- instructions end in a general register. A vector widens into its even and its odd lanes.
local arm = require("gen.target.isa.arm")

---No instruction zips in registers, but VST2 does so on its way to memory. Given its intrinsic, gcc 12 copies the
---operands through the stack, to a new place each time.
---@param half integer 0 for the low one
---@return Pattern
local function zip(half)
  return {
    'register uint@1x@2_t x0 __asm__("q0") = $x, x1 __asm__("q1") = $y;',
    "uint@1x@2_t zipped[2];",
    '__asm__("vst20.@1 {q0, q1}, [%1]; vst21.@1 {q0, q1}, [%1]" : "=m"(zipped) : "r"(zipped), "w"(x0), "w"(x1));',
    "return zipped[" .. half .. "];",
  }
end

---@type IsaTable
return arm.cortex_m("defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE == 3", {
  name = "mve",
  -- gcc 12 moves scalar loads out of a loop whose vector stores write that memory, unless it leaves out this pass.
  attributes = arm.attributes(nil, nil, { "no-gcse" }),
  fallback = "armdsp",
  headers = { "<arm_mve.h>" },
  probe = "int32_t *x = data; *x = vmladavaq_s8(*x, vdupq_n_s8(1), vld1q_s8(data));",
  vector_bytes = 16,
  segment_bytes = 16,
  registers = 8,
  vectors = require("gen.target.isa.neon").vectors,
  dots = {
    s8 = {
      a = "s8",
      depth = 16,
      vector = "int8x16_t",
      scalars = 6, -- only the even registers can accumulate, and the loop needs LR
      for_depthwise = { a = "s8", depth = 1, is_plain = true, walks = true, tile = { rows = 5, vectors = 1 } },
    },
    s16 = { a = "s16", depth = 8, vector = "int16x8_t", scalars = 4 },
  },
  lacks = { "f16", "f64", "x64" },
  flushes = true,
  tiles = { s8 = { rows = 3, vectors = 1 }, s16 = { rows = 2, vectors = 1 }, other = { rows = 2, vectors = 2 } },
  in_flight = 4,
  reach = 127,
  unroll = 1,
  core = "cortex-m55",
  costs = {
    divide = { load = 4, store = 3, multiply = 32 },
    multiply_subnormal = { load = 4, store = 3, multiply = 2 },
    ["total f32"] = { alu = 2 },
    ["max f32"] = { alu = 2 },
    ["min f32"] = { alu = 2 },
    look_up = { load = 8 },
    hold = {},
    zip_low = { store = 2, load = 1 },
    zip_high = { store = 2, load = 1 },
    multiply_add_wide = { integer = 2, alu = 2 },
    wide_difference_low = { alu = 2 },
    wide_difference_high = { alu = 2 },
    narrow_fitting = { shuffle = 1 },
    narrow_wrapped = { shuffle = 1 },
    narrow_saturated = { shuffle = 2 },
    saturate = { shuffle = 2 },
  },

  verbs = {
    {
      types = {
        u8 = { "u8", "uint8_t", "8", "b" },
        s8 = { "s8", "int8_t", "8", "b" },
        u16 = { "u16", "uint16_t", "16", "h" },
        s16 = { "s16", "int16_t", "16", "h" },
        s32 = { "s32", "int32_t", "32", "w" },
        f32 = { "f32", "float", "32", "w" },
      },
      zero = "vdupq_n_@1(0)",
      splat = "vdupq_n_@1((@2)$x)",
      load = "vld1q_@1($from)",
      store = "vst1q_@1($to, $x)",
      load_part = "vldr@4q_z_@1($from, vctp@3q((uint32_t)$count))",
      store_part = "vstr@4q_p_@1($to, $x, vctp@3q((uint32_t)$count))",
      add = "vaddq_@1($x, $y)",
      subtract = "vsubq_@1($x, $y)",
      multiply = "vmulq_@1($x, $y)",
    },
    {
      types = { u8 = "u8", s8 = "s8", u16 = "u16", s16 = "s16", s32 = "s32" },
      add_saturated = "vqaddq_@($x, $y)",
      max = "vmaxq_@($x, $limit)",
      min = "vminq_@($x, $limit)",
      bit_and = "vandq_@($x, $y)",
      bit_xor = "veorq_@($x, $y)",
      shift_right = "vshrq_n_@($x, $count)",
      shift_right_by = "vshlq_r_@($x, -$count)",
    },
    {
      -- Lanes of 64 bits have almost no instructions, so the compiler takes them apart.
      types = { s64 = "" },
      zero = "(int64x2_t){0, 0}",
      splat = { "return (int64x2_t){$x, $x};" },
      load = { "int64x2_t x;", "memcpy(&x, $from, sizeof x);", "return x;" },
      store = { "memcpy($to, &$x, sizeof $x);" },
      add = "(int64x2_t)((uint64x2_t)$x + (uint64x2_t)$y)",
      subtract = "(int64x2_t)((uint64x2_t)$x - (uint64x2_t)$y)",
      bit_and = "$x & $y",
      bit_xor = "$x ^ $y",
      shift_right = { "return (int64x2_t){$x[0] >> $count, $x[1] >> $count};" },
      shift_right_by = { "return (int64x2_t){$x[0] >> $count, $x[1] >> $count};" },
    },
    {
      types = { f32 = "" },
      multiply_rounded = { "$x = vmulq_f32($x, $y);", '__asm__("" : "+w"($x));', "return $x;" },
      multiply_subnormal = arm.lane_by_lane("left[at] * right[at]"),
      divide = arm.lane_by_lane("tw_divide(left[at], right[at])"),
      multiply_add = "vfmaq_f32($acc, $x, $y)",
      -- VMAXNM would drop a NaN, and the condition LT holds for one. clang 19 turns GT into LT if it sees a splat.
      max = { '__asm__("" : "+w"($limit));', "return vpselq_f32($limit, $x, vcmpgtq_f32($limit, $x));" },
      min = { "return vpselq_f32($limit, $x, vcmpgtq_f32($x, $limit));" },
      total = { "return ($x[0] + $x[1]) + ($x[2] + $x[3]);" },
    },
    { types = { ["s32 f32"] = "vcvtq_f32_s32", ["f32 s32"] = "vcvtnq_s32_f32" }, convert = "@($x)" },
    { types = { ["s32 f32"] = "f32_s32", ["f32 s32"] = "s32_f32" }, reinterpret = "vreinterpretq_@($x)" },
    {
      types = { s32 = "" },
      total = "vaddvq_s32($x)",
      hold = '__asm__ volatile("" : "+w"($x))',
      shift_left = "vshlq_n_s32($x, $count)",
      shift_left_saturated = "vqshlq_s32($x, $counts)",
      shift_right_nearest = "vrshlq_s32($x, vnegq_s32($counts))",
      doubling_high = "vqdmulhq_s32($x, $y)",
      doubling_high_nearest = "vqrdmulhq_s32($x, $y)",
    },
    { types = { u8 = "" }, look_up = "vldrbq_gather_offset_u8($table, $x)" },
    { types = { s8 = "" }, look_up = "vldrbq_gather_offset_s8((const int8_t *)$table, vreinterpretq_u8_s8($x))" },
    {
      -- Loads widen, and stores narrow. Each entry has the lanes' own type, the memory's size and the lanes' size.
      types = {
        ["u8 u16"] = { "u16", "b", "16", "uint16x8_t", "uint8_t" },
        ["u8 s16"] = { "u16", "b", "16", "int16x8_t", "uint8_t" },
        ["s8 s16"] = { "s16", "b", "16", "int16x8_t", "int8_t" },
        ["u8 s32"] = { "u32", "b", "32", "int32x4_t", "uint8_t" },
        ["s8 s32"] = { "s32", "b", "32", "int32x4_t", "int8_t" },
        ["s16 s32"] = { "s32", "h", "32", "int32x4_t", "int16_t" },
      },
      load = "(@4)vldr@2q_@1($from)",
      load_part = "(@4)vldr@2q_z_@1($from, vctp@3q((uint32_t)$count))",
    },
    {
      types = { ["u8 s32"] = { "b", "int8_t" }, ["s8 s32"] = { "b", "int8_t" }, ["s16 s32"] = { "h", "int16_t" } },
      store = "vstr@1q_s32((@2 *)$to, $x)",
      store_part = "vstr@1q_p_s32((@2 *)$to, $x, vctp32q((uint32_t)$count))",
    },
    { types = { ["s16 u16"] = "" }, store = "vst1q_s16($to, vreinterpretq_s16_u16($x))" },
    {
      types = { ["u8 u16"] = "u8", ["s8 s16"] = "s8", ["s16 s32"] = "s16", ["s32 s64"] = "s32" },
      widen_low = "vmovlbq_@($x)",
      widen_high = "vmovltq_@($x)",
      wide_product_low = "vmullbq_int_@($x, $y)",
      wide_product_high = "vmulltq_int_@($x, $y)",
    },
    {
      types = { ["u8 s16"] = "u8", ["s8 s16"] = "s8" },
      wide_difference_low = "vsubq_s16((int16x8_t)vmovlbq_@($x), (int16x8_t)vmovlbq_@($y))",
      wide_difference_high = "vsubq_s16((int16x8_t)vmovltq_@($x), (int16x8_t)vmovltq_@($y))",
    },
    {
      types = {
        ["u16 u8"] = { "u16", "uint8x16_t" },
        ["s16 s8"] = { "s16", "int8x16_t" },
        ["s32 s16"] = { "s32", "int16x8_t" },
      },
      narrow_saturated = { "return vqmovntq_@1(vqmovnbq_@1((@2)$low, $low), $high);" },
      narrow_fitting = "vmovntq_@1((@2)$low, $high)",
      narrow_wrapped = "vmovntq_@1((@2)$low, $high)",
    },
    {
      types = { ["s16 u8"] = "" },
      narrow_saturated = { "return vqmovuntq_s16(vqmovunbq_s16((uint8x16_t)$low, $low), $high);" },
    },
    {
      types = { ["s64 s32"] = "" },
      narrow_wrapped = {
        "return (int32x4_t){(int32_t)$low[0], (int32_t)$high[0], (int32_t)$low[1], (int32_t)$high[1]};",
      },
      narrow_saturated = {
        "int32x4_t x = {0};",
        "for (int lane = 0; lane < 4; lane++)",
        "    x[lane] = (int32_t)tw_clamp((lane % 2 ? $high : $low)[lane / 2], INT32_MIN, INT32_MAX);",
        "return x;",
      },
    },
    {
      -- Given the intrinsics, gcc 12 copies the vector before each.
      types = { ["s32 s8"] = "vqmovnb", ["s32 u8"] = "vqmovunb" },
      saturate = { '__asm__("vqmovnb.s32 %q0, %q0; @.s16 %q0, %q0" : "+w"($x));', "return $x;" },
    },
    {
      types = { ["s16 s32"] = "" },
      multiply_add_wide = { "return vaddq_s32($acc, vaddq_s32(vmullbq_int_s16($x, $y), vmulltq_int_s16($x, $y)));" },
    },
    {
      types = { s8 = "s8", s16 = "s16" },
      splat_group = "vld1q_@($from)",
      load_groups = "vld1q_@($from)",
      dot_add = "vmlaldavaq_s16($acc, $a, $b)",
    },
    {
      -- Given the intrinsic, the compilers put loads next to each other, where they cannot overlap.
      types = { s8 = "" },
      dot_add = { '__asm__ volatile("vmladava.s8 %0, %q1, %q2" : "+Te"($acc) : "w"($a), "w"($b));', "return $acc;" },
    },
    {
      types = { x8 = { "8", "16" }, x16 = { "16", "8" }, x32 = { "32", "4" } },
      load = "(uint@1x@2_t)vld1q_u8((const uint8_t *)$from)",
      store = "vst1q_u8((uint8_t *)$to, (uint8x16_t)$x)",
      zip_low = zip(0),
      zip_high = zip(1),
    },
  },
})
