# The generator's own tests; with --full, on both Luas.
run_busted() {
    "$1" -e 'require("busted.runner")({ standalone = false })' - --output=TAP --lpath='./?.lua;./?/init.lua' tests/unit/gen </dev/null |
        awk '/^ok / { p++; next } /^not ok / { f++ } /^1\.\.[0-9]+$/ { is_whole = 1 } 1
            END { printf "%d passed, %d failed, 0 skipped\n", p, f + !(p && is_whole) }'
}

for lua in lua5.4 ${full:+luajit}; do
    have "generator on $lua" "$lua" busted && tally "generator on $lua" run_busted "$lua"
done
