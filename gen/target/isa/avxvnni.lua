-- VPDPBUSD on 256 bits without AVX-512: Alder Lake, Zen 5 and later.
local x86 = require("gen.target.isa.x86")

---@type IsaExtension
return {
  name = "avxvnni",
  extends = "avx2",
  compilers = "(__GNUC__ >= 11 || __clang_major__ >= 13)", -- LLVM 12 has it, but Apple's clang 12 is older
  enabled = "defined(__AVXVNNI__)",
  prologue = x86.hidden_headers({ "avxvnni" }),
  attributes = '#define @ __attribute__((target("avx2,fma,f16c,avxvnni")))',
  probe = "__m256i *x = data; *x = _mm256_dpbusd_avx_epi32(*x, *x, *x);",
  dots = { s8 = { a = "u8", depth = 4 } },
  tiles = { s8 = { rows = 6, vectors = 2 } },
  costs = x86.costs_with({ load_groups = { load = 1 }, dot_add = { dot = 1 } }),
  core = "sapphire-rapids",
  verbs = {
    {
      types = { s8 = "" },
      load_groups = "_mm256_loadu_si256((const void *)$from)",
      dot_add = { "$acc = _mm256_dpbusd_avx_epi32($acc, $a, $b);", "TW_PIN($acc);", "return $acc;" },
    },
  },
}
