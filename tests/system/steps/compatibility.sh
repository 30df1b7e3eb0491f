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
