-- VDPBF16PS: Cooper Lake, Zen 4 and later. Its operands are held as integers, since compilers differ on their own type.
local x86 = require("gen.target.isa.x86")

---@type IsaExtension
return {
  name = "avx512bf16",
  extends = "avx512",
  compilers = "(defined(__AVX512BF16__) || __GNUC__ >= 10 || __clang_major__ >= 9)",
  enabled = "defined(__AVX512BF16__)",
  prologue = require("gen.target.isa.avx512").prologue .. x86.hidden_headers({ "avx512bf16" }),
  attributes = '#define @ __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c,avx512bf16")))',
  probe = "__m512 *x = data; *x = _mm512_dpbf16_ps(*x, (__m512bh)*x, (__m512bh)*x);",
  dots = { bf16 = { a = "bf16", depth = 2, vector = "__m512i" } },
  costs = x86.costs_with({ load_groups = { load = 1 }, dot_add = { dot = 1 } }),
  core = "zen5",
  verbs = {
    {
      types = { bf16 = "" },
      splat_group = { "int32_t group;", "memcpy(&group, $from, sizeof group);", "return _mm512_set1_epi32(group);" },
      load_groups = "_mm512_loadu_si512((const void *)$from)",
      dot_add = "_mm512_dpbf16_ps($acc, (__m512bh)$a, (__m512bh)$b)",
    },
  },
}
