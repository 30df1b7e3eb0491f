-- The verbs that AVX2 and AVX-512 spell alike but for the vector's width.
local list = require("gen.base.list")
local text = require("gen.base.text")

local x86 = {}

---Only compilers with gcc's attributes define __SSE2__, and not for Arm64EC, which otherwise passes for x86-64.
x86.guard = "defined(__x86_64__) && defined(__SSE2__)"

---Dirty upper halves slow the caller's SSE code, and gcc cleans them by itself only at -O2 and -O3.
x86.before_return = "_mm256_zeroupper();"

---For Microsoft's ABI, clang's immintrin.h before 19 leaves out the extensions that the flags do not enable.
---@param parts string[] of that header, each without `intrin.h`
---@return string
function x86.hidden_headers(parts)
  local always = { "pmm", "tmm", "smm", "avx", "avx2", "f16c", "fma" }
  local includes = text.each("#include <$intrin.h>\n", list.flatten({ always, parts }))
  return "#if defined(_MSC_VER) && __clang_major__ < 19\n" .. table.concat(includes) .. "#endif\n"
end

---With more k-steps of PMADDUBSW in an iteration, gcc 12 spills an accumulator.
---@type table<string, IsaDot>
x86.dots = {
  s8 = {
    a = "s16",
    depth = 2,
    scratch = 1,
    for_bounded_weights = { a = "u8", depth = 4, scratch = 2, unroll = 2, key = "u8 s8", bound = { 1, 128 } },
    for_depthwise = { a = "u8", depth = 2, scratch = 3, loads_taps_apart = true },
  },
  s16 = { a = "s32", depth = 1, scratch = 1 },
}

