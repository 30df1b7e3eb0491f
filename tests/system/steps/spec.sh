# Fixed-shape kernels: every kind of entry on every target, a build of nothing else, and a real model.
every_kind=--spec=tests/data/specs/every_kind.lua at_random=--spec=tests/data/specs/random.lua

holds_only_the_spec() { # BUILD
    nm --defined-only "$work/$1/libtilewright.a" >"$work/symbols" && grep -q ' T tw_square$' "$work/symbols" &&
        ! grep -E ' tw_(run|estimate|[a-z0-9]*_init|matmul_f32_.*)$' "$work/symbols"
}

bundle_stands_alone() { # BUILD LIBRARY...
    folder=$work/$1
    shift
    cc -O0 -Wall -Wextra -Werror -fPIC -shared -Wl,--no-undefined "$folder/bundle/tilewright.c" "$@" -o "$work/bundle.so" &&
        nm "$work/bundle.so" | grep ' T tw_square$'
}

chain_has_an_estimate() {
    for rows in 10 1000; do "$work/fixed/tw-bench" --estimate --core=cortex-a55 chain "$rows"; done |
        awk '{ print; est[NR] = $3; is_sorted += 0 < $1 && $1 < $2 && $2 < $3 } END { exit !(is_sorted == 2 && est[2] > 10 * est[1]) }'
}

only_small_products_take_it() {
    cat >"$work/choice.lua" <<'END'
return { kernels = {
  { name = "floats", op = "matmul", type = "f32", m = "any", n = 32, k = 32 },
  { name = "square", op = "matmul", type = "f32", m = 96, n = 96, k = 96 },
  { name = "bytes", op = "matmul", type = "s8", m = "any", n = 512, k = 512 },
} }
END
    bundle choice --spec="$work/choice.lua" --ops=matmul --types=f32,s8 --isa="${x86_host:+avx2,}neon" &&
        cc -I"$work/choice" tests/system/programs/spec_choice.c "$work/choice/tilewright.c" -o "$work/choose" &&
        "$work/choose" f32 4 32 32 | grep '^tw_floats_' && "$work/choose" f32 4000 32 32 | grep '^tw_matmul_.* 4$' &&
        "$work/choose" f32 96 96 96 | grep '^tw_matmul_.* 4$' && "$work/choose" s8 1 512 512 | grep '^tw_matmul_'
}

header_declares_only_what_exists() { # BUILD
    echo '#include <tilewright.h>' | cc -E -P -I"$work/$1/include" - | tr '\n' ' ' | grep -o '"default"))) [^(]*' | grep -o '[A-Za-z0-9_]*$' | sort >"$work/declared" &&
        grep -x tw_square "$work/declared" && ! awk '$2 == "T" { print $3 }' "$work/symbols" | sort | comm -13 - "$work/declared" | grep .
}

example_runs() {
    configure_and_build example bundle --spec=examples/kernels.lua --spec-only &&
        cc -std=c11 -O2 -Wall -Wextra -Werror -I"$work/example/bundle" examples/ordered.c "$work/example/bundle/tilewright.c" -o "$work/example/ordered" &&
        "$work/example/ordered" | grep -x '(1, 2, 3) moves to (8, 21, 33); the layer gives 6.5 and 0'
}

model_as_a_spec() { # ROUNDING BACK_END COMPILER RUNNER OPTION...
    rounding=$1 expected=$model/expected_$2.bin compiler=$3 runner=$4
    shift 4
    lua5.4 tests/system/programs/layers.lua "$rounding" <"$model/model.json" >"$work/ad01.lua" &&
        configure_and_build ad01 libtilewright.a --spec="$work/ad01.lua" --spec-only "$@" &&
        "$compiler" -O1 -I"$work/ad01/include" tests/system/programs/run_spec_model.c "$work/ad01/libtilewright.a" -Wl,--gc-sections -o "$work/run_spec_model" &&
        cd "$model" || return 1
    for rows_at_once in 1 4 32; do
        $runner "$work/run_spec_model" "$rows_at_once" | cmp - "$expected" || return 1
    done
}

