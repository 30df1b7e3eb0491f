-- The vector language: every verb that an op may use and an ISA table may spell.
--
-- A verb is looked up by the type of its vectors ("f32"). One that joins two types is looked up by both: memory then
-- register for a load or a store ("f16 f32"), and argument then result for the others.

---`multiply` is of floats and `integer` of integers, and `dot` is an ISA's dot instruction. A `stall` is an instruction
---that needs the result of the one before it, and an `iteration` is the counting and branching of a loop. A `link` is
---not an instruction: it counts the length of a chain of dependent multiply-adds.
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
  copy_16_bytes = verb("store", "to", "from"), -- optional, in place of memcpy

  -- Optional: a hardware stream, which reads ahead and leaves the load port free. It delivers `vectors` vectors, and
  -- repeats the first one unless `moves` is set. Nothing that it reads may be written until it is closed.
  open_stream = verb("alu", "from", "vectors", "moves"),
  next_in_stream = verb("stream"),
  close_stream = verb("alu"),

  add = verb("alu", "x", "y"), -- integers wrap, here and in the next two
  subtract = verb("alu", "x", "y"),
  multiply = verb("multiply", "x", "y"),
  max = verb("alu", "x", "limit"), -- both pass a NaN in x through
  min = verb("alu", "x", "limit"),
  max_skipping_nan = verb("alu", "x", "limit"), -- only where max would pass a NaN in the limit through as well
  total = verb("shuffle", "x"), -- the sum of the lanes, as a scalar

  multiply_rounded = verb("multiply", "x", "y"), -- a product that no compiler may fuse with a later sum
  multiply_subnormal = verb("multiply", "x", "y"), -- where `multiply` may lose subnormals: a product that keeps them
  multiply_add = verb("multiply", "x", "y", "acc"),
  multiply_add_into = verb("multiply", "x", "y", "acc"), -- optional: the same, in the accumulator's own register
  multiply_add_lane = verb("multiply", "x", "y", "acc", "lane"), -- optional: every lane of x by one lane of y
  divide = verb("multiply", "x", "y"),
  -- The nearest f16, still as an f32. narrow_floats.lua can make this, and the loads and stores of f16 and bf16.
  round_to_half = verb("convert", "x"),
  -- Converts in either direction, to nearest with ties to even. A float must be below 2^31. If its magnitude is above
  -- 2^22, the result is only some integer of at least that magnitude.
  convert = verb("convert", "x"),
  convert_away = verb("convert", "x"), -- optional: to s32, with ties away from zero, for a magnitude below 2^22
  reinterpret = verb("alu", "x"), -- the same bits, from f32 to s32 or back; it costs nothing
  power_of_two = verb("alu", "x"), -- from s32 to f32: 2^x from -126 to 127, and 0 for -127
  zero_nan = verb("alu", "x"), -- 0 in place of a NaN; by its bits, or some flags would drop the test

  add_saturated = verb("alu", "x", "y"),
  multiply_high = verb("integer", "x", "y"), -- optional: the top half of the product
  dot_pairs = verb("integer", "x", "y"), -- optional, from s16 to s32: the sum of each two neighbouring products
  any_below = verb("alu", "x", "y"), -- it goes with that: whether any lane of x is below y's, as a C condition
  bit_and = verb("alu", "x", "y"),
  bit_xor = verb("alu", "x", "y"),
  look_up = verb("shuffle", "x", "table"), -- each byte's entry in a table of 256
  shift_left = verb("alu", "x", "count"), -- it wraps, and the count is a literal
  shift_right = verb("alu", "x", "count"), -- floors; the count is a literal
  shift_right_by = verb("alu", "x", "count"), -- the count is an int
  shift_right_nearest_by = verb("alu", "x", "count"), -- optional: the same with ties up

  -- The output stage, on s32. Counts are vectors too, from 0 to 31, and `y` is not negative.
  shift_left_saturated = verb("alu", "x", "counts"),
  shift_right_nearest = verb("alu", "x", "counts"), -- ties up
  doubling_high = verb("integer", "x", "y"), -- (x * y) >> 31
  doubling_high_nearest = verb("integer", "x", "y"), -- (x * y + 2^30) >> 31
  -- Optional, where the last two are slow: ((x * y + 2^30) >> 32) + addend. The second takes -2^30 for a negative x.
  nudged_high = verb("integer", "x", "y", "addend"),
  nudged_high_away = verb("integer", "x", "y", "addend"),
  shift_right_each = verb("alu", "x", "counts"), -- floors; it goes with those two
  -- Optional, where one instruction stores the low byte of each lane: that byte becomes the lane's saturated value.
  saturate = verb("alu", "x"),
  -- Optional, to store bytes that were narrowed twice, from four vectors. The first puts each vector's bytes in one
  -- quarter. The second is looked up by how many quarters it stores, and `first` is a literal multiple of that.
  restore_order = verb("shuffle", "x"),
  store_quarters = verb("store", "to", "x", "first"),

  -- Optional, for a few columns of floats: each column takes 2 or 4 lanes, which hold as many consecutive k. A narrow
  -- vector has the ISA's next narrower width.
  splat_2 = verb("load", "from"), -- 2 elements, repeated to fill the vector
  splat_4 = verb("load", "from"),
  zip_narrow = verb("shuffle", "x", "y"), -- alternates the lanes of two narrow vectors
  add_pairs = verb("shuffle", "x"), -- the narrow vector of the sums of neighbours
  hold = verb("alu", "x"), -- optional: keeps a variable in its register, where the compiler would load it again
  -- The dot instruction (IsaDot), looked up by the type of B.
  splat_group = verb("load", "from"), -- one group of A, for every column
  splat_two_groups = verb("load", "from", "stride"), -- for a dot instruction of two rows, which lie apart
  load_groups = verb("load", "from"), -- one group of each column of B
  load_two_groups = verb("load", "from"), -- optional: two such vectors in one instruction
  load_four_groups = verb("load", "from"), -- and four
  load_two_taps = verb("shuffle", "from", "other"), -- optional: for each lane, the group of a byte from each
  dot_add = verb("dot", "a", "b", "acc"),
  dot_add_lane = verb("dot", "a", "b", "acc", "lane"), -- optional: `a` is from load_groups, and this is its group
  multiply_add_wide = verb("integer", "x", "y", "acc"), -- adds each product to some lane of twice its factors' width
  low_halves = verb("shuffle", "x", "y"), -- for a dot instruction of two rows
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

  -- Zips alternate the lanes of the low or the high halves of x and y, within each segment of the vector.
  zip_low = verb("shuffle", "x", "y"),
  zip_high = verb("shuffle", "x", "y"),
  -- For vectors of several segments: the same with whole segments, and a load of segments that lie `stride` bytes
  -- apart.
  zip_segments_low = verb("shuffle", "x", "y"),
  zip_segments_high = verb("shuffle", "x", "y"),
  load_segments = verb("load", "from", "stride"),
  store_segment = verb("store", "to", "x", "index"), -- the index is a literal

  -- Optional, for thin transposes. Each index selects a byte of the same segment.
  splat_segment = verb("load", "from"),
  shuffle_bytes = verb("shuffle", "x", "indices"),
  select_bytes = verb("alu", "mask", "x", "y"), -- x where the mask's byte is all ones, and y where it is 0
  -- Optional, and looked up by the type and the number of channels: a vector of pixels, to or from their planes.
  split_pixels = verb("shuffle", "to", "stride", "from"),
  merge_pixels = verb("shuffle", "to", "from", "stride"),
}
