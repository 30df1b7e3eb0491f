-- The library as one C file and its header, and the self-test that can go with them.
local cost_tables = require("gen.emit.cost_tables")
local join = require("gen.bundle.join")
local list = require("gen.base.list")
local namespace = require("gen.bundle.namespace")
local options = require("gen.input.options")
local origin = require("gen.emit.origin")
local sources = require("gen.emit.sources")
local system = require("gen.base.system")
local text = require("gen.base.text")

local bundle = {}

---The folders of the checkout that a bundle's text comes from.
bundle.FOLDERS = "runtime tests/tools/check tests/tools/support"

---The text that each of a bundle's files begins with.
bundle.MARK = "/* Tilewright "

local OPENING = [[
${origin}. Generated: do not edit. This command makes it again:
 *
 *     tilewright${options}
 *
${licence} */
]]

local OPENCL = [[

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include "tilewright_opencl.h"
]]

---clang defines no macro for most parts of -ffast-math, so runtime/base/rounding.h cannot refuse them. These lines undo
---them, and what follows the bundle in a unity build gets its own settings back.
local PUSH_SETTINGS = [[

#if defined(__GNUC__) || defined(__clang__)
/* The ops that are left out keep their declarations. gcc judges those at the end of the file, so this stays set. */
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic push
#pragma push_macro("memcpy")
#pragma push_macro("memset")
#endif
#if defined(__clang__) && __clang_major__ >= 11
#pragma clang diagnostic ignored "-Wignored-pragmas" /* float_control is not for every target */
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma float_control(precise, on, push)
#pragma clang fp reassociate(off)
#endif
]]

local POP_SETTINGS = [[

#if defined(__clang__) && __clang_major__ >= 11
#pragma float_control(pop)
#endif
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#pragma pop_macro("memcpy")
#pragma pop_macro("memset")
#endif
]]

---A small bundle optimises all but its microkernels for size, whatever the user's flags.
---@type File[]
local FOR_SIZE = {
  {
    path = "for size",
    content = [[

#if defined(__clang__) && defined(__OPTIMIZE__)
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#elif __GNUC__ >= 12 && defined(__OPTIMIZE__) /* before 12, the pragma drops the other flags of the command line */
#pragma GCC push_options
#pragma GCC optimize("Oz")
#endif
]],
  },
  {
    path = "for speed",
    content = [[

#if defined(__clang__) && defined(__OPTIMIZE__)
#pragma clang attribute pop
#elif __GNUC__ >= 12 && defined(__OPTIMIZE__)
#pragma GCC pop_options
#endif
]],
  },
}

local STATIC = [[

#define TW_PRIVATE static TW_MAYBE_UNUSED
]]

local LINKABLE = [[

/* The self-test links against the kernels' records. */
#if defined(__GNUC__) && !defined(_WIN32)
#define TW_PRIVATE __attribute__((visibility("hidden")))
#endif
]]

local SELFTEST = [[

/* A program that tests every kernel that the CPU runs. Compile it with tilewright.c, under your own flags. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow" /* the tests' types have names that the library gives to parameters */
#endif
]]

---@param config Config
---@return string[] without a namespace
local function plain_paths(config)
  local paths = { "tilewright.c", "tilewright.h" }
  paths[#paths + 1] = config.opencl and "tilewright_opencl.h" or nil
  paths[#paths + 1] = list.has(config.bundle.extras, "mmalib") and "mmalib.h" or nil
  paths[#paths + 1] = list.has(config.bundle.extras, "selftest") and "tilewright_selftest.c" or nil
  return paths
end

---@param config Config
---@return string[]
function bundle.paths(config)
  return list.map(plain_paths(config), function(path)
    return namespace.path(config.bundle.namespace, path)
  end)
end

---@param generation Generation
---@param paths string[]
---@return string[] paths with those of FOR_SIZE around each stretch that has no microkernels
local function marked_for_size(generation, paths)
  local marked, is_for_size = {}, false
  for _, path in ipairs(paths) do
    if is_for_size == sources.is_for_speed(generation, path) then
      marked[#marked + 1], is_for_size = FOR_SIZE[is_for_size and 2 or 1].path, not is_for_size
    end
    marked[#marked + 1] = path
  end
  marked[#marked + 1] = is_for_size and FOR_SIZE[2].path or nil
  return marked
end

---@param generation Generation
---@param made Sources
---@param path string
---@return string
local function content_of(generation, made, path)
  local extras = generation.config.bundle.extras
  if path:find("%.h$") then
    local header = assert(list.named(made.files, "include/" .. path, "path"))
    return "\n" .. header.content:gsub("#include <tilewright.h>", '#include "tilewright.h"')
  end
  local headers = '\n#include "tilewright.h"\n' .. (generation.device and OPENCL or "")
  if path ~= "tilewright.c" then
    local posix_only = { "tests/tools/check/main.c", "tests/tools/support/command_line.c" }
    local tests =
      list.without(system.files_under(generation.root, "tests/tools/support tests/tools/check", "*.c"), posix_only)
    local paths = list.flatten({
      made.for_tools,
      { "generated/test_problems.c", "generated/test_models.c", "generated/cases.c" },
      tests,
    })
    return SELFTEST .. headers .. PUSH_SETTINGS .. join(generation.root, made.files, paths, false) .. POP_SETTINGS
  end
  local paths, is_static = made.library, not list.has(extras, "selftest")
  for _, extra in ipairs({ "mmalib", "cblas" }) do
    if list.has(extras, extra) then
      paths = list.flatten({ paths, system.files_under(generation.root, "runtime/compat/" .. extra, "*.c") })
    end
  end
  paths = generation.config.small and marked_for_size(generation, paths) or paths
  return headers
    .. (list.has(extras, "mmalib") and '#include "mmalib.h"\n' or "")
    .. (is_static and STATIC or LINKABLE)
    .. PUSH_SETTINGS
    .. join(generation.root, list.flatten({ made.files, FOR_SIZE }), paths, is_static)
    .. made.ending
    .. POP_SETTINGS
end

---The options as the bundle's first comment shows them. A user's file appears by its name alone, in characters that
---cannot end a comment.
---@param config Config
---@return string
local function spelled(config)
  local words = options.spell_for_bundle(config, function(path)
    return (path:match("([^/]*)/*$"):gsub("[^%w ._+-]", "_"))
  end)
  return table.concat(text.each(" $", list.map(words, text.shell_word)))
end

---@param generation Generation
---@return File[] the library's C file first
function bundle.files(generation)
  local config = generation.config
  local has_selftest = list.has(config.bundle.extras, "selftest")
  local made = sources.generate(generation, has_selftest)
  if not config.spec_only or has_selftest then
    made.files[#made.files + 1] = cost_tables(config)
  end
  local contents = list.map(plain_paths(config), function(path)
    return content_of(generation, made, path)
  end)
  local stamps = origin.new(generation.root, contents)
  local files = list.map(plain_paths(config), function(path, index)
    return stamps:stamp({ path = path, content = contents[index] })
  end)
  local licence = system.read(generation.root .. "/LICENSE"):gsub("([^\r\n]*)\r?\n", function(line)
    return line == "" and " *\n" or " * " .. line .. "\n"
  end)
  local opening = text.fill(OPENING, { origin = stamps.name, options = spelled(config), licence = licence })
  return list.map(namespace.apply(config.bundle.namespace, files), function(file)
    return { path = file.path, content = bundle.MARK .. opening .. file.content }
  end)
end

return bundle
