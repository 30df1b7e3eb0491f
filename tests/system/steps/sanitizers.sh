# Address and undefined-behaviour checks on everything, and the race detector on the threads.
if build asan 'tw-check tw-unit tw-fuzz' CFLAGS='-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'; then
    tally 'ASan and UBSan: regression' in_two_shards "$work/asan/tw-check"
    tally 'ASan and UBSan: Check suites' env CK_EXCLUDE_TAGS='slow unsanitised' TW_THREAD_ROUNDS=10 "$work/asan/tw-unit"
    check 'ASan and UBSan: seeded fuzzing' "$work/asan/tw-fuzz" 1 "50000${full:+0}"
fi

fuzzes() {
    clang-19 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iruntime -I"$work/fuzzed/include" -I"$work/fuzzed/generated" tests/unit/fuzz/plans.c \
        tests/unit/fuzz/descriptor.c tests/unit/fuzz/mmalib_calls.c tests/tools/support/element.c tests/tools/support/fixed_problems.c tests/tools/support/random.c "$work/fuzzed/libtilewright.a" -o "$work/fuzzer" &&
        "$work/fuzzer" -max_len=256 -max_total_time="${TW_FUZZ_SECONDS:-60}" -timeout=20 -artifact_prefix="${TMPDIR:-/tmp}/tilewright-"
}

[ -z "$full" ] || ! have libFuzzer clang-19 || {
    build fuzzed libtilewright.a CC=clang-19 CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' && check libFuzzer fuzzes
}

# clang also catches pointer arithmetic that wraps. As traps, the checks need no runtime library.
if [ -n "$full" ] && have 'UBSan with clang' clang-19 && build traps tw-check CC=clang-19 CFLAGS='-O1 -fsanitize=undefined -fsanitize-trap=all'; then
    tally 'UBSan with clang: regression' in_two_shards "$work/traps/tw-check"
fi

# gcc 12's runtime cannot place its shadow memory under the address randomisation of recent kernels.
if build tsan tw-unit --types=f32 CFLAGS='-O1 -g1 -fsanitize=thread'; then
    fixed_addresses="setarch $(uname -m) -R"
    $fixed_addresses true 2>/dev/null || fixed_addresses=''
    # shellcheck disable=SC2086 # a command and its arguments
    tally 'TSan: threads and slices' env CK_RUN_CASE=threads TW_THREAD_ROUNDS=10 $fixed_addresses "$work/tsan/tw-unit"
fi
