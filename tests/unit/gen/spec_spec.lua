-- Spec and tuning files as people type them, and as they should not.
local helpers = require("tests.unit.gen.helpers")
local signature = require("gen.emit.fixed.signature")
local spec = require("gen.input.spec")
local tuning = require("gen.input.tuning")

local MATMUL = 'name = "mm", op = "matmul", type = "f32", m = 2, n = 3, k = 4'

local function with_entries(...)
  return "return { kernels = {\n  { " .. table.concat({ ... }, " },\n  { ") .. " },\n} }\n"
end

local function refuses(load, folder, cases)
  for _, case in ipairs(cases) do
    local path = helpers.write(folder, "given.lua", case[1])
    local message = helpers.failure_of(function()
      load(path)
    end)
    assert.matches(path, message, 1, true)
    assert.matches(case[2], message, 1, true)
  end
end

describe("a spec", function()
  it("gives the inputs first, then out, the free size and the workspace", function()
    local source = with_entries(
      MATMUL,
      MATMUL .. ', m = "any", packed = true, bias = true, c = true, workspace = true, steps = { "relu", "mul" }',
      'name = "t", op = "transpose", type = "u8", rows = 64, cols = 48'
    )
    local fixed_functions = spec.load(helpers.write(helpers.scratch(finally), "spec.lua", source))
    assert.equal("const float *a, const float *b, float *out", signature.parameters(fixed_functions[1]))
    assert.equal(
      "const float *a, const void *packed, const float *c, const float *step2_b, float *out, size_t m, void *workspace",
      signature.parameters(fixed_functions[2])
    )
    assert.equal("const uint8_t *a, uint8_t *out", signature.parameters(fixed_functions[3]))
  end)

  it("is the same with CRLF, a byte-order mark, capitals, C's names for types, and whole reals", function()
    local folder = helpers.scratch(finally)
    local function summary(source)
      local fixed = spec.load(helpers.write(folder, "spec.lua", source))[1]
      return signature.summary(fixed) .. signature.parameters(fixed)
    end
    local clean = summary(with_entries(MATMUL))
    assert.equal(clean, summary("\239\187\191" .. with_entries(MATMUL):gsub("\n", "\r\n")))
    for _, more in ipairs({ 'type = "F32"', 'type = "float"', 'op = "MatMul"', "k = 8 / 2" }) do
      assert.equal(clean, summary(with_entries(MATMUL .. ", " .. more)))
    end
    assert.matches("const int8_t *a", summary(with_entries(MATMUL .. ', type = "int8"')), 1, true)
  end)

  it("is refused with the file, the entry and the cause", function()
    local function changed(more)
      return with_entries(MATMUL, MATMUL .. ', name = "other", ' .. more)
    end
    refuses(spec.load, helpers.scratch(finally), {
      { changed("bais = true"), ":3: kernel 2 ('other'): unknown key 'bais'; did you mean 'bias'?" },
      { changed("m = nil, M = 3"), "unknown key 'M'; did you mean 'm'?" },
      { changed('op = "matmull"'), "did you mean 'matmul'?" },
      { changed('type = "u16"'), "type ('u16') is not u8, s8" },
      { changed("m = 0"), "m (0) is not a whole number from 1 to 16777216" },
      { changed("n = 2.5"), "n (2.5) is not a whole number" },
      { changed("k = 2 ^ 53"), "is not a whole number from 1" },
      { changed("k = 0 / 0"), "k (nan)" },
      { changed("n = 2 ^ 24, k = 2 ^ 24"), "b would span 2 GiB" },
      { changed("a_stride = 3"), "a_stride (3) is not a whole number from 4" },
      { changed('m = "any", batch = "any"'), "only one can be" },
      { changed('name = "x(); int y"'), "is not a C identifier" },
      { changed('alpha = "1 */"'), "is not a finite number" },
      { changed('steps = { "relu", { "clamp" } }'), "step 2: a clamp needs min or max" },
      { changed('steps = { "requantize" }'), "step 1: " },
      { changed('type = "bf16", steps = { "mul" }'), "mul does not take bf16" },
      { changed('type = "bf16", steps = { "bias" }'), "add does not take bf16" },
      { changed("steps = { relu }"), ":3: relu is not defined: a word needs quotes" },
      { changed("c = false, beta = 2"), "c and beta disagree" },
      { changed('n = "any"'), "only m, rows and batch" },
      { changed('type = "s8", per_column = true, shift = 3'), "shift would have no effect" },
      {
        changed('type = "s8", rounding = "shift", out_zero_point = 5, steps = { "mul" }'),
        "ignore the zero point (5)",
      },
      { "return { kernel = {} }", "did you mean 'kernels'?" },
      { "return { kernels = {} }", "lists no kernel" },
      { "return { kernels = { mm = {} } }", "not a plain list" },
      { "return { version = 2, kernels = {} }", "from a later release" },
      { "kernels = {}", "returns no table" },
      { "return {\n{", ":2: " },
      { string.dump(function() end), "" },
    })
  end)

  it("has a no-break space named as one, except in a comment", function()
    local folder = helpers.scratch(finally)
    refuses(spec.load, folder, { { with_entries(MATMUL .. ",\194\160c = true"), ":2: a no-break space" } })
    assert.equal(1, #spec.load(helpers.write(folder, "given.lua", "-- a\194\160b\n" .. with_entries(MATMUL))))
  end)

  it("runs without Lua's library, and within limits", function()
    refuses(spec.load, helpers.scratch(finally), {
      { "os.exit(3)", "without Lua's library" },
      { 'return ("x"):rep(9)', "without Lua's library" },
      { "while true do end", "3000000 instructions" },
      { 'local s = "x" while true do s = s .. s end', "4 MiB for one value" },
      { 'local s = "x" for _ = 1, 20 do s = s .. s end local t = {} for i = 1, 999 do t[i] = s .. i end', "128 MiB" },
      { "local t = {} for i = 1, 10001 do t[i] = {} end return { kernels = t }", "the limit is 10000" },
      { "--" .. ("x"):rep(2 ^ 22), "larger than the limit" },
    })
    assert.equal("xx", ("x"):rep(2))
  end)

  it("cannot take a name twice, or one of the library's", function()
    local folder = helpers.scratch(finally)
    for name, cause in pairs({
      mm = "the name tw_mm is taken by kernel 1",
      mm_avx2 = "the name tw_mm_avx2 is taken by kernel 1",
      run = "the name tw_run is taken by the library",
      cl_mine = "names that begin with tw_cl_",
    }) do
      local path = helpers.write(folder, "spec.lua", with_entries(MATMUL, MATMUL .. ', name = "' .. name .. '"'))
      local succeeded, said =
        helpers.run("./configure", "--isa=scalar", "--spec-only", "--spec=" .. path, "--builddir=" .. folder .. "/out")
      assert.is_false(succeeded)
      assert.matches(cause, said, 1, true)
    end
  end)
end)

describe("a tuning file", function()
  local WHOLE = [[return { version = 1,
    core = { name = "board", like = "cortex-a55", megahertz = 1416, l2_miss = 0.25 },
    blocks = { { isa = "neon", type = "float", rows = 4, cols = 16, b_bytes = 65536 } },
    tiles = { { isa = "neon", type = "f32", m = "any", n = 13, k = 13, transpose_b = true, rows = 5, unroll = 2 } } }]]

  it("reads back as it was written", function()
    local folder = helpers.scratch(finally)
    local written = tuning.source(tuning.load(helpers.write(folder, "first.lua", WHOLE)))
    local again = tuning.load(helpers.write(folder, "second.lua", (written:gsub("\n", "\r\n"))))
    assert.equal(written, tuning.source(again))
    assert.same({ 1416, 0.25 }, { again.core.parameters.megahertz, again.core.parameters.l2_miss })
    assert.equal(65536, again.blocks[1].block.b_bytes)
    local tile = again.tiles[tuning.key("neon", { type = "f32", m = "any", n = 13, k = 13, transpose_b = true })]
    assert.same({ 5, 2 }, { tile.rows, tile.unroll })
    assert.not_matches("l1_bytes", written)
  end)

  it("is refused with the file, the entry and the cause", function()
    local function changed(old, new)
      return (WHOLE:gsub(old, new))
    end
    refuses(tuning.load, helpers.scratch(finally), {
      { changed("megahertz", "megaherz"), "core: unknown key 'megaherz'; did you mean 'megahertz'?" },
      { changed('"board"', '"<b>"'), "name ('<b>') is not a new name" },
      { changed('"board"', '"zen3"'), "is not a new name" },
      { changed("rows = 4", "rows = 0"), "block 1: rows (0)" },
      { changed("transpose_b", "pakced"), "tile 1: unknown key 'pakced'; did you mean 'packed'?" },
      { changed("version = 1", "version = 9"), "from a later release" },
      { "while true do end", "instructions" },
    })
  end)
end)
