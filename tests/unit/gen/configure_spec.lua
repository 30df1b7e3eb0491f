-- The whole of configure, run as a user runs it.
local helpers = require("tests.unit.gen.helpers")
local system = require("gen.base.system")

local LUA = "LUA=" .. (rawget(_G, "jit") and "luajit" or "lua5.4")
local SMALL = { "--isa=scalar", "--ops=matmul", "--types=f32" }

local function succeed(...)
  local succeeded, output = helpers.run(...)
  assert(succeeded, output)
  return output
end

local function configure_small(root, ...)
  return succeed("env", LUA, root .. "/configure", SMALL[1], SMALL[2], SMALL[3], ...)
end

local function checkout_in(folder)
  system.must("mkdir $ && cp -R LICENSE configure build.ninja gen templates runtime tests $", folder, folder)
  return folder
end

local function snapshot(folder)
  return system.must("cd $ && find . -type f | sort | xargs cksum", folder)
end

describe("configure", function()
  it("prints the same bytes on Lua 5.4 and LuaJIT", function()
    local folder = helpers.scratch(finally)
    for _, target in ipairs({ "--dispatch=runtime", "--target=aarch64-linux-gnu", "--target=c7504" }) do
      for _, lua in ipairs({ "lua5.4", "luajit" }) do
        succeed(
          "env",
          "LUA=" .. lua,
          "./configure",
          target,
          "--cases=tests/data/cases",
          "--spec=tests/data/specs/every_kind.lua",
          "--builddir=" .. folder .. "/" .. lua
        )
        system.must("sed -i 's/lua5.4//g; s/luajit//g' $", folder .. "/" .. lua .. "/build.ninja")
      end
      assert.equal("", succeed("diff", "-r", folder .. "/lua5.4", folder .. "/luajit"))
    end
  end)

  it("generates a C7x's sources without its compiler, and says what is missing", function()
    local folder = helpers.scratch(finally)
    local remedy = "CGT7X_ROOT is not set.*%-%-emulate"
    local said = succeed("env", "-u", "CGT7X_ROOT", LUA, "./configure", "--target=c7120", "--builddir=" .. folder)
    assert.matches(remedy, said)
    assert.matches("matmul: f16, bf16 run on scalar", said)
    local built, output = helpers.run("ninja", "-C", folder)
    assert.is_false(built)
    assert.matches(remedy, output)
    succeed("ninja", "-C", folder, "bundle")
    assert.matches("__HWAOPXFER", system.read(folder .. "/bundle/tilewright.c"))
  end)

  it("gives cl7x the core's flags", function()
    local folder = helpers.scratch(finally)
    local root = folder .. "/ti cgt"
    succeed("chmod", "+x", helpers.write(root, "bin/cl7x", "#!/bin/sh\n"))
    succeed("env", LUA, "./configure", "--target=c7504", "--builddir=" .. folder .. "/out", "CGT7X_ROOT=" .. root)
    local commands = succeed("ninja", "-C", folder .. "/out", "-t", "commands", "tw-check")
    assert.truthy(commands:find("'" .. root .. "/bin/cl7x' -mv7504 --mma_version=2_256 --c11 ", 1, true))
    assert.matches("/bin/ar7x' r libtilewright.a", commands)
  end)

  it("refuses bad input in one line, and leaves the last build as it was", function()
    local folder = helpers.scratch(finally)
    configure_small(".", "--builddir=" .. folder)
    local before = snapshot(folder)
    for _, bad in ipairs({
      { "--fast", "unknown option '--fast'; the options are --target, --emulate" },
      { "--namespace=a-b", "--namespace is a letter and then" },
      { "--bundle-with=lapack", "the choices are selftest, cblas, mmalib" },
      { "--libdir=../lib", "--libdir is a plain path within the prefix" },
      { "PEERS=/none/such", "PEERS: /none/such is not a folder" },
      { "--sysroot=/none/such", "--sysroot: /none/such is not a folder" },
      { "--isa=sse2", "unknown ISA 'sse2'; the choices are scalar, avx2" },
      { "--isa=", "--isa is empty" },
      { "--ops=conv", "unknown op 'conv'; the choices are matmul" },
      { "--types=f8", "unknown type 'f8'; the choices are u8" },
      { "--dispatch=lazy", "the choices are runtime, static" },
      { "--blocks=scalar:f32:8x8", "--blocks=scalar:f32:8x8: 8x8 needs 73 registers; scalar has 16" },
      { "--blocks=scalar:f32:0x4", "0 is not from 1 to 1024" },
      { "--blocks=scalar:f32:4", "the size of a matmul block is ROWSxCOLS" },
      { "--blocks=scalar", "a block is [OP:]ISA:TYPE:SIZE" },
      { "--target=$(reboot)", "--target is a triple" },
      { "--target=vax-dec-ultrix", "the C compiler (vax-dec-ultrix-gcc) is not found" },
      { "--target=arch64-linux-gnu", "did you mean 'aarch64-linux-gnu'?" },
      { "--target=armv8-a", "did you mean 'aarch64-linux-gnu'?" },
      { "--target=aarch64-linx-gnu", "did you mean 'aarch64-linux-gnu'?" },
      { "--target=wasm", "did you mean 'wasm32-wasi'?" },
      { "--target=riscv64", "did you mean 'riscv64-linux-gnu'?" },
      { "--target=cortex-a67", "did you mean 'cortex-a" },
      { "--cases=absent.jsonl", "absent.jsonl: No such file" },
      { "--builddir=.", "in use for something else" },
      { "CC=false", "the C compiler (false) does not work" },
      { "LDFLAGS=-lnone-such", "cannot link a program" },
      { "PATH=x", "unknown variable 'PATH'" },
    }) do
      local succeeded, output = helpers.run("env", LUA, "./configure", "--builddir=" .. folder, bad[1])
      assert.is_false(succeeded, bad[1])
      assert.matches("^configure: [^\n]*\n$", output)
      assert.matches(bad[2], output, 1, true)
    end
    assert.equal(before, snapshot(folder))
  end)

  it("replaces no file that it did not make", function()
    for _, path in ipairs({ "include/tilewright.h", "kernels.json", "generated/config.h", "tw-check" }) do
      local folder = helpers.scratch(finally)
      helpers.write(folder, path, "mine")
      local before = snapshot(folder)
      local succeeded, said = helpers.run("env", LUA, "./configure", SMALL[1], SMALL[3], "--builddir=" .. folder)
      assert.is_false(succeeded, path)
      assert.matches("would replace " .. path, said, 1, true)
      assert.equal(before, snapshot(folder))
    end
  end)

  it("shares a folder with files of other names, and later ones that it had no part in", function()
    local folder = helpers.scratch(finally)
    helpers.write(folder, "include/mine.h", "mine")
    configure_small(".", "--builddir=" .. folder)
    helpers.write(folder, "generated/add_scalar.c", "mine")
    configure_small(".", "--builddir=" .. folder, "--types=f64")
    assert.is_false((helpers.run("env", LUA, "./configure", SMALL[1], "--ops=add", "--builddir=" .. folder)))
    assert.equal("minemine", succeed("cat", folder .. "/include/mine.h", folder .. "/generated/add_scalar.c"))
  end)

  it("takes every core that has an estimate as a target", function()
    local output = "--output=" .. helpers.scratch(finally)
    local said = {}
    for _, core in ipairs(require("gen.target.cores").all) do
      said[core.name] = succeed("env", LUA, "gen/tilewright", "--ops=add", SMALL[3], output, "--target=" .. core.name)
    end
    assert.matches("for neondot, neon, neon32, scalar\n", said["cortex-a76"])
    assert.matches("for avx2, scalar\n", said.haswell)
    assert.matches("for c7x, scalar\n", said.c7100)
  end)

  it("refuses a compiler or a static ISA that the target contradicts", function()
    local builddir = "--builddir=" .. helpers.scratch(finally)
    local _, said = helpers.run("env", LUA, "./configure", builddir, "--target=riscv64-linux-gnu", "CC=cc", "AR=ar")
    assert.matches("does not compile for riscv64-linux-gnu", said, 1, true)
    _, said =
      helpers.run("env", LUA, "./configure", builddir, "--target=cortex-a53", "--isa=neondot", "--dispatch=static")
    assert.matches("--isa=neondot: cortex-a53 lacks it", said, 1, true)
  end)

  it("says that a real architecture without vector kernels gets plain C", function()
    local output = "--output=" .. helpers.scratch(finally)
    local said = succeed("env", LUA, "gen/tilewright", "--ops=add", SMALL[3], output, "--target=powerpc64le-linux-gnu")
    assert.matches("for scalar: there are no vector kernels for this architecture", said, 1, true)
  end)

  it("generates an op that is named, or says why not", function()
    local folder = helpers.scratch(finally)
    local function bundle(...)
      return helpers.run("env", LUA, "gen/tilewright", SMALL[1], "--output=" .. folder, ...)
    end
    local succeeded, said = bundle("--ops=matmul,qmul", "--types=f32")
    assert.is_false(succeeded)
    assert.matches("--ops asks for qmul, but --types leaves it no kernel", said, 1, true)
    assert.is_true((bundle("--ops=matmul,qmul", "--types=Float,int8")))
    assert.matches("tw_qmul_s8_", system.read(folder .. "/tilewright.c"))
  end)

  it("takes ~ for the home folder, and a libdir within the prefix", function()
    local home = helpers.scratch(finally)
    succeed(
      "env",
      LUA,
      "HOME=" .. home,
      "./configure",
      SMALL[1],
      SMALL[3],
      "--builddir=~/b",
      "--prefix=~/p",
      "--libdir=~/p/lib64"
    )
    local package = system.read(home .. "/b/package/tilewright.pc")
    assert.matches("prefix=" .. home .. "/p\n", package, 1, true)
    assert.matches("libdir=${prefix}/lib64\n", package, 1, true)
  end)

  it("has the command refuse a namespace that would hide a header", function()
    local output = "--output=" .. helpers.scratch(finally)
    local succeeded, said = helpers.run("env", LUA, "gen/tilewright", SMALL[1], SMALL[3], output, "--namespace=math")
    assert.is_false(succeeded)
    assert.matches("would hide the header math.h", said, 1, true)
  end)

  it("builds from a fresh clone at an awkward path, and then only what changed", function()
    local root = checkout_in(helpers.scratch(finally) .. "/caf\195\169 $HOME")
    local function compiled()
      local names = {}
      for name in succeed("ninja", "-C", root):gmatch("compile [^\n]-([%w_]+%.c)") do
        names[#names + 1] = name
      end
      return names
    end
    configure_small(root)
    assert.is_true(#compiled() > 10)
    configure_small(root)
    assert.same({}, compiled())

    system.must("echo '-- A remark.' >> $", root .. "/templates/backends/cpu/microkernel_set.lua")
    assert.same({}, compiled())
    system.must(
      "sed -i 's/^local ROWS_AT_ONCE = 4/local ROWS_AT_ONCE = 2/' $",
      root .. "/templates/ops/transpose1xw.lua"
    )
    assert.same({ "transpose1xw_scalar.c" }, compiled())
    assert.matches("no work to do", succeed("ninja", "-C", root .. "/out/current"))
  end)

  it("keeps builds side by side, and one elsewhere out of the checkout", function()
    local folder = helpers.scratch(finally)
    local root = checkout_in(folder .. "/checkout")
    local before = snapshot(root)
    configure_small(root, "--builddir=" .. folder .. "/else where")
    succeed("ninja", "-C", folder .. "/else where", "bundle")
    assert.equal(before, snapshot(root))

    configure_small(root)
    configure_small(root, "--target=aarch64-linux-gnu")
    assert.equal("aarch64-linux-gnu\n", succeed("readlink", root .. "/out/current"))
    assert.matches("cc = cc\n", system.read(root .. "/out/host/build.ninja"))
  end)

  it("lists each kernel, with the blocks that were asked for", function()
    local folder = helpers.scratch(finally)
    configure_small(".", "--builddir=" .. folder, "--blocks=scalar:f32:3x2,matmul:scalar:F32:1x4")
    local blocks = {}
    for _, kernel in ipairs(require("dkjson").decode(system.read(folder .. "/kernels.json")).kernels) do
      blocks[#blocks + 1] = kernel.op == "matmul" and kernel.block or nil
    end
    assert.same({ { rows = 3, cols = 2 }, { rows = 1, cols = 4 } }, blocks)
  end)
end)
