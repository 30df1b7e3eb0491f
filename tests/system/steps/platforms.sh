# Systems other than little-endian Linux. Windows runs under Wine; macOS and FreeBSD are compiled, and their answers mocked.
# Their headers are those that Zig ships, in TW_ZIG_LIB.
sdks=${TW_ZIG_LIB:-}/libc

on_wine() { WINEPREFIX=$work/wine WINEDEBUG=-all wine "$@"; }

# shellcheck disable=SC2086 # several flags
passes_on_wine() { # COMPILER FLAG...
    "$@" $strict -c "$work/portable/tilewright.c" -o "$work/portable/windows.o" &&
        x86_64-w64-mingw32-gcc -O1 $strict "$work/portable/tilewright_selftest.c" "$work/portable/windows.o" -o "$work/selftest.exe" || return 1
    on_wine "$work/selftest.exe" >"$work/said"
    status=$?
    tr -d '\r' <"$work/said"
    return $status
}

blas_works_on_wine() {
    x86_64-w64-mingw32-gcc tests/system/programs/call_blas.c "$work/portable/windows.o" -o "$work/blas.exe" &&
        on_wine "$work/blas.exe" >"$work/said" 2>&1 && grep '^15 15 15' "$work/said" && [ "$(grep -c 'is invalid' "$work/said")" = 2 ]
}

# Microsoft's headers are not to be had here. What the bundle and <immintrin.h> take from them is declared in their place.
clang_cl_compiles() { # CLANG TRIPLE
    mkdir -p "$work/sdk" && printf '#include <stddef.h>\nvoid *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);\n' >"$work/sdk/string.h" &&
        printf '#include <stddef.h>\nvoid *_aligned_malloc(size_t, size_t), *malloc(size_t), _aligned_free(void *), free(void *);\n' >"$work/sdk/stdlib.h" &&
        : >"$work/sdk/malloc.h" &&
        "$1" --driver-mode=cl --target="$2" /std:c11 /W4 /WX /O1 /imsvc "$work/sdk" /c "/Fo$work/cl.obj" -- "$work/everywhere/tilewright.c" &&
        llvm-nm-19 "$work/cl.obj" >"$work/symbols" && grep ' T tw_available_isas$' "$work/symbols"
}

# shellcheck disable=SC2086 # several headers
compiles_after() { # HEADERS COMPILER FLAG...
    printf '#include <%s.h>\n' $1 >"$work/unity.c" && shift &&
        printf '#include "tilewright.c"\n#include <string.h>\nint later(void) { return 0; }\n' >>"$work/unity.c" &&
        "$@" -Wall -Wextra -Werror -fsyntax-only -I"$work/everything" "$work/unity.c"
}

finds_extensions() { # MACRO_FLAG...
    aarch64-linux-gnu-gcc -U__linux__ "$@" -w -Iruntime -I"$work/mocked/include" -I"$work/mocked/generated" runtime/base/cpu.c tests/system/programs/mock_systems.c -o "$work/mock" || return 1
    for extensions in '' ' dotprod' ' dotprod i8mm' ' dotprod bf16'; do
        # shellcheck disable=SC2086 # several words
        on_aarch64 max "$work/mock" $extensions | grep -x "neon$extensions" || return 1
    done
}

trusts_the_flags() { # CPU WHAT_IT_HAS
    aarch64-linux-gnu-gcc -U__linux__ -mcpu="$1" -I"$work/least" "$work/least/tilewright.c" tests/system/programs/mock_systems.c -o "$work/mock" &&
        on_aarch64 max "$work/mock" | grep -x "$2"
}

multiplies_big_endian() {
    aarch64-linux-gnu-gcc -mbig-endian -O1 -static -ffreestanding -nostdlib -Wl,--entry=start -I"$work/least" "$work/least/tilewright.c" \
        tests/system/programs/bare_product.c tests/system/programs/bare_start.c -o "$work/big" || return 1
    qemu-aarch64_be "$work/big"
    [ $? = 42 ]
}

builds_for_macos() { # ARCHITECTURE
    mkdir -p "$work/darwin" && sed 's/arm64e\.x1-/arm64-/g' "$sdks"/darwin/libSystem*.tbd >"$work/darwin/libSystem.tbd" &&
        ln -sf libSystem.tbd "$work/darwin/libm.tbd" && ln -sf libSystem.tbd "$work/darwin/libdl.tbd" &&
        configure_and_build macos all --ops=matmul --types=s8,f32 AR=llvm-ar-19 CFLAGS='-O1 -Werror' \
            CC="clang-19 --target=$1-apple-macos12 -isystem $sdks/include/any-darwin-any -Wno-nullability-completeness" \
            LDFLAGS="-fuse-ld=lld -L$work/darwin" &&
        llvm-nm-19 -gU "$work/macos/libtilewright-cblas.dylib" >"$work/symbols" && grep _cblas_sgemm "$work/symbols" && ! grep _tw_ "$work/symbols"
}

