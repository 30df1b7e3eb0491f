-- A program that ninja runs in a build folder. It writes the sources that are slow to generate and that only the tools
-- or tw_estimate need, so that this work runs beside the compilers and not ahead of them.
--
--     derived.lua cores|SUITE ISAS CONFIGURE_OPTION...
local root = arg[0]:match("^(.*)/gen/cli/derived%.lua$")
package.path = root .. "/?.lua;" .. root .. "/?/init.lua;" .. package.path

local Catalog = require("gen.emit.catalog")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local text = require("gen.base.text")

---tw-bench's own fixed-shape kernels. They have their own folder and prefix, so they cannot clash with a spec's.
---@param config Config
---@param suite string
---@param names string
---@return File[]
local function of_suite(config, suite, names)
  local catalog = Catalog.new()
  local built = list.map(text.matches(names, "%w+"), function(name)
    return isas.load(name, config.core)
  end)
  local fixed_functions =
    require("gen.input.spec").load(text.format("$/tests/tools/bench/$.lua", root, suite), suite .. "_")
  local files = require("gen.emit.fixed.kernels").generate(catalog, fixed_functions, built, config)
  local for_tools = require("gen.emit.fixed.records").without_functions(fixed_functions, suite .. "_problems")
  return list.map(list.flatten({ files, for_tools, catalog:header_files() }), function(file)
    return { path = file.path:gsub("/", "/" .. suite .. "/"), content = file.content }
  end)
end

require("gen.base.failure").run("configure", function()
  local what, names = table.remove(arg, 1), table.remove(arg, 1)
  local config = require("gen.input.resolve")(require("gen.input.options").parse(arg, os.getenv))
  local origin = require("gen.emit.origin")
  local files = what ~= "cores" and of_suite(config, what, names)
    or { origin.new(root, origin.choices(config)):stamp(require("gen.emit.cost_tables")(config)) }
  require("gen.base.system").write_changed(".", files)
end)
