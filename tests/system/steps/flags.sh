# A user's compiler flags change no result, and leave the processor's state as it was.
unsafe_flags='-ffast-math -Ofast -funsafe-math-optimizations -freciprocal-math -ffinite-math-only -fno-signed-zeros -fno-trapping-math -ffp-contract=fast'

# The self-test is compiled plainly, since its reference needs true floats. Its digest covers every op.
is_right_or_refused() { # RUNNER 'COMPILER FLAG...' FLAG...
    runner=$1 plain=$2 folder=$work/flagged
    shift 2
    # shellcheck disable=SC2086 # commands with arguments
    if $plain -O2 "$@" -c "$folder/tilewright.c" -o "$folder/library.o" 2>"$work/said"; then
        tests="$folder/$(echo "$plain" | tr -c 'a-z0-9\n' _).o"
        { [ -e "$tests" ] || $plain -O1 -c "$folder/tilewright_selftest.c" -o "$tests"; } &&
            $plain "$tests" "$folder/library.o" -o "$folder/selftest" && $runner "$folder/selftest" >"$work/said" &&
            grep -x "digest $(cat "$folder/digest")" "$work/said"
    else
        grep "error.*would change Tilewright" "$work/said"
    fi || { grep -v '^ok' "$work/said" && false; }
}

takes_the_digest() {
    bundle flagged --small --isa="scalar,${x86_host:+avx2,}neon" --bundle-with=selftest && cc -O1 "$work"/flagged/*.c -o "$work/flagged/selftest" &&
        "$work/flagged/selftest" >"$work/said" && sed -n 's/^digest //p' "$work/said" | grep -Ex '[0-9a-f]{16}' >"$work/flagged/digest"
}

on_i386() { qemu-i386 -L /usr/i686-linux-gnu "$@"; }

is_right() { is_right_or_refused "$@" && ! grep error "$work/said"; }

keeps_the_float_state() { # CFLAGS LDFLAGS
    configure_and_build fast libtilewright-cblas.so --isa=scalar --ops=matmul --types=f32 --small CFLAGS="$1" LDFLAGS="$2" && reloads "$work/fast/libtilewright-cblas.so"
}

refuses_flag() { ./configure --builddir="$work/refused" LDFLAGS="$1" 2>&1 | grep 'would change the floating-point mode'; }

cleans_the_upper_halves() { # LEVEL
    configure_and_build upper tw-check --isa=avx2,avx512 --spec=examples/kernels.lua --types=s8,s32,f32 CFLAGS="$1" &&
        cc -I"$work/upper/include" tests/system/programs/upper_halves.c "$work"/upper/obj/tests/tools/check/*.o "$work"/upper/obj/tests/tools/support/*.o \
            "$work/upper/obj/generated/cases.o" "$work"/upper/obj/generated/test_*.o "$work/upper/libtilewright.a" -Wl,--wrap=tw_run_slice -o "$work/watched" &&
        "$work/watched" --filter='*_avx*' 2>"$work/said" && grep '^[1-9][0-9]* runs were watched' "$work/said"
}

if check 'flags: a digest to compare with' takes_the_digest; then
    have x87 i686-linux-gnu-gcc qemu-i386 && check 'x87 (emulated): gcc with its defaults' is_right on_i386 i686-linux-gnu-gcc
    check 'flags: gcc -fsingle-precision-constant' is_right_or_refused env gcc -fsingle-precision-constant
    have 'flags of clang' clang-19 && check 'flags: clang-19 -funsafe-math-optimizations' is_right_or_refused env clang-19 -funsafe-math-optimizations -march=native
    if [ -n "$full" ]; then
        have x87 clang-19 qemu-i386 && check 'x87 (emulated): clang for an i686' is_right on_i386 'clang-19 --target=i686-linux-gnu -march=i686'
        for flag in $unsafe_flags; do
            check "flags: gcc $flag" is_right_or_refused env gcc "$flag" -march=native
        done
        for flags in -funsafe-math-optimizations '-fno-honor-nans -fapprox-func -ffp-contract=fast' -fno-honor-infinities -ffast-math; do
            for compiler in clang clang-19; do
                # shellcheck disable=SC2086 # several flags
                have "flags of $compiler" "$compiler" && check "flags: $compiler $flags" is_right_or_refused env "$compiler" $flags -march=native
            done
        done
        have 'flags on aarch64' clang qemu-aarch64 && check 'flags: clang for aarch64 (emulated), unsafe' is_right_or_refused 'on_aarch64 max' \
            'clang --target=aarch64-linux-gnu' -funsafe-math-optimizations -ffp-contract=fast
    fi
fi

check 'a library that is built with -Ofast does not flush the process' keeps_the_float_state -Ofast '-ffast-math -funsafe-math-optimizations'
[ -z "$x86_host" ] || check "configure refuses a flag that would set the x87's precision" refuses_flag -mpc32

if grep -qw xgetbv1 /proc/cpuinfo && grep -qw avx2 /proc/cpuinfo; then
    for level in -Os ${full:+-O0 -O1 -O2}; do
        check "no run leaves the upper vector halves in use at $level" cleans_the_upper_halves "$level"
    done
else
    skip 'the upper vector halves: this CPU lacks AVX2, or cannot tell whether they are in use'
fi
