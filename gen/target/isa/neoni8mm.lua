-- SMMLA, which multiplies 2 x 8 bytes by 8 x 2: Cortex-A510, A710, Neoverse V1 and later.
local arm = require("gen.target.isa.arm")

---@type IsaExtension
return {
  name = "neoni8mm",
  extends = "neon",
  fallback = "neondot",
  compilers = arm.compilers("__ARM_FEATURE_MATMUL_INT8"),
  enabled = "defined(__ARM_FEATURE_MATMUL_INT8)",
  attributes = arm.attributes("i8mm", "__ARM_FEATURE_MATMUL_INT8"),
  probe = "int32x4_t *x = data; *x = vmmlaq_s32(*x, vdupq_n_s8(1), vld1q_s8(data));",
  dots = { s8 = { a = "s8", depth = 8, rows = 2, vector = "int8x16_t" } },
  tiles = { s8 = { rows = 6, vectors = 4 } },
  costs = arm.costs_with_a_dot(require("gen.target.isa.neon").costs),
  core = "neoverse-v2",
  verbs = {
    {
      types = { s8 = "" },
      splat_group = "vld1q_s8($from)",
      splat_two_groups = "vcombine_s8(vld1_s8($from), vld1_s8($from + $stride))",
      load_groups = "vld1q_s8($from)",
      dot_add = "vmmlaq_s32($acc, $a, $b)",
    },
    {
      types = { s32 = "" },
      low_halves = "vreinterpretq_s32_s64(vzip1q_s64(vreinterpretq_s64_s32($x), vreinterpretq_s64_s32($y)))",
      high_halves = "vreinterpretq_s32_s64(vzip2q_s64(vreinterpretq_s64_s32($x), vreinterpretq_s64_s32($y)))",
    },
  },
}
