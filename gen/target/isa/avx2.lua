-- AVX2 with FMA and F16C. VMASKMOV is not used: its stores are slow on AMD cores, and it cannot mask bytes.
local list = require("gen.base.list")
local x86 = require("gen.target.isa.x86")

local FMA_INTO = [[
#ifndef TW_FMA_INTO
/* In a loop of many k-steps, gcc 12 lets the accumulators wander through the registers, and copies them back. */
#ifdef __clang__
#define TW_FMA_INTO(intrinsic, instruction, x, y, acc) acc = intrinsic(x, y, acc)
#else
#define TW_FMA_INTO(intrinsic, instruction, x, y, acc) \
    __asm__(instruction " {%2, %1, %0|%0, %1, %2}" : "+x"(acc) : "x"(y), "xm"(x))
#endif
#endif
]]

---@type VerbGroup[]
local own = {
  {
    types = { f32 = "ps", f64 = "pd" },
    multiply_add_into = { 'TW_FMA_INTO(_mm#_fmadd_@, "vfmadd231@", $x, $y, $acc);', "return $acc;" },
  },
  {
    types = { f32 = "" },
    total = {
      "__m128 sum = _mm_add_ps(_mm256_castps256_ps128($x), _mm256_extractf128_ps($x, 1));",
      "sum = _mm_add_ps(sum, _mm_movehl_ps(sum, sum));",
      "return _mm_cvtss_f32(_mm_add_ss(sum, _mm_movehdup_ps(sum)));",
    },
  },
  {
    types = { f64 = "" },
    total = {
      "const __m128d sum = _mm_add_pd(_mm256_castpd256_pd128($x), _mm256_extractf128_pd($x, 1));",
      "return _mm_cvtsd_f64(_mm_add_sd(sum, _mm_unpackhi_pd(sum, sum)));",
    },
  },
  {
    types = { ["f16 f32"] = "" },
    load = "_mm256_cvtph_ps(_mm_loadu_si128((const void *)$from))",
    store = "_mm_storeu_si128((void *)$to, _mm256_cvtps_ph($x, _MM_FROUND_TO_NEAREST_INT))",
  },
  {
    types = { f32 = "" },
    round_to_half = "_mm256_cvtph_ps(_mm256_cvtps_ph($x, _MM_FROUND_TO_NEAREST_INT))",
  },
  {
    types = { ["u8 u16"] = "", ["u8 s16"] = "" },
    load = "_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)$from))",
  },
  {
    -- There is no arithmetic shift of 64 bits, so negative lanes are inverted around a logical one.
    types = {
      s64 = {
        "const __m256i sign = _mm256_cmpgt_epi64(_mm256_setzero_si256(), $x);",
        "return _mm256_xor_si256(_mm256_srl_epi64(_mm256_xor_si256($x, sign), _mm_cvtsi32_si128($count)), sign);",
      },
    },
    splat = "_mm256_set1_epi64x($x)",
    shift_right = { "@1", "@2" },
    shift_right_by = { "@1", "@2" },
  },
  {
    types = { ["s64 s32"] = "" },
    narrow_wrapped = "_mm256_blend_epi32($low, _mm256_slli_epi64($high, 32), 0xaa)",
    -- A value fits if its top half is the sign of its bottom half.
    narrow_saturated = {
      "const __m256i bottom = _mm256_blend_epi32($low, _mm256_slli_epi64($high, 32), 0xaa);",
      "const __m256i top = _mm256_blend_epi32(_mm256_srli_epi64($low, 32), $high, 0xaa);",
      "const __m256i limit = _mm256_xor_si256(_mm256_srai_epi32(top, 31), _mm256_set1_epi32(INT32_MAX));",
      "return _mm256_blendv_epi8(limit, bottom, _mm256_cmpeq_epi32(top, _mm256_srai_epi32(bottom, 31)));",
    },
  },
  {
    types = { s32 = "" },
    total = {
      "__m128i sum = _mm_add_epi32(_mm256_castsi256_si128($x), _mm256_extracti128_si256($x, 1));",
      "sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xee));",
      "return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x55)));",
    },
    shift_left_saturated = {
      "const __m256i shifted = _mm256_sllv_epi32($x, $counts);",
      "const __m256i limit = _mm256_xor_si256(_mm256_srai_epi32($x, 31), _mm256_set1_epi32(INT32_MAX));",
      "return _mm256_blendv_epi8(limit, shifted, _mm256_cmpeq_epi32(_mm256_srav_epi32(shifted, $counts), $x));",
    },
    doubling_high = {
      "const __m256i even = _mm256_mul_epi32($x, $y);",
      "const __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64($x, 32), _mm256_srli_epi64($y, 32));",
      "const __m256i top = _mm256_slli_epi64(odd, 1);",
      "return _mm256_blend_epi32(_mm256_srli_epi64(even, 31), top, 0xaa);",
    },
    doubling_high_nearest = {
      "const __m256i half = _mm256_set1_epi64x(1 << 30);",
      "const __m256i even = _mm256_add_epi64(_mm256_mul_epi32($x, $y), half);",
      "const __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64($x, 32), _mm256_srli_epi64($y, 32));",
      "const __m256i top = _mm256_slli_epi64(_mm256_add_epi64(odd, half), 1);",
      "return _mm256_blend_epi32(_mm256_srli_epi64(even, 31), top, 0xaa);",
    },
  },
  {
    types = { ["u8 s32"] = "", ["s8 s32"] = "" },
    store = {
      "const __m256i bytes = _mm256_shuffle_epi8($x, _mm256_set1_epi32(0x0c080400));",
      "const __m128i low = _mm256_castsi256_si128(bytes), high = _mm256_extracti128_si256(bytes, 1);",
      "_mm_storel_epi64((void *)$to, _mm_unpacklo_epi32(low, high));",
    },
  },
  {
    -- The addend rides in the high half of each 64-bit sum.
    types = { s32 = "" },
    nudged_high = {
      "const __m256i nudge = _mm256_set1_epi64x(1 << 30);",
      "const __m256i for_even = _mm256_or_si256(_mm256_slli_epi64($addend, 32), nudge);",
      "const __m256i for_odd = _mm256_blend_epi32(nudge, $addend, 0xaa);",
      "const __m256i even = _mm256_add_epi64(_mm256_mul_epi32($x, $y), for_even);",
      "const __m256i odd = _mm256_mul_epi32(_mm256_shuffle_epi32($x, 0xf5), _mm256_shuffle_epi32($y, 0xf5));",
      "return _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xf5), _mm256_add_epi64(odd, for_odd), 0xaa);",
    },
    nudged_high_away = {
      "const __m256d up = _mm256_castsi256_pd(_mm256_set1_epi64x(1 << 30));",
      "const __m256d down = _mm256_castsi256_pd(_mm256_set1_epi64x(-(1 << 30)));",
      "__m256i even = _mm256_mul_epi32($x, $y);",
      "__m256i odd = _mm256_mul_epi32(_mm256_shuffle_epi32($x, 0xf5), _mm256_shuffle_epi32($y, 0xf5));",
      "even = _mm256_add_epi64(even, _mm256_castpd_si256(_mm256_blendv_pd(up, down, _mm256_castsi256_pd(even))));",
      "odd = _mm256_add_epi64(odd, _mm256_castpd_si256(_mm256_blendv_pd(up, down, _mm256_castsi256_pd(odd))));",
      "return _mm256_add_epi32(_mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xf5), odd, 0xaa), $addend);",
    },
  },
  { types = { u8 = "" }, restore_order = "_mm256_permutevar8x32_epi32($x, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))" },
  {
    types = {
      ["1"] = "_mm_storel_epi64((void *)$to, _mm_srli_si128(_mm256_extracti128_si256($x, $first / 2), $first % 2 * 8))",
      ["2"] = "_mm_storeu_si128((void *)$to, _mm256_extracti128_si256($x, $first / 2))",
      ["4"] = "_mm256_storeu_si256((void *)$to, $x)",
    },
    store_quarters = "@",
  },
  {
    types = { ["s16 s32"] = "" },
    load = "_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)$from))",
    store = {
      "const __m128i low = _mm256_castsi256_si128($x), high = _mm256_extracti128_si256($x, 1);",
      "_mm_storeu_si128((void *)$to, _mm_packs_epi32(low, high));",
    },
  },
  { types = { ["s8 s32"] = "" }, load = "_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)$from))" },
  { types = { ["u8 s32"] = "" }, load = "_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)$from))" },
  {
    types = { f32 = "" },
    zero_nan = {
      "const __m256i bits = _mm256_castps_si256($x), size = _mm256_and_si256(bits, _mm256_set1_epi32(INT32_MAX));",
      "return _mm256_castsi256_ps(_mm256_andnot_si256(_mm256_cmpgt_epi32(size, _mm256_set1_epi32(0x7f800000)), bits));",
    },
  },
  x86.look_up("_mm256_broadcastsi128_si256"),
  { types = { s8 = "" }, load_groups = "_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)$from))" },
  {
    -- Broadcasts take no shuffle unit.
    types = { u8 = "" },
    load_two_taps = {
      "int64_t first, second;",
      "memcpy(&first, $from, sizeof first);",
      "memcpy(&second, $other, sizeof second);",
      "const __m256i both = _mm256_blend_epi32(_mm256_set1_epi64x(first), _mm256_set1_epi64x(second), 0xcc);",
      "const __m256i channels = _mm256_setr_epi16(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);",
      "return _mm256_shuffle_epi8(both, _mm256_or_si256(channels, _mm256_set1_epi16(INT16_MIN)));",
    },
  },
  {
    types = { u16 = "" },
    any_below = {
      "const __m256i short_by = _mm256_subs_epu16($y, $x);",
      "return !_mm256_testz_si256(short_by, short_by);",
    },
  },
  { types = { s16 = "" }, load_groups = "_mm256_cvtepi16_epi64(_mm_loadl_epi64((const void *)$from))" },
  {
    types = { x8 = "", x16 = "", x32 = "", x64 = "" },
    store_segment = "_mm_storeu_si128((void *)$to, _mm256_extracti128_si256($x, $index))",
    splat_segment = "_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)$from))",
    select_bytes = "_mm256_blendv_epi8($y, $x, $mask)",
    zip_segments_low = "_mm256_permute2x128_si256($x, $y, 0x20)",
    zip_segments_high = "_mm256_permute2x128_si256($x, $y, 0x31)",
    load_segments = {
      "const __m256i low = _mm256_castsi128_si256(_mm_loadu_si128((const void *)$from));",
      "return _mm256_inserti128_si256(low, _mm_loadu_si128((const void *)($from + $stride)), 1);",
    },
  },
}

