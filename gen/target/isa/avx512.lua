-- AVX-512 F, BW, DQ and VL: Skylake-SP and later, Zen 4 and later.
local list = require("gen.base.list")
local x86 = require("gen.target.isa.x86")

---@type VerbGroup[]
local own = {
  { types = { u16 = "" }, any_below = "(_mm512_cmpge_epu16_mask($x, $y) != UINT32_MAX)" },
  {
    types = { u8 = "" },
    load_two_taps = {
      "const __m512i first = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)$from));",
      "const __m512i second = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)$other));",
      "const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);",
      "const __m512i low = _mm512_shuffle_epi8(first, _mm512_or_si512(lanes, _mm512_set1_epi32(-256)));",
      "return _mm512_mask_shuffle_epi8(low, UINT64_C(0x4444444444444444), second, _mm512_slli_epi32(lanes, 16));",
    },
  },
  {
    types = { f32 = "ps", f64 = "pd" },
    total = "_mm512_reduce_add_@($x)",
  },
  {
    types = { f32 = "" },
    splat_2 = { "double two;", "memcpy(&two, $from, sizeof two);", "return _mm512_castpd_ps(_mm512_set1_pd(two));" },
    splat_4 = "_mm512_broadcast_f32x4(_mm_loadu_ps($from))",
    zip_narrow = {
      "const __m512i lanes = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);",
      "return _mm512_permutex2var_ps(_mm512_castps256_ps512($x), lanes, _mm512_castps256_ps512($y));",
    },
    add_pairs = {
      "const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0);",
      "return _mm512_castps512_ps256(_mm512_permutexvar_ps(even, _mm512_add_ps($x, _mm512_movehdup_ps($x))));",
    },
  },
  {
    types = { f64 = "" },
    splat_2 = "_mm512_broadcast_f64x2(_mm_loadu_pd($from))",
    splat_4 = "_mm512_broadcast_f64x4(_mm256_loadu_pd($from))",
    zip_narrow = {
      "const __m512i lanes = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);",
      "return _mm512_permutex2var_pd(_mm512_castpd256_pd512($x), lanes, _mm512_castpd256_pd512($y));",
    },
    add_pairs = {
      "const __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 0, 0, 0, 0);",
      "return _mm512_castpd512_pd256(_mm512_permutexvar_pd(even, _mm512_add_pd($x, _mm512_unpackhi_pd($x, $x))));",
    },
  },
  {
    types = {
      f32 = { "ps", "__mmask16" },
      f64 = { "pd", "__mmask8" },
      u8 = { "epi8", "__mmask64" },
      s8 = { "epi8", "__mmask64" },
      s16 = { "epi16", "__mmask32" },
      ["s16 u16"] = { "epi16", "__mmask32" },
      s32 = { "epi32", "__mmask16" },
    },
    load_part = "_mm512_maskz_loadu_@1((@2)tw_low_bits($count), $from)",
    store_part = "_mm512_mask_storeu_@1($to, (@2)tw_low_bits($count), $x)",
  },
  {
    -- The masked conversion, because gcc 12's plain one is a macro that -Wsign-conversion rejects at -O0.
    types = { ["f16 f32"] = "_mm512_maskz_cvtps_ph(0xffff, $x, _MM_FROUND_TO_NEAREST_INT)" },
    load = "_mm512_cvtph_ps(_mm256_loadu_si256((const void *)$from))",
    load_part = "_mm512_cvtph_ps(_mm256_maskz_loadu_epi16((__mmask16)tw_low_bits($count), $from))",
    store = "_mm256_storeu_si256((void *)$to, @)",
    store_part = "_mm256_mask_storeu_epi16($to, (__mmask16)tw_low_bits($count), @)",
  },
  {
    types = { f32 = "" },
    round_to_half = "_mm512_cvtph_ps(_mm512_maskz_cvtps_ph(0xffff, $x, _MM_FROUND_TO_NEAREST_INT))",
  },
  {
    types = { ["u8 u16"] = "", ["u8 s16"] = "" },
    load = "_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)$from))",
    load_part = "_mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8((__mmask32)tw_low_bits($count), $from))",
  },
  {
    types = { s64 = "" },
    shift_right = "_mm512_srai_epi64($x, $count)",
    shift_right_by = "_mm512_sra_epi64($x, _mm_cvtsi32_si128($count))",
  },
  {
    types = { ["s64 s32"] = "" },
    narrow_wrapped = "_mm512_mask_shuffle_epi32($low, 0xaaaa, $high, _MM_PERM_CCAA)",
    narrow_saturated = {
      "const __m512i least = _mm512_set1_epi64(INT32_MIN), most = _mm512_set1_epi64(INT32_MAX);",
      "$low = _mm512_min_epi64(_mm512_max_epi64($low, least), most);",
      "$high = _mm512_min_epi64(_mm512_max_epi64($high, least), most);",
      "return _mm512_mask_shuffle_epi32($low, 0xaaaa, $high, _MM_PERM_CCAA);",
    },
  },
  {
    types = { s32 = "" },
    shift_left_saturated = {
      "const __m512i shifted = _mm512_sllv_epi32($x, $counts);",
      "const __m512i limit = _mm512_xor_si512(_mm512_srai_epi32($x, 31), _mm512_set1_epi32(INT32_MAX));",
      "const __mmask16 fits = _mm512_cmpeq_epi32_mask(_mm512_srav_epi32(shifted, $counts), $x);",
      "return _mm512_mask_blend_epi32(fits, limit, shifted);",
    },
    doubling_high = {
      "const __m512i even = _mm512_mul_epi32($x, $y);",
      "const __m512i odd = _mm512_mul_epi32(_mm512_srli_epi64($x, 32), _mm512_srli_epi64($y, 32));",
      "const __m512i top = _mm512_slli_epi64(odd, 1);",
      "return _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), top);",
    },
    doubling_high_nearest = {
      "const __m512i half = _mm512_set1_epi64(1 << 30);",
      "const __m512i even = _mm512_add_epi64(_mm512_mul_epi32($x, $y), half);",
      "const __m512i odd = _mm512_mul_epi32(_mm512_srli_epi64($x, 32), _mm512_srli_epi64($y, 32));",
      "const __m512i top = _mm512_slli_epi64(_mm512_add_epi64(odd, half), 1);",
      "return _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31), top);",
    },
  },
  {
    types = { ["u8 s32"] = "", ["s8 s32"] = "" },
    store = "_mm_storeu_si128((void *)$to, _mm512_cvtepi32_epi8($x))",
    store_part = "_mm_mask_storeu_epi8($to, (__mmask16)tw_low_bits($count), _mm512_cvtepi32_epi8($x))",
  },
  {
    -- The addend rides in the high half of each 64-bit sum.
    types = {
      s32 = {
        "const __m512i nudge = _mm512_set1_epi64(1 << 30);",
        "const __m512i for_even = _mm512_or_si512(_mm512_slli_epi64($addend, 32), nudge);",
        "const __m512i for_odd = _mm512_mask_blend_epi32(0xaaaa, nudge, $addend);",
        "const __m512i even = _mm512_mul_epi32($x, $y);",
        "const __m512i odd = _mm512_mul_epi32(_mm512_shuffle_epi32($x, _MM_PERM_DDBB), _mm512_srli_epi64($y, 32));",
        "__m512i low = _mm512_add_epi64(even, for_even), high = _mm512_add_epi64(odd, for_odd);",
        "return _mm512_mask_shuffle_epi32(high, 0x5555, low, _MM_PERM_DDBB);",
      },
    },
    nudged_high = { "@1", "@2", "@3", "@4", "@5", "@6", "@7" },
    nudged_high_away = {
      "@1",
      "@2",
      "@3",
      "@4",
      "@5",
      "@6",
      "low = _mm512_mask_sub_epi64(low, _mm512_movepi64_mask(even), low, _mm512_add_epi64(nudge, nudge));",
      "high = _mm512_mask_sub_epi64(high, _mm512_movepi64_mask(odd), high, _mm512_add_epi64(nudge, nudge));",
      "@7",
    },
  },
  {
    types = { u8 = "" },
    restore_order = {
      "return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), $x);",
    },
  },
  {
    types = {
      ["1"] = "_mm_storeu_si128((void *)$to, _mm512_extracti32x4_epi32($x, $first))",
      ["2"] = "_mm256_storeu_si256((void *)$to, _mm512_extracti64x4_epi64($x, $first / 2))",
      ["4"] = "_mm512_storeu_si512((void *)$to, $x)",
    },
    store_quarters = "@",
  },
  {
    types = { ["s16 s32"] = "" },
    load = "_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)$from))",
    load_part = "_mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16((__mmask16)tw_low_bits($count), $from))",
    store = "_mm256_storeu_si256((void *)$to, _mm512_cvtepi32_epi16($x))",
    store_part = "_mm256_mask_storeu_epi16($to, (__mmask16)tw_low_bits($count), _mm512_cvtepi32_epi16($x))",
  },
  {
    types = { ["s8 s32"] = "epi8", ["u8 s32"] = "epu8" },
    load = "_mm512_cvt@_epi32(_mm_loadu_si128((const void *)$from))",
    load_part = "_mm512_cvt@_epi32(_mm_maskz_loadu_epi8((__mmask16)tw_low_bits($count), $from))",
  },
  {
    types = { f32 = "" },
    zero_nan = {
      "const __m512i size = _mm512_and_si512(_mm512_castps_si512($x), _mm512_set1_epi32(INT32_MAX));",
      "return _mm512_maskz_mov_ps(_mm512_cmpgt_epi32_mask(_mm512_set1_epi32(0x7f800001), size), $x);",
    },
  },
  x86.look_up("_mm512_broadcast_i32x4"),
  { types = { s8 = "" }, load_groups = "_mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)$from))" },
  { types = { s16 = "" }, load_groups = "_mm512_cvtepi16_epi64(_mm_loadu_si128((const void *)$from))" },
  {
    types = { x8 = "", x16 = "", x32 = "", x64 = "" },
    store_segment = "_mm_storeu_si128((void *)$to, _mm512_extracti32x4_epi32($x, $index))",
    splat_segment = "_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)$from))",
    select_bytes = "_mm512_ternarylogic_epi32($mask, $x, $y, 0xca)",
    zip_segments_low = { "return _mm512_permutex2var_epi64($x, _mm512_set_epi64(11, 10, 3, 2, 9, 8, 1, 0), $y);" },
    zip_segments_high = { "return _mm512_permutex2var_epi64($x, _mm512_set_epi64(15, 14, 7, 6, 13, 12, 5, 4), $y);" },
    load_segments = {
      "__m512i x = _mm512_castsi128_si512(_mm_loadu_si128((const void *)$from));",
      "x = _mm512_inserti32x4(x, _mm_loadu_si128((const void *)($from + $stride)), 1);",
      "x = _mm512_inserti32x4(x, _mm_loadu_si128((const void *)($from + 2 * $stride)), 2);",
      "return _mm512_inserti32x4(x, _mm_loadu_si128((const void *)($from + 3 * $stride)), 3);",
    },
  },
}

