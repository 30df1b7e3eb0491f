-- Target triples, such as aarch64-linux-gnu. Only their first part, the architecture, matters to us.
local list = require("gen.base.list")

local triples = {}

---Patterns of the architectures that have an ISA table, each with the table's `machine`.
local MACHINES = {
  { "x86_64h?", "x86_64" },
  { "x86_64_?v%d", "x86_64" },
  { "amd64", "x86_64" },
  { "aarch64", "aarch64" },
  { "aarch64_32", "aarch64" },
  { "arm64e?", "aarch64" },
  { "arm64_32", "aarch64" },
  { "arm", "arm" },
  { "armel", "arm" },
  { "armhf", "arm" },
  { "armv%d[%w_.]*", "arm" },
  { "thumb", "arm" },
  { "thumbv%d[%w_.]*", "arm" },
  { "riscv64%w*", "riscv" },
  { "wasm32", "wasm32" },
}

---Patterns of the other architectures that gcc or clang knows. The NEON tables are for little-endian Arm alone.
local SCALAR = [[
  aarch64_be alpha%w* amdgcn arc arc%d+ arceb arm64ec armeb%w* armv%d%w*eb avr avr32 bfin bpf%w* c6x cris csky e2k
  epiphany frv h8300 hexagon hppa[%w.]* i[3-7]86 ia64 kvx lanai lm32 loongarch%d+ m32r m68k microblaze%a* mips%w* moxie
  msp430 nds32%a* nios2 nvptx%d* or1k powerpc%w* ppc%w* pru riscv32%w* rl78 rx s390x? sh%d?a? sh%d?a?eb
  sparc%w* spirv%w* sw_64 systemz thumbeb%w* tic6x tricore v850%w* vax ve wasm64 x86 xcore xstormy16 xtensa%w*
]]

---How the names of systems and of bare-metal ABIs begin.
local SYSTEMS = [[
  aix amdhsa android cuda cygwin darwin dragonfly eabi elf emscripten freebsd fuchsia haiku hurd ios linux macos mingw
  netbsd none nto nuttx openbsd qnx rtems solaris tvos ultrix unknown vxworks wasi watchos windows zephyr
]]

---The first triple of each machine is its default. The others serve only as suggestions for a mistyped one.
triples.COMMON = {
  "x86_64-linux-gnu",
  "aarch64-linux-gnu",
  "arm-linux-gnueabihf",
  "arm-none-eabi",
  "riscv64-linux-gnu",
  "i686-linux-gnu",
  "wasm32-wasi",
}

---@param triple string
---@return string
function triples.architecture_of(triple)
  return triple:lower():match("^[%w_.]*")
end

---@param triple string
---@return boolean
local function is_scalar(triple)
  for pattern in SCALAR:gmatch("%S+") do
    if triples.architecture_of(triple):find("^" .. pattern .. "$") then
      return true
    end
  end
  return false
end

---@param triple string or a bare architecture
---@return string? machine as in an ISA's table
function triples.machine_of(triple)
  local known = list.find(MACHINES, function(machine)
    return triples.architecture_of(triple):find("^" .. machine[1] .. "$")
  end)
  return known and not is_scalar(triple) and known[2] or nil
end

---@param machine string
---@return string
function triples.usual(machine)
  return list.filter(triples.COMMON, function(triple)
    return triples.machine_of(triple) == machine
  end)[1]
end

---The C compiler for a triple, and its archiver where that is not named after it. gcc 12 has no vectors for RISC-V.
---@param triple string
---@return string cc
---@return string? ar
function triples.compiler(triple)
  if list.has({ "riscv", "wasm32" }, triples.machine_of(triple)) then
    return "clang-19 --target=" .. triple, "llvm-ar-19"
  end
  return triple .. "-gcc"
end

---Whether a word is a triple. The name of a system tells one from x86-64, and from a -march value such as armv8-a.
---@param word string
---@return boolean
function triples.is_real(word)
  local has_system = false
  for system in SYSTEMS:gmatch("%S+") do
    has_system = has_system or word:lower():find("%-" .. system) ~= nil
  end
  return has_system
    and word:find("^[%w_.]+%-%a[%w_.-]*$") ~= nil
    and (triples.machine_of(word) ~= nil or is_scalar(word))
end

return triples
