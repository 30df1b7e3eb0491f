-- Compiles, loads and times candidates, through tests/tools/tune/probe.c.
local failure = require("gen.base.failure")
local ffi = require("ffi")
local list = require("gen.base.list")
local system = require("gen.base.system")
local text = require("gen.base.text")

ffi.cdef([[
bool probe_open(const char *op, const char *type, size_t rows, size_t cols, size_t depth, bool transposed, bool packed,
                int rounding, int shift);
bool probe_add_kernel(const void *kernel, size_t strip_bytes, uint32_t b_bytes);
const char *probe_open_fixed(const void *problem, size_t size);
double probe_sample(size_t index);
size_t probe_keep(void);
double probe_estimate(size_t index, const char *like, const float parameters[]);
double probe_megahertz(const char *like);
double probe_cache_bytes(int level);
double probe_seconds(void);
uint32_t tw_available_isas(void);
const void *candidate(size_t index);
]])

---@class Problem
---@field op string
---@field type string
---@field rows integer
---@field cols integer
---@field depth? integer
---@field transposed? boolean
---@field packed? boolean
---@field shift? integer

---@class Probe
---@field c any
---@field compiler string
---@field loaded any[] kept, so that they are not closed
local Probe = {}
Probe.__index = Probe

---@param compiler string a command that makes a shared library
---@return Probe
function Probe.new(compiler)
  return setmetatable({ c = ffi.load("./tuner/probe.so"), compiler = compiler, loaded = {} }, Probe)
end

---@param problem Problem
function Probe:open(problem)
  local x, transposed, packed = problem, problem.transposed or false, problem.packed or false
  if not self.c.probe_open(x.op, x.type, x.rows, x.cols, x.depth or 1, transposed, packed, 0, x.shift or 0) then
    failure.raise("the build's own $ of $ is refused at $x$", x.op, x.type, x.rows, x.cols)
  end
end

---Builds files into a library of their own.
---@param files File[] in generated/
---@param addresses string[] C for what `candidate(index)` is to give
---@param declarations string
---@return any library
function Probe:load(files, addresses, declarations)
  local folder = system.must("mktemp -d tuner/XXXXXX"):sub(1, -2)
  local index = text.format(
    "#include <stddef.h>\n$\nconst void *candidate(size_t index)\n{\n    return (const void *[]){$}[index];\n}\n",
    declarations,
    text.join(addresses)
  )
  files = list.flatten({ files, { { path = "generated/candidates.c", content = index } } })
  system.write_changed(folder, files)
  local built, output =
    system.run(text.format("$ $/generated/*.c libtilewright.a -o $/library.so", self.compiler, folder, folder))
  if not built then
    local cause = output:match("error: ([^\n]*)") or "the compiler was stopped"
    failure.raise("a candidate in $ does not compile: $", folder, cause)
  end
  self.loaded[#self.loaded + 1] = ffi.load("./" .. folder .. "/library.so")
  system.must("rm -rf $", folder)
  return self.loaded[#self.loaded]
end

---The best time of each candidate of the open problem, over rounds in which they take turns.
---@param count integer
---@param seconds number
---@return number[] nanoseconds
function Probe:race(count, seconds)
  local best, stop, rounds = {}, self.c.probe_seconds() + seconds, 0
  while rounds < 3 or self.c.probe_seconds() < stop do
    for index = 1, count do
      best[index] = math.min(best[index] or math.huge, self.c.probe_sample(index - 1))
    end
    rounds = rounds + 1
  end
  return best
end

return Probe
