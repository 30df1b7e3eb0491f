-- The vector language: every verb that an op may use and an ISA table may spell.
--
-- A verb is looked up by the type of its vectors ("f32"). One that joins two types is looked up by both: memory then
-- register for a load or a store ("f16 f32"), and argument then result for the others.

---`multiply` is of floats and `integer` of integers, and `dot` is an integer product's own instruction. A `stall` is an
---instruction that needs the result of the one before it, and a `turn` is the counting and branching of a loop.
---A `link` is no instruction, but a step in a chain of multiply-adds.
---@alias InstructionClass "load"|"store"|"stream"|Arithmetic|"stall"|"iteration"|"link"
---@alias Arithmetic "multiply"|"integer"|"dot"|"shuffle"|"alu"|"convert"

---@class Verb
---@field class InstructionClass
---@field parameters string[] the names by which a pattern refers to the arguments

---@param class InstructionClass
---@param ... string
---@return Verb
local function verb(class, ...)
  return { class = class, parameters = { ... } }
end

---@type table<string, Verb>
return {
  zero = verb("alu"),
  splat = verb("load", "x"), -- the scalar x in every lane
  load = verb("load", "from"),
  store = verb("store", "to", "x"),
  -- The first `count` lanes, fewer than all. A load zeroes the others. Without these, the lanes go through the stack.
  load_part = verb("load", "from", "count"),
  store_part = verb("store", "to", "x", "count"),
  store_narrowed = verb("store", "to", "x"), -- optional: the low bytes of two narrowed vectors, in turn
  copy_16_bytes = verb("store", "to", "from"), -- optional, in place of memcpy

  -- Optional: hardware that reads ahead, and leaves the load port free. It gives so many vectors, all the same
  -- one unless it `moves`. Nothing that it reads may be written until it is closed.
  open_stream = verb("alu", "from", "vectors", "moves"),
  next_in_stream = verb("stream"),
  close_stream = verb("alu"),

  add = verb("alu", "x", "y"), -- integers wrap, here and in the next two
  subtract = verb("alu", "x", "y"),
  multiply = verb("multiply", "x", "y"),
  max = verb("alu", "x", "limit"), -- both pass a NaN in x through
  min = verb("alu", "x", "limit"),
  total = verb("shuffle", "x"), -- the sum of the lanes, as a scalar

  multiply_rounded = verb("multiply", "x", "y"), -- a product that no compiler may fuse with a later sum
  multiply_subnormal = verb("multiply", "x", "y"), -- for an ISA that `flushes`: a product that does not
  multiply_add = verb("multiply", "x", "y", "sum"),
  multiply_add_into = verb("multiply", "x", "y", "sum"), -- optional: the same, in the register of the sum
  multiply_add_lane = verb("multiply", "x", "y", "sum", "lane"), -- optional: every lane of x by one lane of y
  divide = verb("multiply", "x", "y"),
  round_to_half = verb("convert", "x"), -- the nearest f16, still as an f32
  -- Both ways to nearest, ties to even. A float must be below 2^31; past 2^22 in size, it gives some integer as large.
  convert = verb("convert", "x"),

  add_saturated = verb("alu", "x", "y"),
  multiply_high = verb("integer", "x", "y"), -- optional: the top half of the product
  bit_and = verb("alu", "x", "y"),
  bit_xor = verb("alu", "x", "y"),
  shift_right = verb("alu", "x", "count"), -- floors; the count is a literal
  shift_right_by = verb("alu", "x", "count"), -- the count is an int

  -- The output stage, on s32. Counts are vectors too, from 0 to 31, and `y` is not negative.
  shift_left_saturated = verb("alu", "x", "counts"),
  shift_right_nearest = verb("alu", "x", "counts"), -- ties up
  doubling_high = verb("integer", "x", "y"), -- (x * y) >> 31
  doubling_high_nearest = verb("integer", "x", "y"), -- (x * y + 2^30) >> 31

  -- Optional, for a few columns of floats: each takes 2 or 4 lanes, for as many consecutive k. `narrow` ones are of the
  -- next narrower width.
  splat_2 = verb("load", "from"), -- so many elements, over and over
  splat_4 = verb("load", "from"),
  zip_narrow = verb("shuffle", "x", "y"), -- their lanes in turn
  add_pairs = verb("shuffle", "x"), -- the narrow vector of the sums of neighbours
  hold = verb("alu", "x"), -- optional: keeps a variable in its register, where the compiler would load it again
  -- The step of an integer product (IsaDot), looked up by the type of B.
  splat_group = verb("load", "from"), -- one group of A, for every column
  splat_two_groups = verb("load", "from", "stride"), -- for a product of two rows, which lie apart
  load_groups = verb("load", "from"), -- one group of each column of B
  dot_add = verb("dot", "a", "b", "sum"),
  dot_add_lane = verb("dot", "a", "b", "sum", "lane"), -- optional: `a` is from load_groups, and this is its group
  low_halves = verb("shuffle", "x", "y"), -- for a product of two rows
  high_halves = verb("shuffle", "x", "y"),

  -- A vector widens into a low and a high part, whose lanes are in an order that only narrowing undoes. Where a
  -- vector is one element there is no high part, and narrowing ignores it.
  widen_low = verb("shuffle", "x"),
  widen_high = verb("shuffle", "x"),
  wide_difference_low = verb("alu", "x", "y"),
  wide_difference_high = verb("alu", "x", "y"),
  wide_product_low = verb("integer", "x", "y"),
  wide_product_high = verb("integer", "x", "y"),
  narrow_fitting = verb("shuffle", "low", "high"), -- for values that are known to fit
  narrow_saturated = verb("shuffle", "low", "high"),
  narrow_wrapped = verb("shuffle", "low", "high"),

  -- Zips alternate the lanes of the low or the high halves of x and y, within each block of the vector.
  zip_low = verb("shuffle", "x", "y"),
  zip_high = verb("shuffle", "x", "y"),
  -- For vectors of several blocks: the same with whole blocks, and a load of blocks that lie `stride` bytes apart.
  zip_blocks_low = verb("shuffle", "x", "y"),
  zip_blocks_high = verb("shuffle", "x", "y"),
  load_blocks = verb("load", "from", "stride"),
}
