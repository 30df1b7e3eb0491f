# What the tuner writes is read back and gives correct kernels. How fast they are is for the benchmarks.
tuned=$work/tuning.lua

calibrates_and_tunes() {
    TW_TUNE_SECONDS=25 ninja -C "$work/tuner" tune >"$work/said" && cat "$work/said" &&
        grep -q 'calibrated like' "$work/said" && grep -q 'matmul of f32 on' "$work/said"
}

estimates_for_the_host() {
    configure_and_build tuner 'tw-check tw-bench' --ops=matmul --types=f32 --tuning="$work/tuner/tuning.lua" &&
        "$work/tuner/tw-bench" --estimate --core=host matmul f32 64x64x64 | tail -n 1 | grep -Ex '[0-9]+ [0-9]+ [0-9]+'
}

# A shell's background jobs ignore SIGINT, and timeout's child does not.
survives_an_interruption() {
    rm -f "$work/tuner/tuning.lua" && configure_and_build tuner tuner/probe.so --ops=matmul --types=f32 || return 1
    : >"$work/said"
    TW_TUNE_SECONDS=1000 timeout 300 ninja -C "$work/tuner" tune >"$work/said" &
    while ! grep -q calibrating "$work/said" && kill -0 $!; do sleep 1; done
    kill -INT $! && ! wait $! && grep 'interrupted; commit' "$work/said" &&
        ./configure --builddir="$work/interrupted" --ops=matmul --types=f32 --tuning="$work/tuner/tuning.lua"
}

# The tile that it starts from is the worst there is, so that it must find a better one.
improves_a_tile() { # ISA OPTION...
    isa=$1
    shift
    echo 'return { kernels = { { name = "mm", op = "matmul", type = "f32", m = 12, n = 4, k = 12 } } }' >"$work/mm.lua"
    echo "return { tiles = { { isa = '$isa', type = 'f32', m = 12, n = 4, k = 12, rows = 1, vectors = 1, unroll = 1 } } }" >"$tuned"
    configure_and_build tiles tune --spec="$work/mm.lua" --spec-only --tuning="$tuned" --isa="$isa" "$@" &&
        grep "isa = \"$isa\".*m = 12, n = 4, k = 12" "$tuned" && ninja -C "$work/tiles" tw-check
}

by_estimate() {
    improves_a_tile neon --target=aarch64-linux-gnu --core=cortex-a76 && ! grep 'rows = 1,' "$tuned" && on_aarch64 cortex-a76 "$work/tiles/tw-check"
}

by_time() { improves_a_tile scalar && "$work/tiles/tw-check"; }

keeps_a_written_core() {
    echo 'return { core = { name = "my-board", like = "cortex-a55", megahertz = 1416, l2_bytes = 262144 } } -- by hand' >"$work/board.lua" &&
        cp "$work/board.lua" "$work/board.before" && export TW_TUNE_SECONDS=2 &&
        configure_and_build keeping tune --ops=matmul --types=f32 --small --tuning="$work/board.lua" &&
        lua5.4 -e "local core = dofile('$work/board.lua').core
            assert(core.name == 'my-board' and core.like == 'cortex-a55' and core.megahertz == 1416 and core.l2_bytes == 262144)" &&
        { cmp "$work/board.lua" "$work/board.before" || cmp "$work/board.lua.1.bak" "$work/board.before"; }
}

keeps_an_earlier_result() {
    export TW_TUNE_SECONDS=2
    configure_and_build keeping tune --ops=matmul --types=f32 --small && grep megahertz "$work/keeping/tuning.lua" || return 1
    : >"$work/said"
    TW_TUNE_SECONDS=1000 timeout 300 ninja -C "$work/keeping" tune >"$work/said" &
    while ! grep -q 'results go to' "$work/said" && kill -0 $!; do sleep 1; done
    kill -INT $! && ! wait $! && grep megahertz "$work/keeping/tuning.lua"
}

calibrates_again_unless_edited() {
    export TW_TUNE_SECONDS=1
    ninja -C "$work/keeping" tune | grep 'calibrated like' && sed -i 's/megahertz = .*/megahertz = 1234,/' "$work/keeping/tuning.lua" &&
        ninja -C "$work/keeping" tune && ninja -C "$work/keeping" tune && grep 'megahertz = 1234,' "$work/keeping/tuning.lua"
}

writes_a_page() {
    "$work/host/tw-bench" --html="$work/bench.html" matmul f32 9x9x9 && [ "$(grep -o '<svg' "$work/bench.html" | wc -l)" -ge 2 ] &&
        grep -q 9x9x9 "$work/bench.html" && ! grep -Ei '<script|<link|src=|href=' "$work/bench.html"
}

if have tuner luajit; then
    if [ -n "$full" ] && build tuner all --ops=matmul --types=f32; then
        check 'tuner: calibrates, and tries other blocks' calibrates_and_tunes && check 'tuner: its core has estimates' estimates_for_the_host &&
            tally 'tuner: the regression on what it chose' in_two_shards "$work/tuner/tw-check"
        check 'tuner: Ctrl-C leaves a file that configure reads' survives_an_interruption
    fi
    check 'tuner: keeps a core that was written by hand' keeps_a_written_core
    check 'tuner: a second run that is interrupted keeps the first result' keeps_an_earlier_result &&
        check 'tuner: calibrates its own core again, until that is edited' calibrates_again_unless_edited
    check "tuner: a spec's tile, by time" by_time
    have 'tuner for aarch64' aarch64-linux-gnu-gcc qemu-aarch64 && check "tuner: a spec's tile for another target, by estimate" by_estimate
fi
build_host && check 'report: one page that loads nothing' writes_a_page
