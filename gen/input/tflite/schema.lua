-- The numbers in version 3 of TensorFlow Lite's schema. A field is its slot, its type or that of its elements, and its
-- default unless that is 0.
local text = require("gen.base.text")

local schema = {}

---@param names string
---@return fun(code: number): string
local function enumeration(names)
  local listed = text.matches(names, "%S+")
  return function(code)
    return listed[code + 1] or text.format("number $", code)
  end
end

schema.operator_name = enumeration([[
  ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR
  FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION
  LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH
  CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER
  BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE
  BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM
  ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE
  TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK
  LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD
  RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N
  GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE
  NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL
  PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE
  HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE
  ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU
  DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2
  UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT
]])

schema.type_name = enumeration([[
  float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource variant
  uint32 uint16 int4 bfloat16 int2 uint4 float8_e4m3fn float8_e5m2
]])

schema.activation_name = enumeration("NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT")

schema.MODEL = { version = { 0, "u32" }, operator_codes = { 1 }, subgraphs = { 2 }, buffers = { 4 } }
schema.SUBGRAPH = { tensors = { 0 }, inputs = { 1, "s32" }, outputs = { 2, "s32" }, operators = { 3 } }
schema.BUFFER = { data = { 0 }, offset = { 1, "s64" }, size = { 2, "s64" } }
schema.OPERATOR_CODE = { deprecated_builtin_code = { 0, "s8" }, custom_code = { 1 }, builtin_code = { 3, "s32" } }
schema.OPERATOR = { opcode_index = { 0, "u32" }, inputs = { 1, "s32" }, outputs = { 2, "s32" }, options = { 4 } }
schema.QUANTIZATION = { scale = { 2, "f32" }, zero_point = { 3, "s64" } }
schema.TENSOR = {
  shape = { 0, "s32" },
  type = { 1, "s8" },
  buffer = { 2, "u32" },
  name = { 3 },
  quantization = { 4 },
  is_variable = { 5, "u8" },
  sparsity = { 6 },
  shape_signature = { 7, "s32" },
}

---@param fields table<string, table>
---@return table<string, table>
local function with_windows(fields)
  fields.padding, fields.stride_w, fields.stride_h = { 0, "s8" }, { 1, "s32" }, { 2, "s32" }
  return fields
end

local POOL = with_windows({ filter_w = { 3, "s32" }, filter_h = { 4, "s32" }, activation = { 5, "s8" } })
local ARITHMETIC = { activation = { 0, "s8" } }

---The options of each operator that has any.
schema.OPTIONS = {
  ADD = ARITHMETIC,
  AVERAGE_POOL_2D = POOL,
  BATCH_MATMUL = { adj_x = { 0, "u8" }, adj_y = { 1, "u8" } },
  CONCATENATION = { axis = { 0, "s32" }, activation = { 1, "s8" } },
  CONV_2D = with_windows({ activation = { 3, "s8" }, dilation_w = { 4, "s32", 1 }, dilation_h = { 5, "s32", 1 } }),
  DEPTHWISE_CONV_2D = with_windows({
    activation = { 4, "s8" },
    dilation_w = { 5, "s32", 1 },
    dilation_h = { 6, "s32", 1 },
  }),
  FULLY_CONNECTED = { activation = { 0, "s8" }, weights_format = { 1, "s8" }, keep_num_dims = { 2, "u8" } },
  GATHER = { axis = { 0, "s32" }, batch_dims = { 1, "s32" } },
  LEAKY_RELU = { alpha = { 0, "f32" } },
  MAX_POOL_2D = POOL,
  MEAN = { keep_dims = { 0, "u8" } },
  MUL = ARITHMETIC,
  PACK = { axis = { 1, "s32" } },
  REDUCE_PROD = { keep_dims = { 0, "u8" } },
  RESHAPE = { new_shape = { 0, "s32" } },
  RESIZE_NEAREST_NEIGHBOR = { align_corners = { 0, "u8" }, half_pixel_centers = { 1, "u8" } },
  SOFTMAX = { beta = { 0, "f32" } },
  SQUEEZE = { squeeze_dims = { 0, "s32" } },
  STRIDED_SLICE = {
    begin_mask = { 0, "u32" },
    end_mask = { 1, "u32" },
    ellipsis_mask = { 2, "u32" },
    new_axis_mask = { 3, "u32" },
    shrink_axis_mask = { 4, "u32" },
    offset = { 5, "u8" },
  },
  SUB = ARITHMETIC,
}

return schema
