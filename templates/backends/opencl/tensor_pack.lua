-- The packing kernel that runs before the tensor cores' kernel. It copies an operand into lines that run along K, and
-- adds up those lines for the zero points' terms.
local operands = require("templates.backends.opencl.operands")
local piece = require("templates.backends.opencl.piece")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local GROUP = 256

local KERNEL = [[
enum { SHARERS = ${group} / TW_CL_LINES, LANES = sizeof(uint8) / sizeof(element) };

/* Of 32 signed bytes, taken as unsigned ones in the halves of a word. */
TW_VERB uint sum_of_bytes(uint8 x)
{
    x ^= 0x80808080U;
    const uint8 pairs = (x & 0xff00ffU) + (x >> 8 & 0xff00ffU);
    const uint4 fours = pairs.lo + pairs.hi;
    const uint halves = fours.x + fours.y + fours.z + fours.w;
    return (halves & 0xffff) + (halves >> 16) - 32 * 128;
}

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

/* A work-group takes one run of each of TW_CL_LINES lines. Neighbours go the way that memory is densest.
 * Leaves this work-item's share of a sum in `totals`. One work-item of each line is told where the whole must go. */
TW_VERB global uint *pack_lines(const tw_cl_matmul *x, const global char *operand, bool is_of_a, global char *records,
                             local uint (*totals)[SHARERS], uint *own_line)
{
    const tw_cl_packing *packing = is_of_a ? &x->packed_a : &x->packed_b;
    const bool is_copied = x->copied >> !is_of_a & 1, is_summed = (is_of_a ? x->b_zero : x->a_zero) != 0;
    ulong matrix = get_group_id(0) - (is_of_a ? 0 : x->items);
    const long first_line = tw_take(&matrix, tw_divide_up(packing->shape.rows, TW_CL_LINES)) * TW_CL_LINES;
    const long run = tw_take(&matrix, packing->shape.cols);
    const long4 batch = tw_batch_of(&packing->shape, matrix);
    side from;
    if (is_of_a)
        see_a(&from, x, operand, batch);
    else
        see_b(&from, x, operand, batch);

    const uint item = get_local_id(0);
    const bool along_k = from.line_stride != sizeof(element);
    const uint own = along_k ? item / SHARERS : item % TW_CL_LINES;
    const uint share = along_k ? item % SHARERS : item / TW_CL_LINES;
    const long line = first_line + own;
    global char *record = records + tw_at(&packing->strides, batch, line, 0);
    uint total = 0;
    for (uint iteration = 0; iteration < TW_CL_RUN_BYTES / SHARERS / sizeof(uint8); iteration++) {
        const long p = run * (TW_CL_RUN_BYTES / sizeof(element)) + (iteration * SHARERS + share) * LANES;
        if (line >= from.lines || p >= (long)x->k)
            break;
        const uint8 words = load_piece(&from, from.data + line * from.line_stride + p * from.k_stride, x->k - p) ^
                            from.flip * 0x01010101U;
        if (is_copied)
            *(global uint8 *)(record + p * sizeof(element)) = words;
        total += sum_of_bytes(words);
    }
    totals[own][share] = total;
    *own_line = own;
    return is_summed && share == 0 && line < from.lines ? (global uint *)(record + packing->strides.col) + run : 0;
}

__attribute__((reqd_work_group_size(${group}, 1, 1)))
${opening}
    local uint totals[TW_CL_LINES][SHARERS];
    global char *records = tw_next_line(workspace + matmul.workspace_at);
    uint own, total = 0;
    global uint *sum = get_group_id(0) < matmul.items ? pack_lines(&matmul, a, true, records, totals, &own)
                                                       : pack_lines(&matmul, b, false, records, totals, &own);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int share = 0; share < SHARERS; share++)
        total += totals[own][share];
    if (sum != 0)
        *sum = total;
}
]]

---@param device Device
---@param type string
return function(device, type)
  local frame = operands.frame(text.format("tw_matmul_$_line_up", type))
  local record = { role = "tensor_pack", block = { rows = 1, cols = 1 }, group_size = GROUP, local_bytes = 4 * GROUP }
  operands.add(device, type, frame, record, function(k)
    operands.define(k, type, frame)
    k:text(KERNEL, { opening = frame.opening, group = GROUP, bits = piece.WORDS[types.get(type).size] })
  end)
end
