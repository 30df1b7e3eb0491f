-- The RISC-V vector extension, version 1.0. Our vector is 32 bytes in a group of two registers, which hold at least
-- that on any CPU, and each instruction is given that length. With longer registers the vector lies at the start of the
-- group, so its high half is found by sliding, and never by taking the second register.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local BYTES = 32

---@param type string
---@return table<string, Printable> the names that the intrinsics have for it
local function names_of(type)
  local element = types.get(type)
  local kind, bits = element.float and "float" or type:find("^s") and "int" or "uint", 8 * element.size
  return {
    e = element.ctype,
    bits = bits,
    min = element.min,
    max = element.max,
    vl = BYTES / element.size,
    t = kind:sub(1, 1) .. bits, -- as in i16, which `m2` completes for a vector and `m1` for half of one
    v = "v" .. kind .. bits,
    f = element.float and "f" or "",
    u = kind == "uint" and "u" or "",
    x = element.float and "f" or "x",
  }
end

local verbs, vectors = {}, {}

---Spells the same verbs for several keys. `${t}` and so on are the names of a key's last type, `${t0}` of its first.
---@param keys string[]
---@param patterns table<string, Pattern>
local function add(keys, patterns)
  for _, key in ipairs(keys) do
    local fields, group = names_of(key:match("%S+$")), { types = { [key] = "" } } ---@type table, VerbGroup
    for name, spelling in pairs(names_of(key:match("^%S+"))) do
      fields[name .. "0"] = spelling
    end
    local function fill(line)
      return (text.fill(line, fields):gsub("%.v", "__riscv_v"))
    end
    for verb, pattern in pairs(patterns) do
      group[verb] = type(pattern) == "table" and list.map(pattern, fill) or fill(pattern)
    end
    verbs[#verbs + 1] = group
  end
end

local INTEGERS, FLOATS, RAW =
  { "u8", "s8", "u16", "s16", "s32", "s64" }, { "f32", "f64" }, { "x8", "x16", "x32", "x64" }
for _, type in ipairs(list.flatten({ INTEGERS, FLOATS, RAW })) do
  vectors[type] = names_of(type).v .. "m2_t"
end

-- In the patterns, `.v` stands for the prefix __riscv_v of every intrinsic.
add(list.flatten({ INTEGERS, FLOATS }), {
  zero = ".v${f}mv_v_${x}_${t}m2(0, ${vl})",
  splat = ".v${f}mv_v_${x}_${t}m2((${e})$x, ${vl})",
  load = ".vle${bits}_v_${t}m2($from, ${vl})",
  store = ".vse${bits}($to, $x, ${vl})",
  load_part = ".vle${bits}_tu(.v${f}mv_v_${x}_${t}m2(0, ${vl}), $from, $count)",
  store_part = ".vse${bits}($to, $x, $count)",
  add = ".v${f}add($x, $y, ${vl})",
  subtract = ".v${f}sub($x, $y, ${vl})",
  multiply = ".v${f}mul($x, $y, ${vl})",
})
add(INTEGERS, {
  max = ".vmax${u}($x, $limit, ${vl})",
  min = ".vmin${u}($x, $limit, ${vl})",
  add_saturated = ".vsadd${u}($x, $y, ${vl})",
  bit_and = ".vand($x, $y, ${vl})",
  bit_xor = ".vxor($x, $y, ${vl})",
  shift_left = ".vsll($x, $count, ${vl})",
  shift_right = ".vsra($x, $count, ${vl})",
  shift_right_by = ".vsra($x, (size_t)$count, ${vl})",
  shift_right_nearest_by = ".vssra($x, (size_t)($count), __RISCV_VXRM_RNU, ${vl})",
})
add({ "u8", "u16" }, {
  shift_right = ".vsrl($x, $count, ${vl})",
  shift_right_by = ".vsrl($x, (size_t)$count, ${vl})",
  shift_right_nearest_by = ".vssrl($x, (size_t)($count), __RISCV_VXRM_RNU, ${vl})",
})
add({ "u16" }, { multiply_high = ".vmulhu($x, $y, ${vl})" })
add({ "u8" }, { look_up = ".vluxei8($table, $x, ${vl})" })
add({ "s8" }, { look_up = ".vluxei8((const int8_t *)$table, .vreinterpret_u8m2($x), ${vl})" })
add({ "s32" }, {
  total = ".vmv_x(.vredsum($x, .vmv_s_x_i32m1(0, 1), ${vl}))",
  doubling_high = ".vsmul($x, $y, __RISCV_VXRM_RDN, ${vl})",
  doubling_high_nearest = ".vsmul($x, $y, __RISCV_VXRM_RNU, ${vl})",
  shift_right_nearest = ".vssra($x, .vreinterpret_u32m2($counts), __RISCV_VXRM_RNU, ${vl})",
  shift_left_saturated = {
    "const vint64m4_t wide = .vsll(.vsext_vf2($x, ${vl}), .vzext_vf2(.vreinterpret_u32m2($counts), ${vl}), ${vl});",
    "return .vnclip(wide, 0, __RISCV_VXRM_RNU, ${vl});",
  },
})

add(FLOATS, {
  divide = ".vfdiv($x, $y, ${vl})",
  multiply_rounded = ".vfmul($x, $y, ${vl})",
  multiply_add = ".vfmacc($acc, $x, $y, ${vl})",
  -- VFMAX would drop a NaN.
  max = { "return .vmerge($x, $limit, .vmflt($x, $limit, ${vl}), ${vl});" },
  min = { "return .vmerge($x, $limit, .vmflt($limit, $x, ${vl}), ${vl});" },
  total = ".vfmv_f(.vfredosum($x, .vfmv_s_f_${t}m1(0, 1), ${vl}))",
})
add({ "f32" }, {
  zero_nan = {
    "const vint32m2_t size = .vand(.vreinterpret_i32m2($x), INT32_MAX, ${vl});",
    "return .vfmerge($x, 0.0F, .vmsgt(size, 0x7f800000, ${vl}), ${vl});",
  },
})
add({ "s32 f32" }, {
  convert = ".vfcvt_f($x, ${vl})",
  reinterpret = ".vreinterpret_f32m2($x)",
  power_of_two = ".vreinterpret_f32m2(.vsll(.vadd($x, 127, ${vl}), 23, ${vl}))",
})
add({ "f32 s32" }, {
  convert = ".vfcvt_x($x, ${vl})",
  convert_away = ".vfcvt_x($x, __RISCV_FRM_RMM, ${vl})",
  reinterpret = ".vreinterpret_i32m2($x)",
})

---@param x string a vector of a key's first type
---@param side "low"|"high"
---@param lanes? string in the high half
---@return string
local function half(x, side, lanes)
  return ".vlmul_trunc_${t0}m1("
    .. (side == "high" and ".vslidedown(" .. x .. ", " .. lanes .. ", " .. lanes .. ")" or x)
    .. ")"
end

for _, side in ipairs({ "low", "high" }) do
  local x, y = half("$x", side, "${vl}"), half("$y", side, "${vl}")
  add({ "u8 u16", "s8 s16", "s16 s32", "s32 s64" }, {
    ["widen_" .. side] = ".vwcvt${u}_x(" .. x .. ", ${vl})",
    ["wide_difference_" .. side] = ".vwsub${u}_vv(" .. x .. ", " .. y .. ", ${vl})",
    ["wide_product_" .. side] = ".vwmul${u}(" .. x .. ", " .. y .. ", ${vl})",
  })
  add(
    { "u8 s16" },
    { ["wide_difference_" .. side] = ".vreinterpret_i16m2(.vwsubu_vv(" .. x .. ", " .. y .. ", ${vl}))" }
  )

  -- x + y + y * (2^bits - 1) has x in the low half of each wide lane, and y in the high half.
  add({ "x8", "x16", "x32" }, {
    ["zip_" .. side] = {
      "const ${v}m1_t even = " .. half("$x", side, "${vl} / 2") .. ", odd = " .. half("$y", side, "${vl} / 2") .. ";",
      "return .vreinterpret_${t}m2(.vwmaccu(.vwaddu_vv(even, odd, ${vl} / 2), UINT${bits}_MAX, odd, ${vl} / 2));",
    },
  })
  add({ "x64" }, {
    ["zip_" .. side] = {
      "const vuint64m2_t lane = .vid_v_u64m2(4), index = .vadd(.vsrl(lane, 1, 4), "
        .. (side == "high" and 2 or 0)
        .. ", 4);",
      "return .vrgather_mu(.vmsne(.vand(lane, 1, 4), 0, 4), .vrgather($x, index, 4), $y, index, 4);",
    },
  })
end
add({ "x8" }, { load = ".vle8_v_u8m2((const uint8_t *)$from, 32)", store = ".vse8((uint8_t *)$to, $x, 32)" })
add({ "x16", "x32", "x64" }, {
  load = ".vreinterpret_${t}m2(.vle8_v_u8m2((const uint8_t *)$from, 32))",
  store = ".vse8((uint8_t *)$to, .vreinterpret_u8m2($x), 32)",
})
add({ "s16 s32" }, {
  multiply_add_wide = {
    "$acc = .vwmacc($acc, " .. half("$x", "low") .. ", " .. half("$y", "low") .. ", ${vl});",
    "return .vwmacc($acc, " .. half("$x", "high", "${vl}") .. ", " .. half("$y", "high", "${vl}") .. ", ${vl});",
  },
})

-- The two parts are joined in a group of four registers, and narrowed together.
local JOINED = ".vslideup(.vlmul_ext_${t0}m4($low), .vlmul_ext_${t0}m4($high), ${vl0}, ${vl})"
add({ "u16 u8", "s16 s8", "s32 s16", "s64 s32" }, {
  narrow_fitting = ".vncvt_x(" .. JOINED .. ", ${vl})",
  narrow_wrapped = ".vncvt_x(" .. JOINED .. ", ${vl})",
  narrow_saturated = ".vnclip${u}(" .. JOINED .. ", 0, __RISCV_VXRM_RNU, ${vl})",
})
add({ "s16 u8" }, {
  narrow_saturated = ".vnclipu(.vreinterpret_u16m4(.vmax(" .. JOINED .. ", 0, ${vl})), 0, __RISCV_VXRM_RNU, ${vl})",
})
add({ "s32 s8", "s32 u8" }, { saturate = ".vmin(.vmax($x, ${min}, 8), ${max}, 8)" })

-- Loads that widen, and stores that narrow. Each is spelled for a whole vector and for part of one.
for key, widen in pairs({
  ["u8 u16"] = { ".vzext_vf2(%s, ${vl})", "m1" },
  ["u8 s16"] = { ".vreinterpret_i16m2(.vzext_vf2(%s, ${vl}))", "m1" },
  ["s8 s16"] = { ".vsext_vf2(%s, ${vl})", "m1" },
  ["s16 s32"] = { ".vsext_vf2(%s, ${vl})", "m1" },
  ["u8 s32"] = { ".vreinterpret_i32m2(.vzext_vf4(%s, ${vl}))", "mf2" },
  ["s8 s32"] = { ".vsext_vf4(%s, ${vl})", "mf2" },
}) do
  add({ key }, {
    load = widen[1]:format(".vle${bits0}_v_${t0}" .. widen[2] .. "($from, ${vl})"),
    load_part = widen[1]:format(".vle${bits0}_tu(.vmv_v_x_${t0}" .. widen[2] .. "(0, ${vl}), $from, $count)"),
  })
end
for verb, count in pairs({ store = "${vl}", store_part = "$count" }) do
  add({ "u8 s32", "s8 s32" }, { [verb] = ".vse8((int8_t *)$to, .vncvt_x(.vncvt_x($x, 8), 8), " .. count .. ")" })
  add({ "s16 s32" }, { [verb] = ".vse16($to, .vncvt_x($x, 8), " .. count .. ")" })
  add({ "s16 u16" }, { [verb] = ".vse16((uint16_t *)$to, $x, " .. count .. ")" })
end

-- The dot instruction is a widening multiply-add, by an element of A in a general register. For a depthwise
-- convolution it is by a vector of A.
add({ "s8", "s16" }, { splat_group = "*$from" })
add({ "s8", "s8 s8" }, { load_groups = ".vsext_vf2(.vle8_v_i8mf2($from, 8), 8)", dot_add = ".vwmacc($acc, $a, $b, 8)" })
add({ "s16" }, { load_groups = ".vsext_vf2(.vle16_v_i16mf2($from, 4), 4)", dot_add = ".vwmacc($acc, $a, $b, 4)" })

---@type IsaTable
return {
  name = "rvv",
  fallback = "scalar",
  machine = "riscv",
  guard = "defined(__riscv) && __riscv_xlen == 64",
  compilers = "(__clang_major__ >= 19)",
  unmet = "only clang 19 or later can build it",
  enabled = "defined(__riscv_v)",
  headers = { "<riscv_vector.h>" },
  attributes = '#define @ __attribute__((target("arch=+v")))',
  probe = "__riscv_vse32(data, __riscv_vsmul(__riscv_vle32_v_i32m2(data, 8), 1, __RISCV_VXRM_RNU, 8), 8);",
  vector_bytes = BYTES,
  segment_bytes = BYTES,
  registers = 16,
  vectors = vectors,
  dots = {
    s8 = {
      a = "s8",
      depth = 1,
      vector = "vint16m1_t",
      scalar = "int16_t",
      for_depthwise = { a = "s8", depth = 1, vector = "vint16m1_t", key = "s8 s8" },
    },
    s16 = { a = "s16", depth = 1, vector = "vint32m1_t", scalar = "int32_t" },
  },
  tiles = { other = { rows = 6, vectors = 2 } },
  in_flight = 4,
  unroll = 2,
  strip_bytes = 1024,
  b_bytes = 128 * 1024,
  core = "spacemit-x60",
  verbs = verbs,
  costs = {
    divide = { multiply = 12 },
    total = { alu = 8 },
    look_up = { load = 16 },
    splat_group = {},
    load_groups = { load = 0.5, alu = 0.5 },
    saturate = { alu = 2 },
    shift_left_saturated = { alu = 8 },
    multiply_add_wide = { integer = 2, shuffle = 2 },
    zip_low = { alu = 1, integer = 1 },
    zip_high = { alu = 1, integer = 1, shuffle = 2 },
    narrow_fitting = { shuffle = 4 },
    narrow_wrapped = { shuffle = 4 },
    narrow_saturated = { shuffle = 4 },
  },
}
