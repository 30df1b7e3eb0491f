-- What holds for any input to the options and the loaders, tried on seeded random ones.
local Catalog = require("gen.emit.catalog")
local cases = require("gen.input.cases")
local helpers = require("tests.unit.gen.helpers")
local isas = require("gen.target.isa")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local options = require("gen.input.options")
local spec = require("gen.input.spec")
local system = require("gen.base.system")

local ROUNDS, state = tonumber(os.getenv("TW_PROPERTY_ROUNDS")) or 300, 1

-- The same numbers on both Luas.
local function draw(count)
  state = state * 48271 % 2147483647
  return math.floor(state % count) + 1
end

local function pick(values)
  return values[draw(#values)]
end

local function words(text)
  local found = {}
  for word in text:gmatch("%S+") do
    found[#found + 1] = word
  end
  return found
end

local ODD =
  words([[0 -1 0.5 1e999 1e18 2147483648 true null nil {} [] "" "any" "*/" "%s" "$" "f64" "u8" 0/0 { , ' \ =]])

-- Replaces, removes or repeats a few of its tokens.
local function mutated(text)
  for _ = 1, draw(3) do
    local first, last = text:find('[%w_."-]+', draw(#text + 1))
    if first then
      local token = text:sub(first, last)
      local new = pick({ pick(ODD), pick(ODD), "", token .. token, tostring(draw(40)), string.char(draw(255)) })
      text = text:sub(1, first - 1) .. new .. text:sub(last + 1)
    end
  end
  return text
end

local function as_people_save_it(text)
  return pick({ "", "\239\187\191" }) .. text:gsub("\n", pick({ "\r\n", " \n", "\r" })) .. pick({ "", "\n\n" })
end

-- Whether it was accepted, and the result or the message. A Lua error is neither.
local function outcome(input, action)
  local ok, result = xpcall(action, debug.traceback)
  assert(ok or type(result) == "table", ("%s\nfor: %s"):format(tostring(result), input))
  return ok, ok and result or result.message
end

local function sees_both_outcomes(try)
  local seen = {}
  for _ = 1, ROUNDS do
    seen[try()] = true
  end
  assert.same({ [true] = true, [false] = true }, seen)
end

local function parse(arguments)
  return options.parse(arguments, function() end)
end

describe("any input", function()
  it("to the options is refused, or spelled again to the same configuration", function()
    local OPTIONS = words([[--isa=avx2,NEON --isa=all --ops=matmul,add --types=f32,s8 --types=U8 --blocks=avx2:f32:4x16
      --blocks=mul:neon:s8:2 --dispatch=static --opencl --openmp --small --spec=a.lua --spec-only
      --target=c7100 --emulate --target=arm-none-eabi --namespace=my_net_
      --bundle-with=cblas,selftest --core=Zen3 --tuning=t.lua --cases=c]])
    sees_both_outcomes(function()
      local arguments = list.times(draw(5), function()
        return draw(4) == 1 and mutated(pick(OPTIONS)) or pick(OPTIONS)
      end)
      local accepted, config = outcome(table.concat(arguments, " "), function()
        return parse(arguments)
      end)
      if accepted then
        assert.same(options.spell_for_bundle(config), options.spell_for_bundle(parse(options.spell_for_bundle(config))))
      end
      return accepted
    end)
  end)

  it("to the spec loader is refused with its file, or generates; and the same however it was saved", function()
    local folder, config = helpers.scratch(finally), { tuning = { blocks = {}, tiles = {} } }
    local ENTRIES = {
      'op = "matmul", type = "f32", m = "any", n = 9, k = 4, packed = true, bias = true, steps = { "relu", "mul" }',
      'op = "matmul", type = "s8", m = 2, n = 3, k = 5, a_zero_point = 3, rounding = "shift", shift = 2, b_stride = 7',
      'op = "transpose", type = "u8", rows = 6, cols = 4, batch = 2',
      'op = "interleave", type = "f16", rows = 6, cols = 4',
      'op = "add", type = "f32", rows = 2, cols = 5, beta = 0.5',
      'op = "qmul", type = "s8", cols = 9, a_scale = 0.5, b_scale = 0.25, out_scale = 2',
    }
    local function generated(source)
      local path = helpers.write(folder, "given.lua", source)
      return outcome(source, function()
        return kernels.generate(Catalog.new(), spec.load(path), { isas.load("avx2"), isas.load("scalar") }, config)
      end)
    end
    sees_both_outcomes(function()
      local source = 'return { kernels = {\n  { name = "k", ' .. mutated(pick(ENTRIES)) .. " },\n} }"
      local accepted, result = generated(source)
      assert(accepted or result:find("given.lua", 1, true), result)
      if accepted then
        assert.same(result, select(2, generated(as_people_save_it(source))))
      end
      return accepted
    end)
  end)

  it("to the case loader is refused with its line, or loads the same however it was saved", function()
    local folder, lines = helpers.scratch(finally), {}
    for _, path in ipairs(cases.find({ "tests/data/cases" })) do
      for line in system.read(path):gmatch("[^\n]+") do
        lines[#lines + 1] = line
      end
    end
    local function loaded(content)
      local path = helpers.write(folder, "given.jsonl", content)
      return outcome(content, function()
        return cases.source({ path })
      end)
    end
    sees_both_outcomes(function()
      local content = pick(lines) .. "\n\n" .. mutated(pick(lines)):gsub("[\r\n]", "")
      local accepted, result = loaded(content)
      assert(accepted or result:find("given.jsonl:3: ", 1, true), result)
      if accepted then
        assert.equal(result, select(2, loaded(as_people_save_it(content))))
      end
      return accepted
    end)
  end)
end)
