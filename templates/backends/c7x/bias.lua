-- A bias as one more tile of B. As in TI's own layers, its rows meet constant columns of A, the place values:
--
--     bias = 1 * low + W * middle + W * high + ... + W * high        (T terms)
--
-- W has only its top bit set, and so is negative unless A is unsigned. The digits reach any s32 except for bytes, which
-- reach about 2^20 where T is 64, and half of that where it is 32.
local mma = require("templates.backends.c7x.mma")

local LAY_OUT = [[
const int32_t sign = job->a_is_unsigned ? 1 : -1;
int${bits}_t *to = (int${bits}_t *)tiles, digits[3][${T}];
bool fits = true;
TW_VECTOR_AT(${e}, to) = __duplicate((int${bits}_t)INT${bits}_MIN);
to[0] = 1;
for (size_t left = 0; left < job->n; left += ${T}) {
    for (size_t j = 0; j < ${T}; j++) {
        const int32_t bias = left + j < job->n ? job->bias[left + j] : 0, low = bias & INT${bits}_MAX;
        const int32_t rest = (bias >> (${bits} - 1)) * sign, high = rest / (${T} - 2);
        digits[0][j] = (int${bits}_t)low;
        digits[1][j] = (int${bits}_t)(rest - high * (${T} - 2));
        digits[2][j] = (int${bits}_t)high;
        fits &= digits[2][j] == high;
    }
    for (size_t r = 0; r < ${T}; r++) {
        to += ${T};
        if (job->b_is_transposed) {
            TW_VECTOR_AT(${e}, to) = __duplicate(digits[2][r]);
            to[0] = digits[0][r], to[1] = digits[1][r];
        } else {
            TW_VECTOR_AT(${e}, to) = TW_VECTOR_FROM(${e}, digits[tw_min(r, 2)]);
        }
    }
}
job->bias_tiles = (const char *)tiles;
return fits;
]]

---Defines a tw_mma_bias_fn, and returns its name.
---@param file SourceFile
---@param type string
---@return string
return function(file, type)
  local name = file:symbol(type, "lay_out_bias")
  if file:claim(name) then
    local fields = mma.of(file:builder(), type).fields
    fields.e = file.isa:vector_ctype(type)
    file.body:comment("Writes the place values, and then a tile of the bias's digits for each tile of columns.")
    file.body:define("static bool " .. name .. "(tw_mma_job *job, void *tiles)", function()
      file.body:text(LAY_OUT, fields)
    end)
  end
  return name
end
