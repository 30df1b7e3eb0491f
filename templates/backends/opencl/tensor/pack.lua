-- The kernel that runs before the tensor cores' where they cannot read an operand in place. It copies that operand into
-- signed lines that run along K.
local operands = require("templates.backends.opencl.operands")
local piece = require("templates.backends.opencl.piece")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local GROUP = 256

local KERNEL = [[
enum { SHARERS = ${group} / TW_CL_LINES, LANES = sizeof(uint8) / sizeof(element) };

/* Past `count` elements, it holds what the flip will turn into zeros. */
TW_VERB uint8 load_piece(const side *from, const global char *first, long count)
{
    if (count >= LANES && tw_has_words(first, 0, from->k_stride, sizeof(element), sizeof(uint4)))
        return (uint8)(((const global uint4 *)first)[0], ((const global uint4 *)first)[1]);
    uint words[8] = {0};
#define PUT(lane, x) words[lane / (LANES / 8)] |= (uint)(${bits})(x) << lane % (LANES / 8) * 8 * sizeof(element)
    if (count >= LANES) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            PUT(lane, *(const global element *)(first + lane * from->k_stride));
    } else {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            PUT(lane, lane < count ? *(const global element *)(first + lane * from->k_stride) : from->flip);
    }
    return (uint8)(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]);
}

/* A work-group takes one run of each of TW_CL_LINES lines. Neighbours go the way that memory is densest. */
TW_VERB void pack_lines(const tw_cl_matmul *x, const global char *operand, bool is_of_a, global char *copies)
{
    const tw_cl_packing *packing = is_of_a ? &x->copy_of_a : &x->copy_of_b;
    ulong matrix = get_group_id(0) - (is_of_a ? 0 : x->items);
    const long first_line = tw_take(&matrix, tw_divide_up(packing->shape.rows, TW_CL_LINES)) * TW_CL_LINES;
    const long run = tw_take(&matrix, packing->shape.cols);
    const tw_share whole = {tw_batch_of(&packing->shape, matrix)};
    side from;
    if (is_of_a)
        see_a(&from, x, operand, &whole);
    else
        see_b(&from, x, operand, &whole);

    const uint item = get_local_id(0);
    const bool along_k = from.line_stride != sizeof(element);
    const uint sharer = along_k ? item % SHARERS : item / TW_CL_LINES;
    const long line = first_line + (along_k ? item / SHARERS : item % TW_CL_LINES);
    global char *copy = copies + tw_at(&packing->strides, whole.batch, line, 0);
    for (uint iteration = 0; iteration < TW_CL_RUN_BYTES / SHARERS / sizeof(uint8); iteration++) {
        const long p = run * (TW_CL_RUN_BYTES / sizeof(element)) + (iteration * SHARERS + sharer) * LANES;
        if (line >= from.lines || p >= (long)x->k)
            break;
        *(global uint8 *)(copy + p * sizeof(element)) =
            load_piece(&from, from.data + line * from.line_stride + p * from.k_stride, x->k - p) ^
            from.flip * 0x01010101U;
    }
}

__attribute__((reqd_work_group_size(${group}, 1, 1)))
${opening}
    if (get_group_id(0) < matmul.items)
        pack_lines(&matmul, a, true, TW_WORKSPACE);
    else
        pack_lines(&matmul, b, false, TW_WORKSPACE);
}
]]

---@param device Device
---@param type string
return function(device, type)
  local frame = operands.frame(text.format("tw_matmul_$_line_up", type))
  local record = { role = "tensor_pack", block = { rows = 1, cols = 1 }, group_size = GROUP }
  operands.add(device, type, frame, record, function(k)
    operands.define(k, type, frame)
    k:text(KERNEL, { opening = frame.opening, group = GROUP, bits = piece.WORDS[types.get(type).size] })
  end)
end
