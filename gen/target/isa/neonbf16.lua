-- BFDOT: Cortex-A510, A710, Neoverse V1, Apple's M2 and later.
local arm = require("gen.target.isa.arm")

---@type IsaExtension
return {
  name = "neonbf16",
  extends = "neon",
  compilers = arm.compilers("__ARM_FEATURE_BF16_VECTOR_ARITHMETIC"),
  enabled = "defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)",
  attributes = arm.attributes("bf16", "__ARM_FEATURE_BF16_VECTOR_ARITHMETIC"),
  probe = "float32x4_t *x = data; *x = vbfdotq_f32(*x, vreinterpretq_bf16_f32(*x), vreinterpretq_bf16_f32(*x));",
  dots = { bf16 = { a = "bf16", depth = 2, vector = "uint16x8_t" } },
  costs = arm.costs_with_a_dot(require("gen.target.isa.neon").costs),
  core = "neoverse-v2",
  verbs = {
    {
      types = { bf16 = "vreinterpretq_bf16_u16" },
      splat_group = {
        "uint32_t group;",
        "memcpy(&group, $from, sizeof group);",
        "return vreinterpretq_u16_u32(vdupq_n_u32(group));",
      },
      load_groups = "vld1q_u16($from)",
      dot_add = "vbfdotq_f32($acc, @($b), @($a))",
      dot_add_lane = "vbfdotq_laneq_f32($acc, @($b), @($a), $lane)",
    },
  },
}