---Partial vectors avoid the stack here, because a load of lanes that were just stored one by one waits for the stores.
---@type VerbGroup[]
local short_parts = {
  {
    types = { f32 = "" },
    load_part = {
      "const __m128 low = $count == 1 ? _mm_load_ss($from) : _mm_castsi128_ps(_mm_loadl_epi64((const void *)$from));",
      "return $count == 3 ? _mm_movelh_ps(low, _mm_load_ss($from + 2)) : low;",
    },
    store_part = {
      "$count == 1 ? _mm_store_ss($to, $x) : _mm_storel_epi64((void *)$to, _mm_castps_si128($x));",
      "if ($count == 3)",
      "    _mm_store_ss($to + 2, _mm_movehl_ps($x, $x));",
    },
  },
  {
    types = { f64 = "" },
    load_part = { "(void)$count;", "return _mm_load_sd($from);" },
    store_part = { "(void)$count;", "_mm_store_sd($to, $x);" },
  },
}

---@type IsaTable
return {
  name = "avx2",
  fallback = "scalar",
  machine = "x86_64",
  guard = x86.guard,
  enabled = "defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)",
  headers = { "<immintrin.h>" },
  prologue = x86.hidden_headers({}) .. FMA_INTO,
  attributes = '#define @ __attribute__((target("avx2,fma,f16c")))',
  before_return = x86.before_return,
  probe = "__m256 *x = data; *x = _mm256_fmadd_ps(*x, *x, _mm256_cvtph_ps(_mm_setzero_si128()));",
  vector_bytes = 32,
  segment_bytes = 16,
  registers = 16,
  vectors = { f32 = "__m256", f64 = "__m256d", other = "__m256i" },
  gather_part = {
    "const tw_short_load rest = tw_load_short((const char *)$from + (bytes & 16), bytes % 16);",
    "const __m128i last = _mm_set_epi64x((long long)rest.high, (long long)rest.low);",
    "const __m128i first = bytes & 16 ? _mm_loadu_si128((const void *)$from) : last;",
    "const __m256i part = _mm256_set_m128i(bytes & 16 ? last : _mm_setzero_si128(), first);",
  },
  dots = x86.dots,
  -- Six rows of bytes need every register, and gcc 12 then spills one.
  tiles = { s8 = { rows = 5, vectors = 2 }, s16 = { rows = 4, vectors = 2 }, other = { rows = 6, vectors = 2 } },
  unroll = 4,
  strip_bytes = 4096,
  b_bytes = 256 * 1024,
  verbs = list.flatten({ x86.verbs, x86.folding_256, own }),
  costs = x86.costs_with({ load_segments = { load = 2, alu = 1 } }),
  narrower = { x86.narrower(128, short_parts) },
  core = "haswell",
}
