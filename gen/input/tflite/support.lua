-- Finds every operator and type of a model that is not supported, so that one refusal can name them all.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local schema = require("gen.input.tflite.schema")
local text = require("gen.base.text")

local MOST_NODES_NAMED = 12

local function set_of(names)
  local set = {}
  for name in names:gmatch("%S+") do
    set[name] = true
  end
  return set
end

local WEIGHTED = set_of("CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED BATCH_MATMUL")

---The operators that are folded where their inputs are integers that follow from shapes.
local ONLY_ON_SHAPES = set_of("CAST REDUCE_PROD")
local ALSO_ON_SHAPES =
  set_of("ADD SUB MUL CONCATENATION EXPAND_DIMS GATHER PACK RESHAPE SLICE SPLIT SQUEEZE STRIDED_SLICE")

local ADVICE = {
  hybrid = "For a hybrid model, convert again with a representative dataset to get int8 throughout, "
    .. "or without optimisations to get float32.",
  int16 = "For an int16 model, convert again with TFLITE_BUILTINS_INT8 to get int8 activations.",
}

---@param tensor Declared|false|nil
---@return boolean
local function is_integer(tensor)
  return tensor and (tensor.type == "s32" or tensor.type == "s64") or false
end

---@param node DeclaredNode
---@return string? option that is not supported
local function odd_option(node)
  local function option(name)
    return node.options and node.options.fields[name] and node.options:number(name) or 0
  end
  local activation = schema.activation_name(option("activation"))
  local is_plain = activation == "NONE" or activation:find("^RELU") and node.name ~= "CONCATENATION"
  return not is_plain and "the fused activation " .. activation
    or option("ellipsis_mask") + option("new_axis_mask") ~= 0 and "an ellipsis or a new axis"
    or option("weights_format") ~= 0 and "shuffled weights"
    or option("batch_dims") ~= 0 and "batch dimensions"
    or nil
end

---@param node DeclaredNode
---@param writers table<Declared, DeclaredNode> so far
---@return string? fault
---@return string? advice
local function fault_of(node, writers)
  local first, second = node.inputs[node.name == "SPLIT" and 2 or 1], node.inputs[2]
  local widened = (writers[second or false] or {}).name == "DEQUANTIZE" and writers[second].inputs[1]
  second = widened and widened.data and widened or second
  if odd_option(node) then
    return text.format("$ with $", node.name, odd_option(node) or "")
  elseif WEIGHTED[node.name] and first and second and first.type == "f32" and second.type_name:find("^u?int[48]$") then
    return text.format("hybrid $, with float32 activations and $ weights", node.name, second.type_name), "hybrid"
  end
  for position = 1, #node.inputs + #node.outputs do
    local tensor = position > #node.inputs and node.outputs[position - #node.inputs] or node.inputs[position]
    local is_constant = tensor
      and (tensor.data or writers[tensor] or position > #node.inputs or list.has(tensor.shape, 0))
    local is_misplaced = tensor
      and (
        tensor.type == "f16" and not (node.name == "DEQUANTIZE" and tensor.data and tensor == first)
        or is_integer(tensor) and not is_constant
        or tensor == first
          and is_integer(tensor) ~= (ONLY_ON_SHAPES[node.name] or false)
          and not ALSO_ON_SHAPES[node.name]
      )
    if tensor and (not tensor.type or tensor.oddity or is_misplaced) then
      local type = (tensor.oddity and tensor.oddity .. " " or "") .. tensor.type_name
      return text.format("$ on $", node.name, type), tensor.type_name == "int16" and "int16" or nil
    end
  end
end

---@param file ModelFile
---@param operators table<string, function>
return function(file, operators)
  local faults, nodes_of, advice, writers = {}, {}, {}, {}
  for _, node in ipairs(file.nodes) do
    ---@type string?, string?
    local fault, kind = node.name, nil
    if operators[node.name] then
      fault, kind = fault_of(node, writers)
    end
    if fault then
      faults[#faults + 1], advice[#advice + 1], nodes_of[fault] = fault, ADVICE[kind], nodes_of[fault] or {}
      table.insert(nodes_of[fault], node.number)
    end
    for _, output in ipairs(node.outputs) do
      writers[output] = node
    end
  end
  local named = list.map(list.unique(faults), function(fault)
    local nodes = nodes_of[fault]
    local rest = #nodes > MOST_NODES_NAMED and text.format(" and $ more", #nodes - MOST_NODES_NAMED) or ""
    return text.format(
      "$ (node$ $$)",
      fault,
      nodes[2] and "s" or "",
      text.join(nodes, ", ", math.min(#nodes, MOST_NODES_NAMED)),
      rest
    )
  end)
  for _, side in ipairs({ "input", "output" }) do
    for position, tensor in ipairs(file[side .. "s"]) do
      local is_plain = list.has({ "f32", "s8", "u8" }, tensor.type)
      named[#named + 1] = not is_plain and text.format("$ for $ $", tensor.type_name, side, position - 1) or nil
    end
  end
  if named[1] then
    failure.raise("not supported: $.$", text.join(named, "; "), table.concat(text.each(" $", list.unique(advice))))
  end
end
