-- Model files as converters write them, and as they should not be; and the passes.
local Graph = require("gen.model.graph")
local binary = require("gen.lang.binary")
local helpers = require("tests.unit.gen.helpers")
local list = require("gen.base.list")
local options = require("gen.input.options")
local place = require("gen.model.arena")
local read = require("gen.input.tflite")
local resolve = require("gen.input.resolve")
local schema = require("gen.input.tflite.schema")
local sources = require("gen.emit.sources")
local system = require("gen.base.system")
local FlatTable = require("gen.input.tflite.flatbuffer")

local STRIPES = system.read("examples/stripes.tflite")

-- The example, with some numbers replaced. `choose` gets the model and its graph, and a function that sets a field.
local function altered(choose)
  local bytes, model = STRIPES, FlatTable.at_offset(STRIPES, 0, schema.MODEL)
  choose(model, model:element("subgraphs", 0, schema.SUBGRAPH), function(owner, field, number)
    local at, new = assert(owner:find(field)), binary.encode(owner.fields[field][2], { number })
    bytes = bytes:sub(1, at) .. new .. bytes:sub(at + #new + 1)
  end)
  return bytes
end

local function refusal(bytes)
  return helpers.failure_of(function()
    read(bytes)
  end)
end

local function generate(...)
  local config = resolve(options.parse({ ... }, function() end, "tilewright"))
  return sources.generate(sources.prepare(".", config, { require("gen.target.isa").load("scalar") }))
end

describe("a model", function()
  it("has every unsupported operator and type named at once", function()
    local message = refusal(altered(function(model, graph, set)
      set(model:element("operator_codes", 1, schema.OPERATOR_CODE), "builtin_code", 74)
      set(graph:element("tensors", 4, schema.TENSOR), "type", 7)
    end))
    assert.matches("SUM (node 1); SOFTMAX on int16 (node 3); int16 for output 0. For an int16 model", message, 1, true)
  end)

  it("keeps a large constant that it pads out of the file", function()
    local graph, copies = Graph.new(), require("gen.model.copies")
    local small, large = Graph.tensor({ type = "s8" }, { 2, 2 }), Graph.tensor({ type = "s8" }, { 5000, 5000 })
    small.buffer.data = "abcd"
    copies.add(graph, { small }, { copies.box(small.shape, small.shape, large.shape) }, large, 0)
    assert.same({ "copy" }, list.pluck(graph.layers, "op"))
    local folded = Graph.tensor(small, { 2, 3 })
    copies.add(graph, { small }, { copies.box(small.shape, small.shape, folded.shape) }, folded, 46)
    assert.equal("ab.cd.", folded.buffer.data)
  end)

  it("is told from other files", function()
    assert.matches("it is empty", refusal(""))
    assert.matches("git lfs pull", refusal("version https://git-lfs.github.com/spec/v1\n"))
    assert.matches("lacks the mark", refusal("\8\7\18\7pytorch"))
  end)

  it("is refused wherever it is cut", function()
    for length = 8, #STRIPES - 8, 4 do
      local is_read, fault = pcall(read, STRIPES:sub(1, length))
      assert(not is_read and type(fault) == "table", length)
    end
  end)

  it("compiles or is refused, whichever bytes are altered", function()
    local folder, state, refused = helpers.scratch(finally), 1, 0
    local function draw(count)
      state = state * 48271 % 2147483647
      return state % count
    end
    for _ = 1, 1500 do
      local bytes = STRIPES
      for _ = 0, draw(3) do
        local at = draw(#bytes) + 1
        bytes = bytes:sub(1, at - 1)
          .. string.char(({ 0, 1, 127, 128, 255 })[draw(10)] or draw(256))
          .. bytes:sub(at + 1)
      end
      local is_read, fault = xpcall(read, debug.traceback, bytes)
      if is_read and draw(16) == 0 then
        is_read, fault = xpcall(generate, debug.traceback, "--model=" .. helpers.write(folder, "x.tflite", bytes))
      end
      assert(is_read or type(fault) == "table", fault)
      refused = refused + (is_read and 0 or 1)
    end
    assert(refused > 300 and refused < 1400, refused)
  end)

  it("cannot take a name that is in use", function()
    local path = "examples/stripes.tflite"
    assert.matches(
      "tw_run is taken by the library",
      helpers.failure_of(function()
        generate("--model=run=" .. path)
      end)
    )
    assert.matches(
      "TW_A_WORKSPACE_SIZE is taken by " .. path,
      helpers.failure_of(function()
        generate("--model=a=" .. path, "--model=A=" .. path)
      end)
    )
  end)
end)

describe("the passes", function()
  local FLOW = { name = "", type = "s8", scale = 1, zero_point = 0 }

  local function chain(...)
    local graph = Graph.new()
    graph.inputs[1] = Graph.tensor(FLOW, { 1, 4, 4, 16 })
    local x = graph.inputs[1]
    for _, add in ipairs({ ... }) do
      x = add(graph, x)
    end
    graph.outputs[1] = x
    return graph
  end

  local function pointwise(living)
    return function(graph, x)
      local keys = { filter = { 1, 1 }, padding = { 0, 0, 0, 0 }, groups = 1, a_zero_point = 0 }
      local layer = graph:add("conv2d", keys, { x }, Graph.tensor(FLOW, x.shape))
      layer.weights = { columns = {}, bias = {}, multipliers = {}, shifts = {} }
      for at = 1, 16 do
        layer.weights.columns[at], layer.weights.bias[at] = (at <= living and "\1" or "\0"):rep(16), 20
        layer.weights.multipliers[at], layer.weights.shifts[at] = 2 ^ 30, 1
      end
      return layer.out
    end
  end

  it("move constant channels into the next bias", function()
    local graph = chain(pointwise(7), pointwise(16))
    require("gen.model.channels")(graph)
    assert.same({ 1, 4, 4, 8 }, graph.layers[1].out.shape)
    assert.same({ 8, 20 + 8 * 5 }, { #graph.layers[2].weights.columns[1], graph.layers[2].weights.bias[1] })
  end)

  it("fold padding into a convolution, and fuse a residual sum", function()
    local graph = chain(
      function(own, x)
        local out, box =
          Graph.tensor(FLOW, { 1, 6, 5, 16 }), require("gen.model.copies").box(x.shape, x.shape, { 1, 6, 5, 16 })
        box.to = 2 * 5 * 16
        return require("gen.model.copies").add(own, { x }, { box }, out, 0)
      end,
      pointwise(16),
      function(own, x)
        own.inputs[2] = Graph.tensor(FLOW, x.shape)
        return own:add("qadd", {}, { own.inputs[2], x }, Graph.tensor(FLOW, x.shape)).out
      end
    )
    require("gen.model.padding")(graph)
    require("gen.model.fusion")(graph)
    assert.same({ "conv2d" }, list.pluck(graph.layers, "op"))
    assert.same({ 2, 0, 0, 1 }, graph.layers[1].keys.padding)
    assert.same({ "qadd" }, list.pluck(graph.layers[1].keys.steps, "op"))
  end)

  it("let a layer overwrite its input, but only by its lead", function()
    local graph, demands = chain(pointwise(16), pointwise(16), pointwise(16)), {}
    for _, layer in ipairs(graph.layers) do
      demands[layer] = { scratch = 0, lead = 64 }
    end
    local offsets = place(graph, demands).offsets
    local distance = offsets[graph.layers[1].out.buffer] - offsets[graph.layers[2].out.buffer]
    assert(distance >= 64 or distance <= -256)
  end)
end)

describe("binary numbers", function()
  it("keep every float and integer", function()
    local floats =
      { 0, 1, -1.5, 2 ^ -149, 2 ^ -126, 2 ^ -126 - 2 ^ -149, 2 ^ 24 - 1, 2 ^ 29, (2 - 2 ^ -23) * 2 ^ 127, math.huge }
    assert.same(floats, binary.decode("f32", binary.encode("f32", floats)))
    assert.equal("\0\0\192\191", binary.encode("f32", { -1.5 }))
    assert.same({ -2 ^ 31, -1, 2 ^ 31 - 1 }, binary.decode("s32", binary.encode("s32", { 2 ^ 31, -1, 2 ^ 31 - 1 })))
    assert.same({ -2, 2 ^ -24, 65504 }, binary.decode("f16", "\0\192\1\0\255\123"))
  end)
end)
