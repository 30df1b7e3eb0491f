std = "min"
read_globals = { package = { fields = { "searchpath" } } }
max_line_length = 120
files["tests/unit/gen"] = { std = "+busted" }
