-- VPDPBUSD on 512 bits: Cascade Lake, Zen 4 and later.
local x86 = require("gen.target.isa.x86")

---@type IsaExtension
return {
  name = "avx512vnni",
  extends = "avx512",
  enabled = "defined(__AVX512VNNI__)",
  prologue = require("gen.target.isa.avx512").prologue .. x86.hidden_headers({ "avx512vnni" }),
  attributes = '#define @ __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c,avx512vnni")))',
  probe = "__m512i *x = data; *x = _mm512_dpbusd_epi32(*x, *x, *x);",
  dots = { s8 = { a = "u8", depth = 4 } },
  tiles = { s8 = { rows = 6, vectors = 4 } },
  costs = x86.costs_with({ load_groups = { load = 1 }, dot_add = { dot = 1 } }),
  core = "sapphire-rapids",
  verbs = {
    {
      types = { s8 = "" },
      load_groups = "_mm512_loadu_si512((const void *)$from)",
      dot_add = { "$acc = _mm512_dpbusd_epi32($acc, $a, $b);", "TW_PIN($acc);", "return $acc;" },
    },
  },
}
