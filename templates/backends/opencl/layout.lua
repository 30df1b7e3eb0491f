-- The layout ops on a device.
local list = require("gen.base.list")
local piece = require("templates.backends.opencl.piece")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local layout = {}

local TRANSPOSE = [[
/* The elements of one column, from as many rows as fill a bank of local memory. */
typedef union cell {
    ${cell_word} word;
    ${ctype} lanes[${stack}];
} cell;

/* A work-group reads a tile along a's rows and writes it along out's, so both sides coalesce. The padding spreads a
 * column of the tile over the banks. */
${opening}
    local cell tile[${side} / ${stack}][${side} + 1];
    ulong index = get_group_id(0);
    const long left = tw_take(&index, tw_divide_up(layout.shape.cols, ${side})) * ${side};
    const long top = tw_take(&index, tw_divide_up(layout.shape.rows, ${side})) * ${side};
    const int rows = min(layout.shape.rows - top, (ulong)${side}), cols = min(layout.shape.cols - left, (ulong)${side});
    const long4 batch = tw_batch_of(&layout.shape, index);
    a += tw_at(&layout.a, batch, top, left);
    out += tw_at(&layout.out, batch, left, top);
    const bool is_whole = rows == ${side} && cols == ${side};

    if (is_whole && tw_has_words(a, layout.a.row, layout.a.col, ${size}, sizeof(piece))) {
        for (uint at = get_local_id(0); at < ${pieces} / 4; at += get_local_size(0)) {
            const int r = at / ${row_pieces} * 4, c = at % ${row_pieces} * ${lanes};
            piece x[4];
#pragma unroll
            for (int down = 0; down < 4; down++)
                x[down].word = *(const global uint4 *)(a + (r + down) * layout.a.row + c * ${size});
#pragma unroll
            for (int made = 0; made < 4 / ${stack} * ${lanes}; made++) {
                const int down = made / ${lanes}, across = made % ${lanes};
                cell y;
#pragma unroll
                for (int lane = 0; lane < ${stack}; lane++)
                    y.lanes[lane] = x[down * ${stack} + lane].lanes[across];
                tile[r / ${stack} + down][c + across].word = y.word;
            }
        }
    } else {
        for (uint at = get_local_id(0); at < rows * ${side}; at += get_local_size(0)) {
            const int r = at / ${side}, c = at % ${side};
            const long from = r * layout.a.row + c * layout.a.col;
            if (c < cols)
                tile[r / ${stack}][c].lanes[r % ${stack}] = *(const global ${ctype} *)(a + from);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_whole && tw_has_words(out, layout.out.row, layout.out.col, ${size}, sizeof(piece))) {
        for (uint at = get_local_id(0); at < ${pieces}; at += get_local_size(0)) {
            const int c = at / ${row_pieces}, r = at % ${row_pieces} * ${lanes}, first = r / ${stack};
            *(global uint4 *)(out + c * layout.out.row + r * ${size}) = (uint4)(${column});
        }
    } else {
        for (uint at = get_local_id(0); at < cols * ${side}; at += get_local_size(0)) {
            const int c = at / ${side}, r = at % ${side};
            const long to = c * layout.out.row + r * layout.out.col;
            if (r < rows)
                *(global ${ctype} *)(out + to) = tile[r / ${stack}][c].lanes[r % ${stack}];
        }
    }
}
]]

local GATHER = [[
/* The piece of a panel from element j on, for any width and layout. Only `filled` of the panel's columns are in a. */
TW_VERB void gather(const tw_cl_layout *layout, global char *out, const global char *a, ulong j, long count,
                    long filled)
{
    const long next_row = layout->a.row - (long)(layout->width - 1) * layout->a.col;
    out += (long)j * layout->out.col;
    long k = tw_take(&j, layout->width);
    a += (long)j * layout->a.row + k * layout->a.col;
#pragma unroll 4
    for (int lane = 0; lane < min(count, ${lanes}L); lane++, out += layout->out.col) {
        *(global ${ctype} *)out = k < filled ? *(const global ${ctype} *)a : 0;
        k = k + 1 == layout->width ? 0 : k + 1;
        a += k == 0 ? next_row : layout->a.col;
    }
}

]]

local ZIP = [[
/* A piece from one word of each of ${width} lines. */
TW_VERB uint4 zip_${width}(const global char *from, long stride)
{
    piece x;
#pragma unroll
    for (int k = 0; k < ${width}; k++, from += stride) {
        const union {
            ${word} word;
            ${ctype} lanes[${lanes} / ${width}];
        } line = {*(const global ${word} *)from};
#pragma unroll
        for (int r = 0; r < ${lanes} / ${width}; r++)
            x.lanes[${width} * r + k] = line.lanes[r];
    }
    return x.word;
}

]]