---@type VerbGroup[]
local short_parts = {
  {
    types = { f32 = "ps", f64 = "pd" },
    load_part = "_mm#_maskz_loadu_@((__mmask8)tw_low_bits($count), $from)",
    store_part = "_mm#_mask_storeu_@($to, (__mmask8)tw_low_bits($count), $x)",
  },
}

---@type IsaTable
return {
  name = "avx512",
  fallback = "avx2",
  machine = "x86_64",
  guard = x86.guard,
  enabled = "defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)",
  headers = { "<immintrin.h>" },
  prologue = x86.hidden_headers({ "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512vlbw", "avx512vldq" }),
  attributes = '#define @ __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c")))',
  before_return = x86.before_return,
  probe = "__m512i *x = data; *x = _mm512_maskz_loadu_epi8(1, data);",
  vector_bytes = 64,
  segment_bytes = 16,
  registers = 32,
  vectors = { f32 = "__m512", f64 = "__m512d", other = "__m512i" },
  dots = x86.dots,
  tiles = { s16 = { rows = 4, vectors = 4 }, other = { rows = 6, vectors = 4 } },
  unroll = 1, -- with more, gcc 12 spills the accumulators
  strip_bytes = 4096,
  b_prefetch_bytes = 1024, -- Skylake-SP's own prefetcher does not keep L1 ahead of such a tile
  b_bytes = 512 * 1024,
  verbs = list.flatten({ x86.verbs, own }),
  costs = x86.costs_with({ load_segments = { load = 4, alu = 3 }, zip_narrow = { shuffle = 1 } }),
  narrower = { x86.narrower(256, list.flatten({ x86.folding_256, short_parts })), x86.narrower(128, short_parts) },
  core = "skylake-sp",
}