---@type VerbGroup[]
x86.verbs = {
  {
    types = { f32 = "ps", f64 = "pd" },
    zero = "_mm#_setzero_@()",
    splat = "_mm#_set1_@($x)",
    load = "_mm#_loadu_@($from)",
    store = "_mm#_storeu_@($to, $x)",
    add = "_mm#_add_@($x, $y)",
    subtract = "_mm#_sub_@($x, $y)",
    multiply = "_mm#_mul_@($x, $y)",
    divide = "$x / $y", -- the intrinsic would keep the float flags of wherever its header was first included
    multiply_rounded = { "$x = _mm#_mul_@($x, $y);", "TW_PIN($x);", "return $x;" },
    multiply_add = "_mm#_fmadd_@($x, $y, $acc)",
    hold = "TW_PIN($x)",
    -- MAXPS and MINPS give their second operand when either is NaN.
    max = "_mm#_max_@($limit, $x)",
    min = "_mm#_min_@($limit, $x)",
  },
  { types = { ["s32 f32"] = "si#_ps", ["f32 s32"] = "ps_si#" }, reinterpret = "_mm#_cast@($x)" },
  { types = { ["s32 f32"] = "" }, convert = "_mm#_cvtepi32_ps($x)" },
  -- CVTPS2DQ gives the most negative integer for whatever is out of range.
  { types = { ["f32 s32"] = "" }, convert = "_mm#_cvtps_epi32($x)" },
  {
    -- With a whole half, the float just below a half would round up to 1.
    types = { ["f32 s32"] = "" },
    convert_away = {
      "const __m# half = _mm#_or_ps(_mm#_and_ps($x, _mm#_set1_ps(-0.0F)), _mm#_set1_ps(0x1.fffffep-2F));",
      "return _mm#_cvttps_epi32(_mm#_add_ps($x, half));",
    },
  },
  {
    types = { ["s32 f32"] = "" },
    power_of_two = "_mm#_castsi#_ps(_mm#_slli_epi32(_mm#_add_epi32($x, _mm#_set1_epi32(127)), 23))",
  },
  {
    types = {
      u8 = { "epi8", "char" },
      s8 = { "epi8", "char" },
      u16 = { "epi16", "short" },
      s16 = { "epi16", "short" },
      s32 = { "epi32", "int" },
      s64 = { "epi64", "long long" },
    },
    zero = "_mm#_setzero_si#()",
    splat = "_mm#_set1_@1((@2)$x)",
    load = "_mm#_loadu_si#((const void *)$from)",
    store = "_mm#_storeu_si#((void *)$to, $x)",
    add = "_mm#_add_@1($x, $y)",
    subtract = "_mm#_sub_@1($x, $y)",
    bit_and = "_mm#_and_si#($x, $y)",
    bit_xor = "_mm#_xor_si#($x, $y)",
  },
  { types = { u8 = "epu8", s8 = "epi8" }, max = "_mm#_max_@($x, $limit)", min = "_mm#_min_@($x, $limit)" },
  { types = { s8 = "epi8", s16 = "epi16" }, add_saturated = "_mm#_adds_@($x, $y)" },
  {
    types = { u16 = { "epi16", "epu16", "srl" }, s16 = { "epi16", "epi16", "sra" }, s32 = { "epi32", "epi32", "sra" } },
    multiply = "_mm#_mullo_@1($x, $y)",
    max = "_mm#_max_@2($x, $limit)",
    min = "_mm#_min_@2($x, $limit)",
    shift_right = "_mm#_@3i_@1($x, $count)",
    shift_right_by = "_mm#_@3_@1($x, _mm_cvtsi32_si128($count))",
  },
  { types = { u16 = "" }, multiply_high = "_mm#_mulhi_epu16($x, $y)" },
  { types = { ["s16 s32"] = "" }, dot_pairs = "_mm#_madd_epi16($x, $y)" },
  { types = { ["s16 u16"] = "" }, store = "_mm#_storeu_si#((void *)$to, $x)" },

  -- Unpacks and packs both work within 128-bit segments, so one undoes the other with no shuffle across segments.
  {
    types = { ["u8 u16"] = "" },
    wide_product_low = {
      "const __m#i zero = _mm#_setzero_si#();",
      "return _mm#_mullo_epi16(_mm#_unpacklo_epi8($x, zero), _mm#_unpacklo_epi8($y, zero));",
    },
    wide_product_high = {
      "const __m#i zero = _mm#_setzero_si#();",
      "return _mm#_mullo_epi16(_mm#_unpackhi_epi8($x, zero), _mm#_unpackhi_epi8($y, zero));",
    },
  },
  {
    types = { ["s16 s32"] = "" },
    widen_low = "_mm#_srai_epi32(_mm#_unpacklo_epi16($x, $x), 16)",
    widen_high = "_mm#_srai_epi32(_mm#_unpackhi_epi16($x, $x), 16)",
  },
  {
    -- Flipping the top bits makes signed bytes unsigned, and leaves their difference as it was.
    types = {
      ["u8 s16"] = { "$x", "$y" },
      ["s8 s16"] = { "_mm#_xor_si#($x, _mm#_set1_epi8(-128))", "_mm#_xor_si#($y, _mm#_set1_epi8(-128))" },
    },
    wide_difference_low = {
      "const __m#i zero = _mm#_setzero_si#(), p = @1, q = @2;",
      "return _mm#_sub_epi16(_mm#_unpacklo_epi8(p, zero), _mm#_unpacklo_epi8(q, zero));",
    },
    wide_difference_high = {
      "const __m#i zero = _mm#_setzero_si#(), p = @1, q = @2;",
      "return _mm#_sub_epi16(_mm#_unpackhi_epi8(p, zero), _mm#_unpackhi_epi8(q, zero));",
    },
  },
  {
    -- With both factors in the high bytes, the high half of the product is all of it.
    types = { ["s8 s16"] = "" },
    wide_product_low = {
      "const __m#i zero = _mm#_setzero_si#();",
      "return _mm#_mulhi_epi16(_mm#_unpacklo_epi8(zero, $x), _mm#_unpacklo_epi8(zero, $y));",
    },
    wide_product_high = {
      "const __m#i zero = _mm#_setzero_si#();",
      "return _mm#_mulhi_epi16(_mm#_unpackhi_epi8(zero, $x), _mm#_unpackhi_epi8(zero, $y));",
    },
  },
  {
    types = { ["s16 s32"] = "" },
    wide_product_low = "_mm#_unpacklo_epi16(_mm#_mullo_epi16($x, $y), _mm#_mulhi_epi16($x, $y))",
    wide_product_high = "_mm#_unpackhi_epi16(_mm#_mullo_epi16($x, $y), _mm#_mulhi_epi16($x, $y))",
  },
  {
    -- Here the parts are the even and the odd lanes.
    types = { ["s32 s64"] = "" },
    wide_product_low = "_mm#_mul_epi32($x, $y)",
    wide_product_high = "_mm#_mul_epi32(_mm#_srli_epi64($x, 32), _mm#_srli_epi64($y, 32))",
  },
  {
    types = { ["s16 u8"] = "packus_epi16", ["s16 s8"] = "packs_epi16", ["s32 s16"] = "packs_epi32" },
    narrow_saturated = "_mm#_@($low, $high)",
  },
  {
    -- PACKUSWB takes its inputs as signed.
    types = { ["u16 u8"] = "" },
    narrow_fitting = "_mm#_packus_epi16($low, $high)",
    narrow_saturated = {
      "const __m#i most = _mm#_set1_epi16(0xff);",
      "return _mm#_packus_epi16(_mm#_min_epu16($low, most), _mm#_min_epu16($high, most));",
    },
  },
  {
    types = { ["u16 u8"] = { "epi16", "0xff" }, ["s16 s8"] = { "epi16", "0xff" }, ["s32 s16"] = { "epi32", "0xffff" } },
    narrow_wrapped = {
      "const __m#i kept = _mm#_set1_@1(@2);",
      "return _mm#_packus_@1(_mm#_and_si#($low, kept), _mm#_and_si#($high, kept));",
    },
  },
  {
    -- A count of -1 is out of range, which gives the 0 that a shift by nothing needs.
    types = { s32 = "" },
    shift_right_nearest = {
      "const __m#i one = _mm#_set1_epi32(1);",
      "const __m#i half = _mm#_and_si#(_mm#_srlv_epi32($x, _mm#_sub_epi32($counts, one)), one);",
      "return _mm#_add_epi32(_mm#_srav_epi32($x, $counts), half);",
    },
    shift_right_each = "_mm#_srav_epi32($x, $counts)",
    shift_left = "_mm#_slli_epi32($x, $count)",
  },
  { types = { ["s16 s32"] = "" }, multiply_add_wide = "_mm#_add_epi32($acc, _mm#_madd_epi16($x, $y))" },
  {
    types = { s8 = "", ["u8 s8"] = "" },
    splat_group = { "int32_t group;", "memcpy(&group, $from, sizeof group);", "return _mm#_set1_epi32(group);" },
  },
  {
    -- PMADDWD is exact on bytes that are widened first.
    types = { s8 = "" },
    dot_add = { "TW_ADD_IN_PLACE($acc, _mm#_madd_epi16($a, $b));", "return $acc;" },
  },
  {
    -- PMADDUBSW takes bytes as they are, but saturates the sum of each two products.
    types = { ["u8 s8"] = "" },
    load_groups = "_mm#_loadu_si#((const void *)$from)",
    dot_add = {
      "TW_ADD_IN_PLACE($acc, _mm#_madd_epi16(_mm#_maddubs_epi16($a, $b), _mm#_set1_epi16(1)));",
      "return $acc;",
    },
  },
  {
    -- PMADDWD would wrap on two products of -32768.
    types = { s16 = "" },
    splat_group = "_mm#_set1_epi32(*$from)",
    dot_add = { "$acc = _mm#_add_epi64($acc, _mm#_mul_epi32($a, $b));", "TW_PIN($acc);", "return $acc;" },
  },
  {
    types = { x8 = "epi8", x16 = "epi16", x32 = "epi32", x64 = "epi64" },
    load = "_mm#_loadu_si#((const void *)$from)",
    store = "_mm#_storeu_si#((void *)$to, $x)",
    zip_low = "_mm#_unpacklo_@($x, $y)",
    zip_high = "_mm#_unpackhi_@($x, $y)",
    shuffle_bytes = "_mm#_shuffle_epi8($x, $indices)",
  },
}