local CUT = [[
/* out[panel][width * r + k] = a[r][width * panel + k]. A work-item makes four pieces of out, which are `run` apart. */
${opening}
    ulong index = get_global_id(0);
    if (index >= layout.items)
        return;
    const ulong within = tw_take(&index, layout.run), panel = tw_take(&index, layout.panels);
    const ulong first = tw_take(&index, layout.runs) * 4 * layout.run + within,
                length = layout.shape.rows * layout.width;
    const long filled = min(layout.width, layout.shape.cols - panel * layout.width);
    const long4 batch = tw_batch_of(&layout.shape, index);
    a += tw_at(&layout.a, batch, 0, panel * layout.width);
    out += tw_at(&layout.out, batch, panel, 0);

    const bool is_whole = filled == layout.width && (first + 3 * layout.run + 1) * ${lanes} <= length &&
                          tw_has_words(out, 0, layout.out.col, ${size}, sizeof(piece));
    global uint4 *to = (global uint4 *)out + first;
${strategies}
#pragma unroll 1
    for (ulong iteration = 0, j = first * ${lanes}; iteration < 4 && j < length;
         iteration++, j += layout.run * ${lanes})
        gather(&layout, out, a, j, length - j, filled);
}
]]

-- The usual widths move whole words, with four loads in flight before the first is waited for.
local BY_WORDS = [[
    if (is_whole && layout.width == ${width} &&
        tw_has_words(a, layout.a.${other}, layout.a.${dense}, ${size}, ${bytes})) {
        uint4 words[4];
#pragma unroll
        for (int iteration = 0; iteration < 4; iteration++) {
            const global char *from = a + (long)(first + iteration * layout.run) * ${stride};
            words[iteration] = ${load};
        }
#pragma unroll
        for (int iteration = 0; iteration < 4; iteration++)
            to[iteration * layout.run] = words[iteration];
        return;
    }
]]

local ZIPPED_WIDTHS = { 4, 8 }

---@param device Device
---@param record DeviceKernel
---@param frame? Frame
---@param write fun(k: Builder, fields: table<string, Printable>)
---@return DeviceKernel
local function add(device, record, frame, write)
  record.name, record.role = frame and frame.name or record.name, frame and "fixed" or record.role
  local opening = frame and frame.opening
    or text.format("kernel void $(global char *out, const global char *a, const tw_cl_layout layout)\n{", record.name)
  local element = types.get(record.type)
  local lanes = piece.BYTES / element.size
  return device:add(record, function(k)
    piece.declare(k, "piece", record.type, lanes)
    write(k, { opening = opening, ctype = element.ctype, size = element.size, lanes = lanes })
  end)
end

---interleave and transpose1xw, and a transpose where there is no local memory to spare.
---@param device Device
---@param type string raw
---@param frame? Frame
---@return DeviceKernel
function layout.cut(device, type, frame)
  local record = { name = "tw_cut_" .. type, role = "cut", type = type, block = { rows = 1, cols = 1 } }
  return add(device, record, frame, function(k, fields)
    k:text(GATHER, fields)
    fields.width, fields.dense, fields.other, fields.bytes = fields.lanes, "col", "row", piece.BYTES
    fields.stride, fields.load = "layout.a.row", "*(const global uint4 *)from"
    fields.strategies = text.fill(BY_WORDS, fields)
    for _, width in ipairs(ZIPPED_WIDTHS) do
      if width <= fields.lanes then
        local bytes = piece.BYTES / width
        fields.width, fields.dense, fields.other, fields.bytes = width, "row", "col", bytes
        fields.stride, fields.load, fields.word =
          bytes, text.format("zip_$(from, layout.a.col)", width), piece.WORDS[bytes]
        k:text(ZIP, fields)
        fields.strategies = fields.strategies .. text.fill(BY_WORDS, fields)
      end
    end
    k:text(CUT, fields)
  end)
end

---@param device Device
---@param type string raw
---@param frame? Frame
---@return DeviceKernel
function layout.tiled(device, type, frame)
  local size = types.get(type).size
  local side, cell = size == 1 and 128 or 64, math.max(size, 4)
  local record = {
    name = "tw_transpose_" .. type,
    role = "transpose",
    type = type,
    block = { rows = side, cols = side },
    local_bytes = side * (side + 1) * size,
  }
  return add(device, record, frame, function(k, fields)
    fields.side, fields.stack, fields.cell_word = side, cell / size, piece.WORDS[cell]
    fields.row_pieces = side * size / piece.BYTES
    fields.pieces = side * fields.row_pieces
    fields.column = text.join(list.times(piece.BYTES / cell, function(down)
      return text.format("tile[first + $][c].word", down)
    end))
    k:text(TRANSPOSE, fields)
  end)
end

---@param device Device
---@param type string raw
function layout.transpose(device, type)
  layout.tiled(device, type)
  layout.cut(device, type)
end

return layout
