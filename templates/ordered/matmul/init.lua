-- An ordered product, and which of the schedules makes it.
local Job = require("templates.ordered.matmul.job")
local Product = require("templates.matmul.product")
local dots = require("templates.ordered.matmul.dots")
local on_unit = require("templates.c7x.ordered")
local size = require("gen.size")
local text = require("gen.text")
local tiles = require("templates.ordered.matmul.tiles")

---@type Ordering
return {
  read = require("templates.ordered.matmul.read"),
  serves = function(isa, order)
    local product = assert(Product.of(isa, order.product.type))
    return not (product.float and isa.flushes) and (not product.on_unit or on_unit.serves(order))
  end,
  print = function(k, order, variant)
    local job = Job.new(k, order, variant)
    if job.product.on_unit then
      return on_unit.print(job)
    end
    local most, m = dots.serve(job), size.known(order.rows)
    local depends = not m and most > 0 and most < math.huge
    variant.reorders = depends or (m or 1) <= most
    k:when(depends and text.format("m <= $", most) or (m or 1) <= most, function()
      k:weigh(depends and 0 or 1, function()
        dots.print(job)
      end)
    end, function()
      tiles(job, variant.tuned)
    end)
  end,
  on_device = require("templates.opencl.ordered").matmul,
}
