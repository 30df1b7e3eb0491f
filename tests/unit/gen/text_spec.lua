local text = require("gen.base.text")

describe("text", function()
  it("prints integers and reals alike on every Lua", function()
    assert.equal("2", text.number(16 / 8))
    assert.equal("-2147483648", text.number(-2 ^ 31))
    assert.equal("0.1", text.number(0.1))
    assert.equal("3.33333333333333314e-01", text.number(1 / 3))
    assert.equal("9.00719925474099400e+15", text.number(2 ^ 53 + 2))
    assert.equal("2.98023223876953125e-08", text.number(2 ^ -25))
  end)

  it("keeps a user's text out of C's syntax", function()
    assert.equal('"a\\042 \\134 \\077\\077/ \\012\\303\\251"', text.c_string('a" \\ ??/ \n\195\169'))
  end)

  it("keeps a user's text out of the shell's syntax", function()
    local word = "it's $HOME; `x` *"
    assert.equal(word, require("gen.base.system").must("printf %s $", word))
  end)

  it("does not take a `$` in an argument for another place", function()
    assert.equal("$1 2", text.format("$ $", "$1", 2))
  end)
end)
