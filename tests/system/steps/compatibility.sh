# The promise that a program keeps working: symbols, layouts and enum values against those of the last release.
abi_differences() { # SED_SCRIPT
    tests/system/abi/describe "$1" >"$work/abi.xml" || return 1
    abidiff --no-added-syms tests/system/abi/baseline.xml "$work/abi.xml"
}

abi_breaks() { # SED_SCRIPT WHAT_ABIDIFF_SAYS
    abi_differences "$1" >"$work/said"
    [ $(($? & 4)) != 0 ] && grep "$2" "$work/said"
}

# A copy of the generator that is of another release.
other_release() {
    mkdir -p "$work/other" && cp -R LICENSE configure gen templates runtime tests "$work/other" &&
        sed -i 's/\(TW_RUNTIME_MAJOR\) [0-9]*$/\1 77/' "$work/other/runtime/base/version.h"
}

refuses_to_mix() { # FIRST_NAME SECOND_NAME COMPILER_ARGUMENT...
    first=$1 second=$2
    shift 2
    ! cc -fsyntax-only "$@" 2>"$work/said" && grep "error.*Tilewright $first.* is mixed with the header of $second" "$work/said"
}

mixtures_name_both_sides() {
    version=$(./configure --version | cut -d ' ' -f 2) least='--isa=scalar --ops=add --types=f32'
    # shellcheck disable=SC2086 # several options
    other_release && ./configure --builddir="$work/ours" $least && "$work/other/configure" --builddir="$work/theirs" $least &&
        ./configure --builddir="$work/wider" $least --types=f64 && gen/tilewright --output="$work/mixed" $least &&
        gen/tilewright --output="$work/unmixed" $least --types=f64 && cp "$work/unmixed/tilewright.h" "$work/mixed" || return 1
    cc -fsyntax-only -Iruntime -I"$work/ours/include" -I"$work/ours/generated" "$work/ours/generated/add_scalar.c" &&
        refuses_to_mix "runtime $version" 77 -Iruntime -I"$work/theirs/include" -I"$work/theirs/generated" runtime/core/run.c &&
        refuses_to_mix 77 "$version" -Iruntime -I"$work/ours/include" -I"$work/ours/generated" "$work/theirs/generated/add_scalar.c" &&
        refuses_to_mix "$version (generation 0x" "$version (generation 0x" -Iruntime -I"$work/ours/include" -I"$work/ours/generated" "$work/wider/generated/add_scalar.c" &&
        refuses_to_mix "$version (generation 0x" "$version (generation 0x" "$work/mixed/tilewright.c"
}

if have 'the ABI' abidw abidiff && check 'the ABI is that of the baseline' abi_differences ''; then
    check 'the ABI check sees an enum change' abi_breaks 's/TW_WRAP = 1 << 8/TW_WRAP = 1 << 18/' 'TW_WRAP.* from value'
    if [ -n "$full" ]; then
        check 'the ABI check sees fields move' abi_breaks 's/double alpha, beta;/double beta, alpha;/' 'offset changed'
        check 'the ABI check sees a field inserted' abi_breaks 's/double alpha, beta;/double gamma, alpha, beta;/' 'offset changed'
        check 'the ABI check sees a function go' abi_breaks 's/TW_API \(const char .tw_version\)/\1/' '1 Removed'
    fi
fi
check 'files of two generations do not build, and the error names both' mixtures_name_both_sides

# Release 1.0's own examples, specs, case files and tuning file, with today's generator.
release=$work/release
unpacks_the_release() {
    mkdir "$release" && git archive 383b8ef | tar -x -C "$release" &&
        awk '/^```lua$/ { inside = 1; next } inside && /^```$/ { exit } inside' "$release/docs/tuning.md" >"$release/tuning.lua" &&
        grep my-board "$release/tuning.lua"
}

runs_its_example() { # NAME WHAT_IT_PRINTS FLAG...
    name=$1 printed=$2
    shift 2
    cc -std=c11 -Wall -Wextra -Werror -I"$work/released/include" "$release/examples/$name.c" "$work/released/libtilewright.a" "$@" -o "$work/$name" &&
        { [ -z "$printed" ] || on_pocl "$work/$name" | grep "$printed"; }
}

has_its_digest() {
    "$release/configure" --builddir="$release/built" --isa=scalar CFLAGS=-O0 && ninja -C "$release/built" tw-check &&
        digest=$("$release/built/tw-check" --digest) && "$work/released/tw-check" --digest --except='network/*' | grep -x "$digest"
}

# A later release cannot know which names its users' specs have taken.
takes_the_runtimes_private_names() {
    for name in rounded epilogue variant is_float microkernel match_fixed nhwc with_scale; do
        grep -rqw "tw_$name" runtime && echo "{ name = '$name', op = 'matmul', type = 'f32', m = 1, n = 1, k = 1, packed = true }," || return 1
    done >"$work/entries" || return 1
    for name in conv2d pool2d qadd reduce softmax convert lookup; do
        echo "{ name = '$name', op = 'transpose', type = 's8', rows = 2, cols = 2 },"
    done >>"$work/entries"
    echo "return { kernels = { $(cat "$work/entries") { name = 'copy', op = 'mul', type = 'f32', cols = 1 } } }" >"$work/names.lua" &&
        echo 'int main(void) { float x = 3, y = 0; tw_copy(&x, &x, &y); return y != 9; }' >"$work/names.c" &&
        configure_and_build names 'tw-check bundle' --spec="$work/names.lua" --isa=scalar --types=s8,f32 CFLAGS='-O0 -Werror' &&
        "$work/names/tw-check" --filter='*/ordered' && cc -Wall -Werror -include "$work/names/bundle/tilewright.c" "$work/names.c" -o "$work/unity" && "$work/unity"
}

check "a spec may take a name that is private to the runtime" takes_the_runtimes_private_names
if ! git cat-file -e '383b8ef^{commit}' 2>/dev/null; then
    skip 'release 1.0: git does not have it here'
elif have_pocl 'release 1.0' && check 'release 1.0: unpacks' unpacks_the_release &&
    check 'release 1.0: its spec, tuning and case files build' ./configure --builddir="$work/released" --opencl CFLAGS='-O0 -Werror' --isa="scalar${x86_host:+,avx2}" \
        --spec="$release/examples/kernels.lua" --spec="$release/tests/specs/every_kind.lua" --tuning="$release/tuning.lua" --cases="$release/tests/cases" &&
    check 'release 1.0: and compile' ninja -C "$work/released" tw-check; then
    tally 'release 1.0: its cases' "$work/released/tw-check" --cases
    tally "release 1.0: its specs' kernels" "$work/released/tw-check" --filter='*/ordered'
    check 'release 1.0: its digest' has_its_digest
    check 'release 1.0: ordered.c' runs_its_example ordered 'moves to (8, 21, 33); the layer gives 6.5 and 0' -lOpenCL -pthread
    check 'release 1.0: layer.c' runs_its_example layer '64 x 256 outputs, each 4.5' -pthread
    check 'release 1.0: int8_layers.c' runs_its_example int8_layers '= 1.00'
    check 'release 1.0: mmalib.c' runs_its_example mmalib 'each output is 23; an estimated 711 cycles'
    check 'release 1.0: attention.c' runs_its_example attention '^head 4: 2 for a match and 0 ' -lOpenCL -pthread
    check 'release 1.0: blend.c links' runs_its_example blend ''
fi
