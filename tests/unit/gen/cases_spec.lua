local cases = require("gen.input.cases")
local helpers = require("tests.unit.gen.helpers")

local ONE = '{"dtype": "f32", "shape": [1, 1], "data": [1]}'
local CASE = ('{"name": "n", "op": "matmul", "params": {"alpha": 1}, "tensors": {"a": @, "b": @, "out": @}}'):gsub(
  "@",
  ONE
)

local function with(old, new)
  local first, last = assert(CASE:find(old, 1, true))
  return CASE:sub(1, first - 1) .. new .. CASE:sub(last + 1)
end

describe("a case file", function()
  local folder
  local function source(content)
    return cases.source({ helpers.write(folder, "x.jsonl", content) })
  end

  it("loads the same however it was saved", function()
    folder = helpers.scratch(finally)
    local clean = source(CASE .. "\n" .. CASE .. "\n")
    assert.equal(clean, source("\239\187\191" .. CASE .. "\r\n" .. CASE .. " \r\n\r\n"))
    assert.equal(clean, source(CASE .. "\r" .. with('"f32"', '"F32"')))
  end)

  it("keeps names as text, and the sign of zero", function()
    folder = helpers.scratch(finally)
    assert.matches('"\\042, abort(), \\042\\012*/"', source(with('"n"', '"\\", abort(), \\"\\n*/"')), 1, true)
    assert.matches("{-0.0}", source(with("[1]}", "[-0]}")), 1, true)
  end)

  it("takes work in proportion to its size", function()
    folder = helpers.scratch(finally)
    local function bytes_allocated(count)
      local large = with('[1, 1], "data": [1]', ('[1, %d], "data": [%s1]'):format(count, ("1.5, "):rep(count - 1)))
      collectgarbage()
      collectgarbage("stop")
      local before = collectgarbage("count")
      source(large)
      local after = collectgarbage("count")
      collectgarbage("restart")
      return after - before
    end
    assert.is_true(bytes_allocated(20000) < 6 * bytes_allocated(5000))
  end)

  for _, bad in ipairs({
    { CASE:sub(1, -2), "not one JSON value" },
    { CASE .. CASE, "more follows" },
    { ("["):rep(100000), "nest deeper" },
    { "[]", "the case must be an object, not array" },
    { with('"op": ', '"op":\194\160'), "no-break space" },
    { with("matmul", "gemm"), "unknown op 'gemm'; the choices are matmul" },
    { with("alpha", "alhpa"), "unknown key in params 'alhpa'" },
    { with('"alpha": 1', '"alpha": 1, 7: 2'), "params has a key that is not in quotes" },
    { with('"alpha": 1', '"alpha": "1"'), "alpha must be a number, not string" },
    { with('"b"', '"bias"'), "b must be an object, not absent" },
    { with("f32", "f33"), "unknown a.dtype 'f33'" },
    { with("[1, 1]", "[2, 1]"), "a.data has 1 values, and its shape needs 2" },
    { with("[1, 1]", "[-1, 1]"), "a.shape[0] (-1) is not an integer from 0" },
    { with("[1]}", "[null]}"), "a.data[0] must be a number, not null" },
    { with("[1]}", "[1e999]}"), "too large" },
    { with('"f32", "shape": [1, 1], "data": [1]', '"u8", "shape": [1, 1], "data": [256]'), "from 0 to 255" },
  }) do
    it("names the line of: " .. bad[2], function()
      folder = helpers.scratch(finally)
      local message = helpers.failure_of(function()
        source(CASE .. "\n\n" .. bad[1])
      end)
      assert.matches("x.jsonl:3: ", message, 1, true)
      assert.matches(bad[2], message, 1, true)
    end)
  end
end)
