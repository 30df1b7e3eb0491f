-- Matmul with a few rows or a few columns, where the time goes into reading the other operand once.
local operands = require("templates.backends.opencl.operands")
local piece = require("templates.backends.opencl.piece")
local types = require("gen.lang.types")

local GROUP = 256

local KERNEL = [[
/* A work-item multiplies FEW lines of the smaller operand by WIDE lines of the larger, a square of WIDE x WIDE at a
 * time. It loads each square as WIDE vectors, which lie along K or across the lines, as memory has them. */
enum { FEW = ${few}, WIDE = ${wide} };

TW_VERB bool has_vectors(const side *x, bool along_k)
{
    const long spacing = along_k ? x->k_stride : x->line_stride, stride = along_k ? x->line_stride : x->k_stride;
    return tw_has_words(x->data, stride, spacing, sizeof(element), sizeof(vector));
}

TW_VERB void add_square(acc_type accs[FEW][WIDE], const side *few, const side *many, long p, bool along_k)
{
    vector square[WIDE];
#pragma unroll
    for (int at = 0; at < WIDE; at++) {
        const long offset = along_k ? at * many->line_stride + p * (long)sizeof(element) : (p + at) * many->k_stride;
        square[at].word = ((const global vector *)(many->data + offset))->word;
    }
#pragma unroll
    for (int f = 0; f < FEW; f++) {
        const global char *line = few->data + min((long)f, few->lines - 1) * few->line_stride;
        vector x;
        if (has_vectors(few, true))
            x.word = ((const global vector *)(line + p * sizeof(element)))->word;
        else
#pragma unroll
            for (int d = 0; d < WIDE; d++)
                x.lanes[d] = *(const global element *)(line + (p + d) * few->k_stride);
#pragma unroll
        for (int d = 0; d < WIDE; d++)
#pragma unroll
            for (int w = 0; w < WIDE; w++)
                accs[f][w] = accumulate(accs[f][w], to_factor(few, x.lanes[d]),
                                        to_factor(many, along_k ? square[w].lanes[d] : square[d].lanes[w]));
    }
}

/* The same for one k, at an edge or with any strides. */
TW_VERB void add_factors(acc_type accs[FEW][WIDE], const side *few, const side *many, long p)
{
#pragma unroll
    for (int w = 0; w < WIDE; w++) {
        const factor y = factor_at(many, w, p);
#pragma unroll
        for (int f = 0; f < FEW; f++)
            accs[f][w] = accumulate(accs[f][w], factor_at(few, f, p), y);
    }
}

TW_VERB void skip_lines(side *x, long count)
{
    x->data += count * x->line_stride;
    x->lines -= count;
}

/* k_lanes work-items take the squares along K in turn, and they are neighbours if the operand is dense along K. */
${opening}
    local acc_type shares[WIDE][${pitch}];
    const int item = get_local_id(0), lanes = matmul.k_lanes, blocks = get_local_size(0) / lanes;
    const bool along_k = matmul.is_along_k, has_few_rows = matmul.shape.rows <= matmul.shape.cols;
    const int lane = along_k ? item % lanes : item / blocks, own = along_k ? item / lanes : item % blocks;
    ulong index = get_group_id(0) * blocks + own;
    const bool has_work = index < matmul.items;
    const long first = tw_take(&index, tw_divide_up(max(matmul.shape.rows, matmul.shape.cols), WIDE)) * WIDE;
    const long first_few = tw_take(&index, tw_divide_up(min(matmul.shape.rows, matmul.shape.cols), FEW)) * FEW;
    tw_share share;
    side few, many;
    tw_find_share(&share, &matmul, has_work ? index : 0);
    if (has_few_rows) {
        see_a(&few, &matmul, a, &share);
        see_b(&many, &matmul, b, &share);
    } else {
        see_b(&few, &matmul, b, &share);
        see_a(&many, &matmul, a, &share);
    }
    skip_lines(&few, first_few);
    skip_lines(&many, first);

    acc_type accs[FEW][WIDE] = {{0}};
    const long k = has_work ? share.k : 0, whole = many.lines >= WIDE && has_vectors(&many, along_k) ? k - WIDE : -1;
    long p = lane * WIDE;
    if (along_k)
        for (; p <= whole; p += lanes * WIDE)
            add_square(accs, &few, &many, p, true);
    else
        for (; p <= whole; p += lanes * WIDE)
            add_square(accs, &few, &many, p, false);
    for (; p < k; p += lanes * WIDE)
#pragma unroll 1
        for (long q = p; q < min(p + WIDE, k); q++)
            add_factors(accs, &few, &many, q);

    /* The shares of an accumulator are added in the order of their lanes, so the result repeats. */
#pragma unroll 1
    for (int f = 0, chosen = 1; f < FEW; f++, chosen *= 2) {
#pragma unroll
        for (int at = 0; at < FEW * WIDE; at++)
            if (chosen >> at / WIDE & 1) /* a comparison with f would move the accumulators out of their registers */
                shares[at % WIDE][item] = accs[at / WIDE][at % WIDE];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int w = lane; has_work && f < few.lines && w < min((long)WIDE, many.lines); w += lanes) {
            acc_type acc = 0;
            for (int other = 0; other < lanes; other++)
                acc += shares[w][along_k ? own * lanes + other : other * blocks + own];
            TW_FINISH(acc, &share, has_few_rows ? first_few + f : first + w, has_few_rows ? first + w : first_few + f);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
]]

local skinny = {}

---The elements in a vector of each type: 16 bytes, as far as the registers allow.
skinny.WIDE = { s8 = 8, s16 = 4, f16 = 8, bf16 = 8, f32 = 4, f64 = 2 }

---@param device Device
---@param type string
---@param block Block the lines of the smaller operand, and those of the larger
---@param frame Frame
---@return DeviceKernel
function skinny.add(device, type, block, frame)
  local pitch = GROUP + (block.cols > 1 and 1 or 0) -- so that the lanes add up their shares from different banks
  local acc_bytes = types.get(require("templates.gemm.dot").signature(type).acc).size
  local record = { role = "skinny", block = block, local_bytes = block.cols * pitch * acc_bytes }
  return operands.add(device, type, frame, record, function(k)
    piece.declare(k, "vector", type, block.cols)
    operands.define(k, type, frame)
    k:text(KERNEL, { opening = frame.opening, few = block.rows, wide = block.cols, pitch = pitch })
  end)
end

return skinny
