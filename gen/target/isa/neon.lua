-- Advanced SIMD as every AArch64 core has it.
local list = require("gen.base.list")
local text = require("gen.base.text")

---LD2 to LD4 and ST2 to ST4. The pixels need no alignment, though the intrinsics' pointer types suggest it.
---@param channels integer
---@return VerbGroup
local function by_structures(channels)
  local keys, structure = {}, "uint@1x@2x" .. channels .. "_t"
  for _, bits in ipairs({ 8, 16, 32 }) do
    keys[text.format("x$ $", bits, channels)] = { text.number(bits), text.number(128 / bits) }
  end
  local function for_each_plane(statement)
    return list.times(channels, function(c)
      return (statement:gsub("%?", c))
    end)
  end
  return {
    types = keys,
    split_pixels = list.flatten({
      { "const " .. structure .. " x = vld" .. channels .. "q_u@1((const void *)$from);" },
      for_each_plane("memcpy($to + ? * $stride, &x.val[?], 16);"),
    }),
    merge_pixels = list.flatten({
      { structure .. " x;" },
      for_each_plane("memcpy(&x.val[?], $from + ? * $stride, 16);"),
      { "vst" .. channels .. "q_u@1((void *)$to, x);" },
    }),
  }
end

---@type IsaTable
return {
  name = "neon",
  fallback = "scalar",
  machine = "aarch64",
  guard = "defined(__AARCH64EL__) && defined(__ARM_NEON)", -- the casts between lane sizes assume little-endian
  enabled = "defined(__ARM_NEON)",
  before_headers = [[
/* After its arm_neon.h, gcc takes the target of the last function before it for the whole file's, and forgets -mcpu. */
#ifndef TW_HAS_PLAIN_FUNCTION
#define TW_HAS_PLAIN_FUNCTION
static inline __attribute__((__unused__)) void tw_plain_function(void) {}
#endif
]],
  headers = { "<arm_neon.h>" },
  attributes = require("gen.target.isa.arm").attributes(),
  probe = "float32x4_t *x = data; *x = vfmaq_laneq_f32(*x, *x, *x, 1);",
  vector_bytes = 16,
  segment_bytes = 16,
  registers = 32,
  vectors = {
    f32 = "float32x4_t",
    f64 = "float64x2_t",
    u8 = "uint8x16_t",
    s8 = "int8x16_t",
    u16 = "uint16x8_t",
    s16 = "int16x8_t",
    s32 = "int32x4_t",
    s64 = "int64x2_t",
    x8 = "uint8x16_t",
    x16 = "uint16x8_t",
    x32 = "uint32x4_t",
    x64 = "uint64x2_t",
  },
  gather_part = {
    "const tw_short_load rest = tw_load_short((const char *)$from, bytes);",
    "const uint64x2_t part = vcombine_u64(vcreate_u64(rest.low), vcreate_u64(rest.high));",
  },
  dots = {
    s8 = {
      a = "s8",
      depth = 2,
      scratch = 1,
      vector = "int8x8_t",
      for_bounded_weights = {
        a = "s8",
        depth = 4,
        scratch = 6,
        vector = "int16x4x2_t",
        key = "s8 s8",
        bound = { 2, 255 },
      },
    },
    s16 = { a = "s16", depth = 2, scratch = 1, vector = "int16x4_t" },
  },
  -- Six rows leave one register spare, and the compilers avoid spills with so few only for f32.
  tiles = { f32 = { rows = 6, vectors = 4 }, other = { rows = 5, vectors = 4 } },
  unroll = 1,
  strip_bytes = 1024,
  b_bytes = 192 * 1024,
  core = "neoverse-n1",
  costs = {
    divide = { multiply = 14 },
    total = { alu = 2, stall = 2 },
    round_to_half = { convert = 2, stall = 1 },
    ["load f16 f32"] = { load = 1, convert = 1, stall = 1 },
    ["store f16 f32"] = { store = 1, convert = 1, stall = 1 },
    ["store s8 s32"] = { store = 1, shuffle = 2, stall = 2 },
    ["store u8 s32"] = { store = 1, shuffle = 2, stall = 2 },
    ["store s16 s32"] = { store = 1, shuffle = 1, stall = 1 },
    restore_order = {},
    look_up = { load = 16, shuffle = 16, alu = 4 },
    load_four_groups = { load = 4 },
    multiply_add_wide = { integer = 2, stall = 1 },
    ["splat_group s16"] = { load = 1, shuffle = 1 },
    dot_add = { integer = 1, alu = 1, stall = 1 },
    ["dot_add s8 s8"] = { integer = 2, alu = 1, stall = 1 },
    narrow_fitting = { shuffle = 2 },
    narrow_wrapped = { shuffle = 2 },
    narrow_saturated = { shuffle = 2 },
  },

  verbs = {
    {
      types = { f32 = "f32", f64 = "f64" },
      zero = "vdupq_n_@(0)",
      splat = "vdupq_n_@($x)",
      load = "vld1q_@($from)",
      store = "vst1q_@($to, $x)",
      add = "vaddq_@($x, $y)",
      subtract = "vsubq_@($x, $y)",
      multiply = "vmulq_@($x, $y)",
      -- As tw_divide in runtime/base/rounding.h.
      divide = { '__asm__ volatile("" : "+w"($y));', "return vdivq_@($x, $y);" },
      multiply_rounded = { "$x = vmulq_@($x, $y);", '__asm__("" : "+w"($x));', "return $x;" },
      multiply_add = "vfmaq_@($acc, $x, $y)",
      multiply_add_lane = "vfmaq_laneq_@($acc, $x, $y, $lane)",
      max = "vmaxq_@($x, $limit)",
      min = "vminq_@($x, $limit)",
      max_skipping_nan = "vbslq_@(vcltq_@($x, $limit), $limit, $x)",
      total = "vaddvq_@($x)",
    },
    -- If part of a vector is stored through the stack, gcc keeps that accumulator on the stack all along K.
    {
      types = { f32 = "" },
      store_part = {
        "float32x2_t half = vget_low_f32($x);",
        "if ($count & 2) {",
        "    vst1_f32($to, half);",
        "    half = vget_high_f32($x);",
        "    $to += 2;",
        "}",
        "if ($count & 1)",
        "    vst1_lane_f32($to, half, 0);",
      },
    },
    {
      types = { ["f16 f32"] = "" },
      load = "vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16($from)))",
      store = "vst1_u16($to, vreinterpret_u16_f16(vcvt_f16_f32($x)))",
    },
    { types = { f32 = "" }, round_to_half = "vcvt_f32_f16(vcvt_f16_f32($x))" },
    { types = { ["s32 f32"] = "vcvtq_f32_s32", ["f32 s32"] = "vcvtnq_s32_f32" }, convert = "@($x)" },
    { types = { ["s32 f32"] = "f32_s32", ["f32 s32"] = "s32_f32" }, reinterpret = "vreinterpretq_@($x)" },
    {
      types = {
        u8 = { "u8", "uint8_t", "s8", "int8_t" },
        s8 = { "s8", "int8_t", "s8", "int8_t" },
        u16 = { "u16", "uint16_t", "s16", "int16_t" },
        s16 = { "s16", "int16_t", "s16", "int16_t" },
        s32 = { "s32", "int32_t", "s32", "int32_t" },
        s64 = { "s64", "int64_t", "s64", "int64_t" },
      },
      zero = "vdupq_n_@1(0)",
      splat = "vdupq_n_@1((@2)$x)",
      load = "vld1q_@1($from)",
      store = "vst1q_@1($to, $x)",
      add = "vaddq_@1($x, $y)",
      subtract = "vsubq_@1($x, $y)",
      add_saturated = "vqaddq_@1($x, $y)",
      bit_and = "vandq_@1($x, $y)",
      bit_xor = "veorq_@1($x, $y)",
      shift_right = "vshrq_n_@1($x, $count)",
      shift_right_by = "vshlq_@1($x, vdupq_n_@3((@4)-$count))",
    },
    {
      types = { u8 = "u8", s8 = "s8", u16 = "u16", s16 = "s16", s32 = "s32" },
      multiply = "vmulq_@($x, $y)",
      max = "vmaxq_@($x, $limit)",
      min = "vminq_@($x, $limit)",
    },
    { types = { ["s16 u16"] = "" }, store = "vst1q_s16($to, vreinterpretq_s16_u16($x))" },
    {
      types = { ["u8 u16"] = "u8", ["s8 s16"] = "s8", ["s16 s32"] = "s16", ["s32 s64"] = "s32" },
      load = "vmovl_@(vld1_@($from))",
      widen_low = "vmovl_@(vget_low_@($x))",
      widen_high = "vmovl_high_@($x)",
      wide_difference_low = "vsubl_@(vget_low_@($x), vget_low_@($y))",
      wide_difference_high = "vsubl_high_@($x, $y)",
      wide_product_low = "vmull_@(vget_low_@($x), vget_low_@($y))",
      wide_product_high = "vmull_high_@($x, $y)",
    },
    {
      types = { ["u8 s16"] = "" },
      load = "vreinterpretq_s16_u16(vmovl_u8(vld1_u8($from)))",
      wide_difference_low = "vreinterpretq_s16_u16(vsubl_u8(vget_low_u8($x), vget_low_u8($y)))",
      wide_difference_high = "vreinterpretq_s16_u16(vsubl_high_u8($x, $y))",
    },
    {
      types = { ["u16 u8"] = "u16", ["s16 s8"] = "s16", ["s32 s16"] = "s32", ["s64 s32"] = "s64" },
      narrow_saturated = "vqmovn_high_@(vqmovn_@($low), $high)",
      narrow_fitting = "vmovn_high_@(vmovn_@($low), $high)",
      narrow_wrapped = "vmovn_high_@(vmovn_@($low), $high)",
    },
    { types = { ["s16 u8"] = "" }, narrow_saturated = "vqmovun_high_s16(vqmovun_s16($low), $high)" },
    {
      types = { s32 = "" },
      shift_left_saturated = "vqshlq_s32($x, $counts)",
      shift_right_nearest = "vrshlq_s32($x, vnegq_s32($counts))",
      doubling_high = "vqdmulhq_s32($x, $y)",
      doubling_high_nearest = "vqrdmulhq_s32($x, $y)",
    },
    {
      types = { ["s8 s32"] = "" },
      load = {
        "int32_t four;",
        "memcpy(&four, $from, sizeof four);",
        "return vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(four)))));",
      },
    },
    {
      types = { ["u8 s32"] = "" },
      load = {
        "uint32_t four;",
        "memcpy(&four, $from, sizeof four);",
        "return vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four))))));",
      },
    },
    { types = { s32 = "" }, shift_left = "vshlq_n_s32($x, $count)" },
    {
      types = { ["s32 f32"] = "" },
      power_of_two = "vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32($x, vdupq_n_s32(127)), 23))",
    },
    { types = { ["f32 s32"] = "" }, convert_away = "vcvtaq_s32_f32($x)" },
    {
      types = { f32 = "" },
      zero_nan = {
        "const uint32x4_t bits = vreinterpretq_u32_f32($x);",
        "return vreinterpretq_f32_u32(vandq_u32(bits, vcleq_u32(vshlq_n_u32(bits, 1), vdupq_n_u32(0xff000000U))));",
      },
    },
    {
      -- TBX leaves a lane as it is, if its index is past the 64 entries.
      types = { u8 = { "", "" }, s8 = { "vreinterpretq_u8_s8", "vreinterpretq_s8_u8" } },
      look_up = {
        "uint8x16_t index = @1($x), found = index;",
        "for (int at = 0; at < 256; at += 64, index = vsubq_u8(index, vdupq_n_u8(64)))",
        "    found = vqtbx4q_u8(found, vld1q_u8_x4($table + at), index);",
        "return @2(found);",
      },
    },
    { types = { u8 = "" }, restore_order = "$x" },
    {
      types = {
        ["1"] = "memcpy($to, (const char *)&$x + 4 * $first, 4)",
        ["2"] = "memcpy($to, (const char *)&$x + 4 * $first, 8)",
        ["4"] = "vst1q_u8((uint8_t *)($to), $x)",
      },
      store_quarters = "@",
    },
    {
      types = { ["s16 s32"] = "" },
      multiply_add_wide = "vmlal_s16(vmlal_s16($acc, vget_low_s16($x), vget_low_s16($y)), vget_high_s16($x), "
        .. "vget_high_s16($y))",
    },
    { types = { ["s16 s32"] = "" }, store = "vst1_s16($to, vmovn_s32($x))" },
    {
      types = { ["u8 s32"] = "", ["s8 s32"] = "" },
      store = {
        "const int8x8_t bytes = vmovn_s16(vcombine_s16(vmovn_s32($x), vdup_n_s16(0)));",
        "const int32_t four = vget_lane_s32(vreinterpret_s32_s8(bytes), 0);",
        "memcpy($to, &four, sizeof four);",
      },
    },
    {
      -- Long multiplies cannot overflow, and each pair of products goes into an accumulator that is twice as wide.
      types = { s8 = { "s8", "s16", "int16_t" }, s16 = { "s16", "s32", "int32_t" } },
      splat_group = {
        "@3 group;",
        "memcpy(&group, $from, sizeof group);",
        "return vreinterpret_@1_@2(vdup_n_@2(group));",
      },
      load_groups = "vld1_@1($from)",
      dot_add = "vpadalq_@2($acc, vmull_@1($a, $b))",
    },
    {
      -- Two products share a 16-bit lane, which overflows only if all four factors are -128.
      types = { ["s8 s8"] = "" },
      splat_group = "vld2_dup_s16((const void *)($from))",
      load_groups = "vld2_s16((const void *)($from))",
      dot_add = {
        "const int16x8_t first = vmull_s8(vreinterpret_s8_s16($a.val[0]), vreinterpret_s8_s16($b.val[0]));",
        "return vpadalq_s16($acc, vmlal_s8(first, vreinterpret_s8_s16($a.val[1]), vreinterpret_s8_s16($b.val[1])));",
      },
    },
    {
      types = { x8 = "u8", x16 = "u16", x32 = "u32", x64 = "u64" },
      load = "vreinterpretq_@_u8(vld1q_u8((const uint8_t *)$from))",
      store = "vst1q_u8((uint8_t *)$to, vreinterpretq_u8_@($x))",
      zip_low = "vzip1q_@($x, $y)",
      zip_high = "vzip2q_@($x, $y)",
    },
    by_structures(2),
    by_structures(3),
    by_structures(4),
    {
      types = { x8 = "" },
      splat_segment = "vld1q_u8((const uint8_t *)$from)",
      shuffle_bytes = "vqtbl1q_u8($x, $indices)",
      load = "vld1q_u8((const uint8_t *)$from)",
      store = "vst1q_u8((uint8_t *)$to, $x)",
    },
  },
}
