-- One work-item of OpenCL C. templates/backends/opencl/prelude.cl makes that language enough like C11 for the scalar
-- table to serve.

---@type IsaExtension
return {
  name = "opencl",
  extends = "scalar",
  headers = {},
  before_loop = "",
  constant_space = "constant",
  -- A GPU has only 32-bit registers, and a narrower variable costs an instruction each time that it is set.
  vectors = { u8 = "int", s8 = "int", u16 = "int", s16 = "int" },
  verbs = {
    -- The prelude turns contraction off.
    {
      types = { f32 = "tw_multiply_add", f64 = "fma" },
      multiply_rounded = "$x * $y",
      multiply_add = "@($x, $y, $acc)",
    },
    { types = { f32 = "" }, multiply_subnormal = "tw_multiply_subnormal($x, $y)" },
    { types = { f32 = "" }, add = "$x + $y", subtract = "$x - $y", multiply = "$x * $y" },
    { types = { ["s32 f32"] = "convert_float_rte", ["f32 s32"] = "convert_int_sat_rte" }, convert = "@($x)" },
    { types = { ["s32 f32"] = "" }, power_of_two = "as_float(($x + 127) << 23)" },
    {
      types = { u8 = "", s8 = "", u16 = "", s16 = "" },
      max = "max($x, (int)$limit)",
      min = "min($x, (int)$limit)",
      shift_right = "$x >> $count",
      shift_right_by = "$x >> $count",
    },
    { types = { s8 = "INT8", s16 = "INT16" }, add_saturated = "clamp($x + $y, @_MIN, @_MAX)" },
    {
      types = { ["u8 u16"] = "", ["u8 s16"] = "", ["s8 s16"] = "", ["s16 s32"] = "" },
      wide_difference_low = "$x - $y",
      wide_product_low = "$x * $y",
    },
    {
      types = {
        ["u16 u8"] = "0, UINT8_MAX",
        ["s16 u8"] = "0, UINT8_MAX",
        ["s16 s8"] = "INT8_MIN, INT8_MAX",
        ["s32 s16"] = "INT16_MIN, INT16_MAX",
      },
      narrow_saturated = "clamp((int)$low, @)",
    },
  },
}
