-- SDOT: Cortex-A55, A75 and later.
local arm = require("gen.target.isa.arm")

---@type IsaExtension
return {
  name = "neondot",
  extends = "neon",
  compilers = arm.compilers("__ARM_FEATURE_DOTPROD"),
  enabled = "defined(__ARM_FEATURE_DOTPROD)",
  attributes = arm.attributes("dotprod", "__ARM_FEATURE_DOTPROD"),
  probe = "int32x4_t *x = data; *x = vdotq_s32(*x, vdupq_n_s8(1), vld1q_s8(data));",
  dots = { s8 = { a = "s8", depth = 4, vector = "int8x16_t", four_vectors = "int8x16x4_t" } },
  tiles = { s8 = { rows = 5, vectors = 4 } },
  costs = arm.costs_with_a_dot(require("gen.target.isa.neon").costs),
  verbs = {
    {
      types = { s8 = "" },
      splat_group = {
        "int32_t group;",
        "memcpy(&group, $from, sizeof group);",
        "return vreinterpretq_s8_s32(vdupq_n_s32(group));",
      },
      load_groups = "vld1q_s8($from)",
      load_four_groups = "vld1q_s8_x4($from)",
      dot_add = "vdotq_s32($acc, $b, $a)",
      dot_add_lane = "vdotq_laneq_s32($acc, $b, $a, $lane)",
    },
  },
}
