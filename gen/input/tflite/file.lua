-- The operators and tensors that a .tflite file declares. Only what the first subgraph uses is read, so oddities
-- elsewhere do no harm.
local FlatTable = require("gen.input.tflite.flatbuffer")
local Graph = require("gen.model.graph")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local schema = require("gen.input.tflite.schema")

local MOST_NODES, MOST_OPERANDS, LONGEST_NAME = 4096, 256, 200

local TYPES = { float32 = "f32", float16 = "f16", int8 = "s8", uint8 = "u8", int32 = "s32", int64 = "s64" }

---A tensor as the file has it.
---@class Declared
---@field name string
---@field type_name string
---@field type? string unless no operator here takes it
---@field shape integer[]
---@field is_dynamic boolean if the shape is only an example
---@field signature integer[] the shape with -1 for each dynamic dimension, if the file has that
---@field oddity? string that rules it out
---@field quantization? FlatTable
---@field data? { at: number, size: number } in the file

---@class DeclaredNode
---@field number integer from 0, as model viewers count
---@field name string
---@field inputs (Declared|false)[] with false for an optional one that is left out
---@field outputs Declared[]
---@field options? FlatTable

---@class ModelFile
---@field bytes string
---@field inputs Declared[]
---@field outputs Declared[]
---@field nodes DeclaredNode[]

---A large model keeps its constants after the FlatBuffer. An offset of 1 is a placeholder.
---@param buffer FlatTable
---@return { at: number, size: number }?
local function data_of(buffer)
  local at, size = buffer:vector("data", 1)
  if size == 0 and buffer:number("offset") > 1 then
    return { at = buffer:number("offset"), size = buffer:number("size") }
  end
  return size > 0 and { at = at, size = size } or nil
end

---@param model FlatTable
---@param tensor FlatTable
---@return Declared
local function declared_by(model, tensor)
  local type_name, buffer = schema.type_name(tensor:number("type")), tensor:number("buffer")
  local has_buffer = buffer < select(2, model:vector("buffers", 4))
  local shape, signature = tensor:numbers("shape", Graph.MOST_RANK), tensor:numbers("shape_signature", MOST_OPERANDS)
  return {
    name = tensor:string("name", LONGEST_NAME),
    type_name = type_name,
    type = TYPES[type_name],
    shape = shape,
    is_dynamic = list.has(list.flatten({ shape, signature }), -1),
    signature = signature,
    oddity = tensor:number("is_variable") ~= 0 and "variable" or tensor:find("sparsity") and "sparse" or nil,
    quantization = tensor:table("quantization", schema.QUANTIZATION),
    data = has_buffer and data_of(model:element("buffers", buffer, schema.BUFFER)) or nil,
  }
end

---Old files have the code in one byte, and new ones in four as well.
---@param code FlatTable
---@return string
local function name_of(code)
  local name = schema.operator_name(math.max(code:number("builtin_code"), code:number("deprecated_builtin_code")))
  return name == "CUSTOM" and "CUSTOM '" .. code:string("custom_code", 64) .. "'" or name
end

---@param bytes string
---@return ModelFile
return function(bytes)
  if bytes:sub(5, 8) ~= "TFL3" then
    local is_pointer = bytes:find("^version https://git%-lfs")
    local cause = is_pointer and "it is a Git LFS pointer, so run git lfs pull" or "it lacks the mark TFL3"
    failure.raise("not a TensorFlow Lite model: $", bytes == "" and "it is empty" or cause)
  end
  local model = FlatTable.at_offset(bytes, 0, schema.MODEL)
  if model:number("version") ~= 3 then
    failure.raise("its schema has version $, and only 3 is supported", model:number("version"))
  end
  local graph, declared = model:element("subgraphs", 0, schema.SUBGRAPH), {}
  local function tensors(owner, field, may_be_absent)
    return list.map(owner:numbers(field, MOST_OPERANDS), function(index)
      declared[index] = declared[index]
        or not (may_be_absent and index == -1) and declared_by(model, graph:element("tensors", index, schema.TENSOR))
      return declared[index]
    end)
  end
  local nodes = list.times(select(2, graph:vector("operators", 4, MOST_NODES)), function(number)
    return failure.at("node " .. number, function()
      local node = graph:element("operators", number, schema.OPERATOR)
      local name = name_of(model:element("operator_codes", node:number("opcode_index"), schema.OPERATOR_CODE))
      local options = schema.OPTIONS[name] and node:table("options", schema.OPTIONS[name])
      local inputs, outputs = tensors(node, "inputs", true), tensors(node, "outputs")
      return { number = number, name = name, inputs = inputs, outputs = outputs, options = options }
    end)
  end)
  return { bytes = bytes, inputs = tensors(graph, "inputs"), outputs = tensors(graph, "outputs"), nodes = nodes }
end
