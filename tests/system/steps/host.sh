# The default build, on this machine's own CPU.
exports_only_the_api() {
    nm -D --defined-only "$work/host/libtilewright.so" | awk '{ print $3 }' | sort >"$work/exported"
    cc -E -P -I"$work/host/include" "$work/host/include/mmalib.h" | tr '\n' ' ' | grep -o '"default"))) [^(]*' | grep -o '[A-Za-z0-9_]*$' | sort | diff - "$work/exported"
}

imports_only_string_functions() {
    nm -u "$work/host/libtilewright.so" | awk '$1 == "U" { print $2 }' >"$work/imported"
    grep -q memcpy "$work/imported" && ! grep -Ev '^(memcpy|memset|__stack_chk_[a-z]*)@' "$work/imported"
}

bench_sweeps() {
    "$work/host/tw-bench" --sweep --seed=3 --count=25 | tail -n 1 | grep '^[0-9]* of 25 descriptors run under a third' &&
        "$work/host/tw-bench" --seed=3 2>&1 | grep 'go with --sweep'
}

bench_prints_csv() {
    "$work/host/tw-bench" --csv matmul f32 9x9x9 >"$work/csv" &&
        [ "$(head -n 1 "$work/csv")" = suite,case,isa,ns,peer,peer_ns,ratio ] && grep -q '^custom,9x9x9,[a-z0-9]*,[0-9]' "$work/csv"
}

bench_estimates() { [ "$("$work/host/tw-bench" --estimate --core=c7100 matmul s8 128x128x128 | tail -n 1)" = '512 701 711' ]; }

# Through every op and route, tw_estimate and the fuzzer's own frames included.
needs_little_stack() { "$work/host/tw-fuzz" 1 50000 | awk '1; END { exit !(/bytes of stack$/ && $1 > 4096 && $1 < 16384) }'; }

fails_when_nothing_runs() { ! "$work/host/tw-check" --filter=nothing; }

has_no_opencl() { ! nm "$work/host/libtilewright.a" "$work/host/tw-check" | grep -E ' (cl[A-Z]|tw_cl_)' && ! ls "$work/host/opencl"; }

estimate_asks_for_a_core() { ! "$work/host/tw-bench" --estimate matmul s8 8x8x8 2>"$work/said" && grep -e --core "$work/said"; }

[ -n "${TW_TEST_DATA:-}" ] || skip "other libraries' cases: TW_TEST_DATA is not set"
if build_host; then
    tally 'host: regression' in_two_shards "$work/host/tw-check" ${full:+--full}
    tally 'host: cases' "$work/host/tw-check" --cases
    have 'host: Check suites' pkg-config && build host tw-unit CFLAGS=-Werror && tally 'host: Check suites' "$work/host/tw-unit"
    check 'host: no trace of OpenCL' has_no_opencl
    check 'host: only the API is exported' exports_only_the_api
    check 'host: no allocator, threads or stdio' imports_only_string_functions
    build host tw-fuzz CFLAGS=-Werror && check 'host: under 16 KiB of stack' needs_little_stack
    check 'host: tw-check fails when nothing runs' fails_when_nothing_runs
    check 'host: tw-bench prints CSV' bench_prints_csv
    check 'host: tw-bench sweeps' bench_sweeps
    check 'host: tw-bench ends an estimate with three numbers' bench_estimates
    check 'host: tw-bench assumes no core' estimate_asks_for_a_core
fi

if [ -n "$full" ] && build static tw-check --dispatch=static CFLAGS='-Werror -march=native'; then
    tally 'static dispatch: cases' "$work/static/tw-check" --cases
fi

if [ -n "$full" ]; then
    for compiler in clang clang-19; do
        have "$compiler" "$compiler" && build "$compiler" tw-check CC="$compiler" CFLAGS=-Werror &&
            tally "$compiler: regression" in_two_shards "$work/$compiler/tw-check"
    done
    blocks=scalar:f32:1x1,scalar:f64:3x3,transpose:scalar:u8:3x5,interleave:scalar:u16:3,mul:scalar:s16:3
    if [ -n "$x86_host" ]; then
        blocks=$blocks,avx2:f32:4x24,avx2:f32:1x8,avx2:f16:2x48,avx2:f64:14x4,avx512:f32:14x32,avx512:f64:3x72
        blocks=$blocks,transpose:avx2:u8:32x48,transpose:avx512:f32:32x4,transpose1xw:avx2:u8:37,qmul:avx2:u8:8
        blocks=$blocks,avx2:s8:3x24,avx512vnni:u8:12x32,avx512:s16:2x8
        for height in 1 2 8 32; do
            blocks=$blocks,interleave:avx2:u8:$height,interleave:avx512:u16:$height,interleave:avx512:f64:$height
        done
    fi
    build blocks tw-check --blocks="$blocks" && tally 'other blocks: regression' in_two_shards "$work/blocks/tw-check"
fi