---PSHUFB gives 0 for an index whose top bit is set, which the saturating sum does to all but sixteen values.
---@param splat_segment string the intrinsic
---@return VerbGroup
function x86.look_up(splat_segment)
  return {
    types = { u8 = "", s8 = "" },
    look_up = {
      "__m#i found = _mm#_setzero_si#();",
      "for (int at = 0; at < 256; at += 16, $x = _mm#_sub_epi8($x, _mm#_set1_epi8(16))) {",
      "    const __m#i entries = " .. splat_segment .. "(_mm_loadu_si128((const void *)($table + at)));",
      "    found = _mm#_or_si#(found, _mm#_shuffle_epi8(entries, _mm#_adds_epu8($x, _mm#_set1_epi8(0x70))));",
      "}",
      "return found;",
    },
  }
end

---@type table<string, Counts>
x86.costs = {
  any_below = { alu = 3 },
  load_two_taps = { load = 2, alu = 1, shuffle = 1 },
  look_up = { load = 16, shuffle = 16, alu = 48 },
  convert_away = { convert = 1, alu = 3 },
  ["load u8 s32"] = { load = 1, shuffle = 1 },
  zero = {},
  hold = {},
  zip_narrow = { shuffle = 2 },
  add_pairs = { shuffle = 2, alu = 1 },
  divide = { multiply = 16 },
  total = { shuffle = 4, alu = 4 },
  round_to_half = { convert = 2, shuffle = 2 },
  ["load f16 f32"] = { load = 1, convert = 1 },
  ["store f16 f32"] = { store = 1, convert = 1, shuffle = 1 },
  ["load u8 u16"] = { load = 1, shuffle = 1 },
  ["load u8 s16"] = { load = 1, shuffle = 1 },
  ["store s8 s32"] = { store = 1, shuffle = 2 },
  ["store u8 s32"] = { store = 1, shuffle = 2 },
  ["store s16 s32"] = { store = 1, shuffle = 2 },
  nudged_high = { integer = 2, shuffle = 2, alu = 3 },
  nudged_high_away = { integer = 2, shuffle = 2, alu = 6 },
  multiply_add_wide = { integer = 1, alu = 1 },
  ["multiply s32"] = { integer = 2 },
  load_groups = { load = 1, shuffle = 1 },
  dot_add = { integer = 1, alu = 1 },
  ["load_groups u8 s8"] = { load = 1 },
  ["dot_add u8 s8"] = { integer = 2, alu = 1 },
  shift_right_by = { alu = 1, shuffle = 1 },
  shift_right_nearest = { alu = 4 },
  shift_left_saturated = { alu = 6 },
  doubling_high = { integer = 2, alu = 4 },
  doubling_high_nearest = { integer = 2, alu = 6 },
  wide_product_low = { integer = 1, shuffle = 2 },
  wide_product_high = { integer = 1, shuffle = 2 },
  ["wide_product_low s16 s32"] = { integer = 1, shuffle = 1 },
  ["wide_product_high s16 s32"] = { integer = 1, shuffle = 1 },
  wide_difference_low = { shuffle = 1, alu = 1 },
  wide_difference_high = { shuffle = 1, alu = 1 },
  narrow_wrapped = { shuffle = 1, alu = 2 },
  ["narrow_saturated u16 u8"] = { shuffle = 1, alu = 2 },
  ["narrow_saturated s64 s32"] = { shuffle = 1, alu = 6 },
}