# The whole program, with its main and its start-up code.
model_is_small() {
    size -A "$work/run_spec_model" | awk '/^\.(text|rodata) / { print; bytes += $2 } END { exit !(bytes && bytes < 40000) }'
}

if build fixed 'tw-check tw-bench bundle' "$every_kind" CFLAGS="-O1 ${full:+-O2} -Werror"; then
    tally 'spec: every kind, directly and through plans' in_two_shards "$work/fixed/tw-check" --filter='*/ordered'
    check "spec: a chain's estimate grows with its size" chain_has_an_estimate
    [ -z "$full" ] || check 'spec: the bundle' bundle_stands_alone fixed
fi
if [ -n "$full" ] && build random tw-check "$at_random" --spec-only CFLAGS=-Werror; then
    tally 'spec: entries at random' in_two_shards "$work/random/tw-check"
fi
if have 'spec on aarch64' aarch64-linux-gnu-gcc qemu-aarch64 &&
    build fixed-aarch64 tw-check "$every_kind" "$at_random" --spec-only --target=aarch64-linux-gnu CFLAGS=-Werror; then
    tally 'spec: every kind on max (emulated)' in_two_shards on_aarch64 max "$work/fixed-aarch64/tw-check"
    check 'spec: a build of nothing else' holds_only_the_spec fixed-aarch64 &&
        check 'spec: its header declares nothing else' header_declares_only_what_exists fixed-aarch64
fi
for core in ${full:+c7504 c7100}; do
    build "fixed-$core" tw-check "$every_kind" "$at_random" --spec-only --target="$core" --emulate CFLAGS='-O1 -Werror' &&
        tally "spec: every kind on $core (emulated)" in_two_shards "$work/fixed-$core/tw-check"
done
if [ -n "$full" ] && have_pocl 'spec on OpenCL' && build fixed-opencl 'tw-check bundle' "$every_kind" "$at_random" --spec-only --opencl --isa=scalar CFLAGS='-O1 -Werror'; then
    tally 'spec: every kind on PoCL' on_pocl in_two_shards "$work/fixed-opencl/tw-check" --opencl
    have_rusticl spec && tally 'spec: every kind on Rusticl' on_rusticl in_two_shards "$work/fixed-opencl/tw-check" --opencl
    check 'spec: the bundle, with OpenCL' bundle_stands_alone fixed-opencl -lOpenCL
fi
if [ -n "$full" ]; then
    have clang-19 clang-19 && build fixed-clang tw-check "$every_kind" "$at_random" --spec-only CC=clang-19 \
        CFLAGS='-O1 -g1 -Werror -fsanitize=undefined -fsanitize-trap=all' &&
        tally 'spec: every kind, by clang under UBSan' in_two_shards "$work/fixed-clang/tw-check"
fi
if [ -d "${CGT7X_ROOT:-}/host_emulation" ]; then
    check "spec: type-checks against TI's headers" configure_and_build fixed-typecheck typecheck "$every_kind" --spec-only --target=c7100
else
    skip "spec against TI's headers: CGT7X_ROOT is not set"
fi
check 'spec: a plan takes its kernel only where that pays, and keeps its slices' only_small_products_take_it
check 'examples: fixed-shape kernels' example_runs

if have_model spec; then
    for mode in double:reference ${full:+double_up:optimized fp32:xnnpack}; do
        check "ad01 as a spec: ${mode#*:}" model_as_a_spec "${mode%:*}" "${mode#*:}" cc env
    done
    if runs_isa fixed avx2; then
        check 'ad01 as a spec: AVX2 alone' model_as_a_spec double_up optimized cc env --isa=avx2 --dispatch=static &&
            check 'ad01 as a spec: under 40 KB' model_is_small
    fi
    have 'ad01 as a spec on aarch64' aarch64-linux-gnu-gcc qemu-aarch64 &&
        check 'ad01 as a spec: cortex-a76 (emulated)' model_as_a_spec fp32 xnnpack aarch64-linux-gnu-gcc 'on_aarch64 cortex-a76' \
            --target=aarch64-linux-gnu --isa=neondot --dispatch=static &&
        check 'ad01 as a spec: under 40 KB on aarch64' model_is_small
fi
