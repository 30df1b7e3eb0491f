local Catalog = require("gen.emit.catalog")
local helpers = require("tests.unit.gen.helpers")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local matmul = require("templates.ops.matmul")
local value = require("gen.lang.value")
local verbs = require("gen.lang.verbs")

local function built(isa, body)
  local file = Catalog.new():file_for(matmul, isas.load(isa))
  local _, regions = file:define("f", "void", "A test.", function(k)
    body(k, value.pointer("p", "f32", true))
  end)
  return file.helpers:file().content .. file:render().content, regions
end

describe("the builder", function()
  it("spells one description for each ISA", function()
    local function doubled(k, p)
      local x = k:let("x", k:load(p:at(2, "row")))
      k:store(p, k:apply("add", x, x))
    end
    assert.matches("_mm256_storeu_ps(p, _mm256_add_ps(x, x));", built("avx2", doubled), 1, true)
    assert.matches("const float32x4_t x = vld1q_f32(p + 2 * row);", built("neon", doubled), 1, true)
    assert.matches("p[0] = tw_rounded(x + x);", built("scalar", doubled), 1, true)
  end)

  it("has the plain arithmetic of every common type on every ISA", function()
    for _, name in ipairs({ "scalar", "avx2", "avx512", "neon", "neon32", "c7x", "opencl" }) do
      local isa = isas.load(name, name == "c7x" and require("gen.target.cores").c7x[1] or nil)
      for _, verb in ipairs({ "load", "store", "splat", "add", "subtract", "min", "max" }) do
        for _, type in ipairs({ "u8", "s8", "s16", "s32", "f32", "f64" }) do
          assert.truthy(isa:pattern(verb, type), ("%s has no %s of %s"):format(name, verb, type))
        end
      end
    end
  end)

  it("refuses vectors of different types", function()
    assert.error_matches(function()
      built("avx2", function(k)
        k:apply("add", k:zero("f32"), k:zero("f64"))
      end)
    end, "add of .* %(f32%) and .* %(f64%)")
  end)

  it("counts instructions by region", function()
    local _, regions = built("avx512", function(k, p)
      k:region("step", function()
        k:store(p, k:apply("multiply_add", k:load(p), k:load(p), k:zero("f32")))
      end)
    end)
    assert.same({ step = { load = 2, multiply = 1, store = 1 } }, regions)
  end)

  it("uses masks for a tail where there are some, and the stack where not", function()
    local function tail(k, p)
      k:store(p, k:zero("f32"), "n")
    end
    assert.matches("_mm512_mask_storeu_ps", built("avx512", tail))
    assert.matches("tw_copy_short%(to, lanes", built("avx2", tail))
  end)
end)

describe("the ISA tables", function()
  it("spell only verbs that exist, with those verbs' parameters", function()
    for _, name in ipairs(isas.names) do
      for key, pattern in pairs(isas.load(name).patterns) do
        local verb = assert(verbs[key:match("^%S+")], name .. ": " .. key)
        for parameter in (type(pattern) == "table" and table.concat(pattern) or pattern):gmatch("%$([%a_]+)") do
          assert.is_true(list.has(verb.parameters, parameter), name .. ": " .. key)
        end
      end
    end
  end)
end)

describe("matmul", function()
  local function kernel(isa, rows, cols)
    return Catalog.new():kernel(matmul, isas.load(isa), "f32", { rows = rows, cols = cols })
  end

  it("records what one step of its main tile costs", function()
    assert.same({ load = 32, multiply = 48 }, kernel("avx2", 6, 16).facts.instructions.step)
    assert.same({ load = 22, multiply = 96 }, kernel("neon", 6, 16).facts.instructions.step)
  end)

  it("derives the packed layout from the ISA's dot instruction", function()
    for isa, depth in pairs({ scalar = 1, avx2 = 2, avx512vnni = 4, neondot = 4, neoni8mm = 8 }) do
      assert.equal(depth, Catalog.new():kernel(matmul, isas.load(isa), "u8").facts.packed_b.depth_group)
    end
  end)

  it("refuses a block that does not fit", function()
    assert.equal(
      "8x16 needs 19 registers; avx2 has 16",
      helpers.failure_of(function()
        kernel("avx2", 8, 16)
      end)
    )
    assert.matches(
      "not a multiple of the 4 lanes",
      helpers.failure_of(function()
        kernel("neon", 4, 6)
      end)
    )
  end)
end)
