-- The NEON of 32-bit Arm: AArch64's with half the registers, and without its upper-half instructions, its division, its
-- conversion to nearest and its subnormal floats. The scalar FPU follows IEEE 754, and does whatever needs those.
local arm = require("gen.target.isa.arm")
local list = require("gen.base.list")
local neon = require("gen.target.isa.neon")

---@type VerbGroup[]
local DIFFERENCES = {
  { types = { ["f32 s32"] = "" }, convert_away = false },
  {
    types = { f32 = "" },
    -- VMLA rounds its product. The fused instruction came with the Cortex-A5, and is no faster.
    multiply_add = "vmlaq_f32($acc, $x, $y)",
    multiply_add_lane = "vmlaq_lane_f32($acc, $x, $lane < 2 ? vget_low_f32($y) : vget_high_f32($y), $lane % 2)",
    multiply_subnormal = arm.lane_by_lane("left[at] * right[at]"),
    divide = arm.lane_by_lane("tw_divide(left[at], right[at])"),
    total = {
      "const float32x2_t pairs = vadd_f32(vget_low_f32($x), vget_high_f32($x));",
      "return vget_lane_f32(vpadd_f32(pairs, pairs), 0);",
    },
  },
  {
    -- As in the scalar table.
    types = { ["f32 s32"] = "" },
    convert = {
      "const float32x4_t within = vminq_f32(vmaxq_f32($x, vdupq_n_f32(-0x1p22F)), vdupq_n_f32(0x1p22F));",
      "const int32x4_t bits = vreinterpretq_s32_f32(vaddq_f32(within, vdupq_n_f32(0x1.8p23F)));",
      "return vsubq_s32(bits, vdupq_n_s32(0x4b400000));",
    },
  },
  {
    types = { ["u8 u16"] = "u8", ["s8 s16"] = "s8", ["s16 s32"] = "s16", ["s32 s64"] = "s32" },
    widen_high = "vmovl_@(vget_high_@($x))",
    wide_difference_high = "vsubl_@(vget_high_@($x), vget_high_@($y))",
    wide_product_high = "vmull_@(vget_high_@($x), vget_high_@($y))",
  },
  {
    types = { ["u8 s16"] = "" },
    wide_difference_high = "vreinterpretq_s16_u16(vsubl_u8(vget_high_u8($x), vget_high_u8($y)))",
  },
  {
    types = {
      ["u16 u8"] = { "u16", "u8" },
      ["s16 s8"] = { "s16", "s8" },
      ["s32 s16"] = { "s32", "s16" },
      ["s64 s32"] = { "s64", "s32" },
    },
    narrow_saturated = "vcombine_@2(vqmovn_@1($low), vqmovn_@1($high))",
    narrow_fitting = "vcombine_@2(vmovn_@1($low), vmovn_@1($high))",
    narrow_wrapped = "vcombine_@2(vmovn_@1($low), vmovn_@1($high))",
  },
  { types = { ["s16 u8"] = "" }, narrow_saturated = "vcombine_u8(vqmovun_s16($low), vqmovun_s16($high))" },
  {
    types = { x8 = "u8", x16 = "u16", x32 = "u32" },
    zip_low = "vzipq_@($x, $y).val[0]",
    zip_high = "vzipq_@($x, $y).val[1]",
  },
  {
    types = { x8 = "" },
    shuffle_bytes = {
      "const uint8x8x2_t table = {{vget_low_u8($x), vget_high_u8($x)}};",
      "return vcombine_u8(vtbl2_u8(table, vget_low_u8($indices)), vtbl2_u8(table, vget_high_u8($indices)));",
    },
  },
  {
    types = { u8 = { "u8", "uint8_t" }, s8 = { "s8", "int8_t" } },
    look_up = {
      "@2 lanes[16];",
      "vst1q_@1(lanes, $x);",
      "for (size_t at = 0; at < 16; at++)",
      "    lanes[at] = (@2)$table[(uint8_t)lanes[at]];",
      "return vld1q_@1(lanes);",
    },
  },
  {
    types = { x64 = "" },
    zip_low = "vcombine_u64(vget_low_u64($x), vget_low_u64($y))",
    zip_high = "vcombine_u64(vget_high_u64($x), vget_high_u64($y))",
  },
}

---@type IsaTable
return {
  name = "neon32",
  bit = "neon",
  fallback = "scalar",
  machine = "arm",
  guard = "defined(__arm__)",
  compilers = "defined(__ARMEL__) && (defined(__ARM_NEON) || "
    .. "(__GNUC__ >= 8 && __ARM_FP & 8 && __ARM_ARCH_PROFILE == 'A'))",
  unmet = "it is for a little-endian Armv7-A with its FPU in use, and with clang also needs -mfpu=neon",
  enabled = neon.enabled,
  headers = neon.headers,
  -- gcc inlines only into a function that has every feature of the FPU that the flags name.
  attributes = [[
#if defined(__ARM_NEON)
#define @
#elif defined(__ARM_FEATURE_NUMERIC_MAXMIN) || __ARM_ARCH >= 8
#define @ __attribute__((target("fpu=neon-fp-armv8")))
#elif defined(__ARM_FEATURE_FMA)
#define @ __attribute__((target("fpu=neon-vfpv4")))
#elif __ARM_FP & 2
#define @ __attribute__((target("fpu=neon-fp16")))
#else
#define @ __attribute__((target("fpu=neon")))
#endif]],
  probe = "float32x4_t *x = data; *x = vmlaq_f32(*x, *x, *x);",
  vector_bytes = neon.vector_bytes,
  segment_bytes = neon.segment_bytes,
  registers = 16,
  vectors = neon.vectors,
  dots = { s8 = { a = "s8", depth = 2, scratch = 1, vector = "int8x8_t" }, s16 = neon.dots.s16 },
  lacks = { "f16", "f64" },
  flushes = true,
  tiles = { other = { rows = 4, vectors = 2 } },
  unroll = 1,
  strip_bytes = 1024,
  b_bytes = 128 * 1024,
  core = "cortex-a53",
  costs = neon.costs,
  verbs = list.flatten({ neon.verbs, DIFFERENCES }),
}
