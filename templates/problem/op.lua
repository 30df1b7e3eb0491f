-- All that the generator knows of an op. Each file of templates/ops makes one of these records.
local list = require("gen.base.list")
local text = require("gen.base.text")

---The register block of a kernel, which --blocks names.
---@class Block
---@field rows integer
---@field cols integer for an elementwise op, the vectors in one iteration of its loop
---@field strip_bytes? integer for matmul, these two in place of the ISA's
---@field b_bytes? integer
---@field is_for_set_aliasing? boolean for transpose; see tw_layout_kernel

---How an op's general kernels are made, for all its types or for some.
---@class Maker
---@field types string[] as the user names them
---@field default_blocks fun(isa: Isa, type: string): Block[]
---@field describe fun(file: SourceFile, instance: Instance): Description raises a failure for a block that cannot work

---What a fixed-shape kernel computes.
---@class FixedProblem
---@field op Op
---@field type string
---@field batch Size
---@field rows Size of out
---@field cols integer but a Size for a layout op, whose rows become columns
---@field free? string the size that is left to run time
---@field free_at [string, integer] where a descriptor has the rows: a tensor, and a dimension from its end
---@field has_workspace boolean
---@field parameters Operand[] the inputs, and then out
---@field out Operand
---@field weights? Operand[] those of them that are packed ahead
---@field descriptor Descriptor
---@field steps Step[]
---@field following Step[] those of them that the entry lists
---@field image? integer[] the height and the width that out's rows make up
---@field convolution? Convolution for a matmul whose rows of A are windows
---@field block_op? Op whose register block it takes, if not its own op's
---@field is_layer? boolean of a model: its weights are packed while generating, and nothing that it reads lies in out
---@field is_unfindable? boolean if no plan may take it
---@field matmul? FixedMatmul one of these four, by the kind of op
---@field panels? { width: integer, of_transpose?: boolean }
---@field reduction? FixedReduction
---@field first? Operand the first input of an elementwise op

---How an op's fixed-shape kernels are made.
---@class FixedMaker
---@field read fun(entry: Entry, problem: FixedProblem, read_steps: fun(flow: Flow): Step[]) fills in the problem
---@field serves? fun(isa: Isa, problem: FixedProblem): boolean by default, every ISA that runs the op does
---@field print fun(k: Builder, problem: FixedProblem, kernel: FixedKernel) for one matrix of the batch
---@field on_device fun(device: Device, problem: FixedFunction): DeviceChoice[]

---@class OpDescription: Maker
---@field name string
---@field kind "matmul"|"layout"|"elementwise"|"reduction" the folder of runtime/ops that it needs
---@field builds_on? Op whose kernels it offers after its own, and whose generated files it shares
---@field runtime? string what else it needs of runtime/, with spaces between
---@field record? string the C type of its kernel records, if that is not named after its kind
---@field tensors table<string, "required"|"optional"|"per_channel"> of a case; the last may have a list of scales
---@field fields table<string, Field> the rest of its descriptor
---@field constants? string[] C declarations of what its init function works out for its kernels
---@field calibration? table[] the problems that the tuner times, each a Problem without its sizes
---@field type_sets? string[][] for each kernel or variant, the types that --types must have; each of `types` by default
---@field kernel_type? fun(type: string): string where several types share their kernels
---@field block_syntax "ROWSxCOLS"|"ROWS"|"COLS"|"UNROLL" how --blocks and the kernels' names give a block
---@field runs_on? fun(isa: Isa, type: string): boolean by default, on every ISA that is not an extension
---@field on_matrix_unit? Maker
---@field on_device fun(device: Device, type: string) adds its OpenCL kernels
---@field fixed FixedMaker
---@field is_quantised? boolean if it heeds a zero point
---@field stands_alone? boolean if it has a step, which only its own entries may use
---@field step? fun(entry: Entry, problem: FixedProblem, first: Flow, is_bias?: boolean): Step as it follows a matmul

---@class Op: OpDescription, Topic
---@field id string its tw_op_id
---@field record string
---@field type_sets string[][]
---@field kernel_type fun(type: string): string
local Op = { kernel_type = tostring }
Op.__index = Op

---@param description OpDescription
---@return Op
function Op.new(description)
  local op = setmetatable(description, Op) --[[@as Op]]
  op.id, op.record, op.source =
    "TW_OP_" .. op.name:upper(), op.record or ("tw_" .. op.kind .. "_kernel"), "templates/ops/" .. op.name
  op.type_sets = op.type_sets or list.map(op.types, function(type)
    return { type }
  end)
  return op
end

---@param isa Isa
---@param type string as the user names it
---@return boolean
function Op:runs(isa, type)
  type = self.kernel_type(type)
  local runs = self.runs_on and self.runs_on(isa, type) or not self.runs_on and not isa.extends
  return runs and not list.has(isa.lacks or {}, type)
end

---@param isa Isa
---@param type string a kernel's
---@return Maker
function Op:maker(isa, type)
  local maker = isa.has_matrix_unit and self.on_matrix_unit
  return maker and list.has(maker.types, type) and maker or self
end

---@param type string
---@param wanted string[] types
---@return boolean
function Op:is_wanted(type, wanted)
  return nil
    ~= list.find(self.type_sets, function(set)
      return set[1] == type and #list.without(set, wanted) == 0
    end)
end

---@return string types that --types must have for it, in words
function Op:needs()
  return text.join(list.unique(list.map(self.type_sets, function(set)
    return text.join(set, " with ")
  end)))
end

---@param choices BlockChoice[]
---@param isa string
---@param type string
---@return BlockChoice[] those that are for this op, ISA and type
function Op:blocks_among(choices, isa, type)
  return list.filter(choices, function(choice)
    return choice.op == self and choice.isa == isa and self.kernel_type(choice.type) == self.kernel_type(type)
  end)
end

---@param choices BlockChoice[]
---@param isa Isa
---@param type string
---@return Block
function Op:first_block(choices, isa, type)
  local chosen, kernel_type = self:blocks_among(choices, isa.name, type)[1], self.kernel_type(type)
  return chosen and chosen.block or self:maker(isa, kernel_type).default_blocks(isa, kernel_type)[1]
end

return Op
