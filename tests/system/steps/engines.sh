# WebAssembly under node and in Chromium, and RISC-V under qemu. The step `models` checks the models' outputs there.
cases="--cases=$root/tests/data/cases ${TW_TEST_DATA:+--cases=$TW_TEST_DATA/cases}"

# shellcheck disable=SC2086 # several options and flags
builds_its_self_test_for() { # wasm|riscv OPTION...
    eval "compiler=\$$1_cc ldflags=\$$1_ldflags"
    folder=$work/$1 name=$1
    shift
    bundle "$name" --target="${compiler#*=}" --bundle-with=selftest "$@" && compiles_strictly "$name" $compiler "$level" &&
        $compiler -O1 $strict -DTW_CHECKED_ISAS="$checked" $ldflags "$folder/tilewright_selftest.c" "$folder/tilewright.o" -o "$folder/tw-check"
}

passes_there() { "$@" >"$work/said"; status=$? && grep -v '^ok ' "$work/said" && return $status; }

says_the_hosts_digest() { grep -x "digest $("$work/host/tw-check" --digest)" "$work/said" && grep -q "^ok .*_$1/" "$work/said"; }

# shellcheck disable=SC2086 # several flags
library_runs() { # TARGET KERNEL LDFLAGS RUNNER...
    target=$1 kernel=$2 ldflags=$3 folder=$work/$1
    shift 3
    readme_program >"$work/readme.c" && configure_and_build "$target" libtilewright.a --target="$target" --ops=matmul --types=f32 CFLAGS='-O1 -Werror' &&
        clang-19 --target="$target" $ldflags -I"$folder/include" "$work/readme.c" "$folder/libtilewright.a" -o "$folder/readme" &&
        "$@" "$folder/readme" | grep "^19 22 43 50 by tw_matmul_f32_.*_$kernel$"
}

page_tells_the_stripes() {
    cp -r examples "$work" && make -s -C "$work/examples/web" TILEWRIGHT="$root/gen/tilewright" &&
        node tests/system/programs/browse.mjs "$work/examples/web" "$work/profile" | tee /dev/stderr | tells_the_stripes
}

level=$([ -n "$full" ] && echo -O2 || echo -O1)

if have WebAssembly clang-19 wasm-ld-19 node && build_host; then
    checked='TW_ISA_WASM|TW_ISA_SCALAR'
    # shellcheck disable=SC2086 # several options
    if check 'wasm: the bundle compiles without warnings' builds_its_self_test_for wasm $cases; then
        tally 'wasm (node): cases and regression' passes_there on_node "$work/wasm/tw-check"
        check 'digest: wasm (node)' says_the_hosts_digest wasm
    fi
    [ -z "$full" ] || { check 'wasm: a spec compiles' builds_its_self_test_for wasm --spec="$root/tests/data/specs/every_kind.lua" --spec-only &&
        tally 'spec: every kind on wasm (node)' passes_there on_node "$work/wasm/tw-check"; }
    check 'configure: wasm32-wasi' library_runs wasm32-wasi wasm '' on_node
    have 'examples: a web page' make chromium && check 'examples: a web page, in Chromium' page_tells_the_stripes
fi

if have RISC-V clang-19 riscv64-linux-gnu-ld qemu-riscv64 && build_host; then
    checked=TW_ISA_RVV
    # shellcheck disable=SC2086 # several options
    check 'rvv: the bundle compiles without warnings' builds_its_self_test_for riscv $cases && for bits in 256 ${full:+128 1024}; do
        tally "rvv at $bits bits (emulated): cases and regression" passes_there on_riscv "$bits" "$work/riscv/tw-check"
        check "digest: rvv at $bits bits (emulated)" says_the_hosts_digest rvv
    done
    [ -z "$full" ] || { check 'rvv: a spec compiles' builds_its_self_test_for riscv --spec="$root/tests/data/specs/every_kind.lua" --spec-only &&
        tally 'spec: every kind on rvv (emulated)' passes_there on_riscv 128 "$work/riscv/tw-check"; }
    check 'configure: riscv64-linux-gnu' library_runs riscv64-linux-gnu rvv "$riscv_ldflags" on_riscv 128
    check 'RISC-V without vectors (emulated): plain C' library_runs riscv64-linux-gnu scalar "$riscv_ldflags" on_riscv 0
fi