c_headers='assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic stdbool stddef
    stdint stdio stdlib stdnoreturn string tgmath time wchar wctype'
posix_headers='arpa/inet dirent dlfcn fcntl netdb poll pthread pwd regex sched strings syslog sys/ioctl sys/mman sys/param sys/resource
    sys/select sys/socket sys/stat sys/time sys/types sys/wait termios unistd'

check 'platforms: bundles' eval "bundle everything --spec='$root/examples/kernels.lua' --bundle-with=cblas,mmalib &&
    bundle everywhere --small --types=s8,f32 && bundle least --small --ops=matmul --types=s8 &&
    bundle portable --small --types=u8,s8,s32,f32 --spec='$root/examples/kernels.lua' --bundle-with=selftest,cblas"

for compiler in gcc clang-19; do
    have "unity build by $compiler" "$compiler" && check "unity build by $compiler, after the headers of C, POSIX and CBLAS" compiles_after \
        "$c_headers $posix_headers cblas curses term sys/auxv ${x86_host:+cpuid x86intrin}" "$compiler" -D_GNU_SOURCE
done

if have Windows x86_64-w64-mingw32-gcc; then
    check 'MinGW: no warnings' compiles_strictly everything x86_64-w64-mingw32-gcc ${full:+-O2} -fsyntax-only
    check 'MinGW: a unity build after windows.h' compiles_after "winsock2 windows intrin io process $c_headers" x86_64-w64-mingw32-gcc
    if [ -n "$x86_host" ] && have Wine wine; then
        for level in ${full:+-O0} -O2; do
            tally "Wine: the self-test, by MinGW $level" passes_on_wine x86_64-w64-mingw32-gcc "$level"
        done
        check 'Wine: BLAS without a handler for its errors' blas_works_on_wine
        WINEPREFIX=$work/wine wineserver --kill
    fi
fi
for compiler in ${full:+clang} clang-19; do
    for triple in x86_64-pc-windows-msvc aarch64-pc-windows-msvc; do
        have clang-cl "$compiler" llvm-nm-19 && check "$compiler as clang-cl for $triple: no warnings" clang_cl_compiles "$compiler" "$triple"
    done
done

if have 'other systems on Arm' aarch64-linux-gnu-gcc qemu-aarch64 qemu-aarch64_be && build mocked build.ninja --target=aarch64-linux-gnu --ops=add; then
    check 'macOS (mocked): finds SDOT and SMMLA' finds_extensions -D__APPLE__
    check 'Windows (mocked): finds SDOT and SMMLA' finds_extensions -D_WIN32 '-D__declspec(x)=' -D__stdcall=
    echo '#define __FreeBSD__ 14' >"$work/freebsd.h"
    check 'FreeBSD (mocked): finds SDOT and SMMLA' finds_extensions -include stdio.h -include string.h -include stddef.h -include "$work/freebsd.h"
    check 'an unknown system: has the SDOT of its -mcpu' trusts_the_flags cortex-a76 'neon dotprod'
    check 'an unknown system: has no more than its -mcpu' trusts_the_flags cortex-a53 neon
    check 'big-endian AArch64 (emulated): a product is right' multiplies_big_endian
fi

if [ ! -d "$sdks/darwin" ]; then
    skip 'macOS and FreeBSD: TW_ZIG_LIB does not name the folder of their headers'
elif have 'macOS and FreeBSD' clang-19 ld64.lld-19 llvm-ar-19; then
    for architecture in arm64 ${full:+x86_64}; do
        check "macOS on $architecture (linked, not run): configure and ninja" builds_for_macos "$architecture"
    done
    check 'macOS: a unity build' compiles_after "$c_headers $posix_headers sys/sysctl mach/mach" clang-19 --target=arm64-apple-macos12 \
        -isystem "$sdks/include/any-darwin-any" -Wno-nullability-completeness
    check 'FreeBSD: a unity build' compiles_after "$c_headers $posix_headers sys/sysctl" clang-19 --target=aarch64-unknown-freebsd14 -nostdlibinc \
        -isystem "$sdks/include/aarch64-freebsd-none" -isystem "$sdks/include/generic-freebsd" -D__FreeBSD_version=1400500
fi