---The costs of an ISA that differ from these.
---@param own table<string, Counts>
---@return table<string, Counts>
function x86.costs_with(own)
  return setmetatable(own, { __index = x86.costs })
end

---@type VerbGroup[]
x86.folding_256 = {
  {
    types = { f32 = { "ps", "ps128_ps256", "ps256_ps128" }, f64 = { "pd", "pd128_pd256", "pd256_pd128" } },
    zip_narrow = { "return _mm256_insertf128_@1(_mm256_cast@2(_mm_unpacklo_@1($x, $y)), _mm_unpackhi_@1($x, $y), 1);" },
    add_pairs = { "return _mm_hadd_@1(_mm256_cast@3($x), _mm256_extractf128_@1($x, 1));" },
  },
  {
    types = { f32 = "" },
    splat_2 = { "double two;", "memcpy(&two, $from, sizeof two);", "return _mm256_castpd_ps(_mm256_set1_pd(two));" },
  },
  {
    types = { f64 = "" },
    splat_2 = {
      "const __m128d two = _mm_loadu_pd($from);",
      "return _mm256_castsi256_pd(_mm256_broadcastsi128_si256(_mm_castpd_si128(two)));",
    },
  },
}

---A vector of floats that is narrower than the ISA's own.
---@param bits integer
---@param verbs? VerbGroup[]
---@return table
function x86.narrower(bits, verbs)
  return {
    vector_bytes = bits / 8,
    width = bits == 128 and "" or nil,
    suffix = "_" .. bits,
    vectors = { f32 = "__m" .. bits, f64 = "__m" .. bits .. "d" },
    verbs = verbs or {},
  }
end

return x86
