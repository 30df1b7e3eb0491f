# TI's C7x under the emulator, at both vector widths. The exactness step has its digest and its model.

# The self-test is the program that a board runs; here it takes the branches for a system without POSIX.
runs_as_on_a_board() { # CORE
    gen/tilewright --output="$work/board" --target="$1" --emulate --bundle-with=selftest --cases=tests/data/cases &&
        cc -O1 -Wall -Wextra -Werror -Wno-psabi -U__unix__ "$work"/board/*.c -o "$work/check-bare" && "$work/check-bare"
}

passes_tis_headers() { # CORE
    ./configure --target="$1" --builddir="$work/typecheck" && ninja -C "$work/typecheck" typecheck
}

links_as_cxx() {
    ./configure --target=c7100 --builddir="$work/typecheck" && c++ -x c++ -std=c++14 -c -Iruntime -I"$work/typecheck/include" -I"$work/typecheck/generated" \
        -isystem "$CGT7X_ROOT/host_emulation/include/C7100" "$work/typecheck/generated/matmul_c7x.c" -o "$work/kernels.o" &&
        nm "$work/kernels.o" >"$work/symbols" && grep ' [DR] tw_matmul_s8_64x64_c7x$' "$work/symbols" && ! grep ' U _Z[0-9]*tw_' "$work/symbols"
}

near_published_cycles() {
    cc -I"$work/host/include" tests/system/programs/published_cycles.c "$work/host/libtilewright.a" -o "$work/published" &&
        "$work/published" <"$TW_TEST_DATA/c7x/cycles.csv"
}

for core in c7100 ${all:+c7504} ${full:+c7120 c7524}; do
    build_c7x "$core" || continue
    tally "$core (emulated): regression" in_two_shards "$work/$core/tw-check" ${full:+--full}
    tally "$core (emulated): cases" "$work/$core/tw-check" --cases
    tally "$core (emulated): Check suites" "$work/$core/tw-unit-c7x"
done

if [ -n "$full" ]; then
    tally 'c7504 (emulated): the bundle and its self-test, without POSIX' runs_as_on_a_board c7504
    build c7x-asan tw-check --target=c7100 --emulate CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' &&
        tally 'c7100 (emulated): ASan and UBSan' in_two_shards "$work/c7x-asan/tw-check"
    have clang-19 clang-19 && build c7x-clang tw-check --target=c7524 --emulate CC=clang-19 CFLAGS=-Werror &&
        tally 'c7524 (emulated): clang' in_two_shards "$work/c7x-clang/tw-check"
fi

if [ -d "${CGT7X_ROOT:-}/host_emulation" ]; then
    for core in c7100 c7120 c7504 c7524; do
        check "$core: type-checks against TI's headers" passes_tis_headers "$core"
    done
    check "c7100: as C++, the kernels have C's linkage" links_as_cxx
else
    skip "TI's headers: CGT7X_ROOT is not set"
fi

if [ ! -e "${TW_TEST_DATA:-}/c7x/cycles.csv" ]; then
    skip 'published cycles: they are not in TW_TEST_DATA'
elif build_host; then
    tally 'estimates against published cycles' near_published_cycles
fi
