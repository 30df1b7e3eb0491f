# 32-bit Arm, bare metal, and compilers that come with flags or without an extension.
on_arm() { qemu-arm -L /usr/arm-linux-gnueabihf -cpu "$@"; }

arm_has_the_digest() { digest=$("$work/host/tw-check" --digest) && on_arm "$1" "$work/armhf/tw-check" --digest | grep -x "$digest"; }

keeps_subnormals() { # CPU WHAT_TW_FLUSH_GIVES
    arm-linux-gnueabihf-gcc -I"$work/armhf/include" tests/system/programs/subnormals.c "$work/armhf/libtilewright.a" -o "$work/subnormals" &&
        on_arm "$1" "$work/subnormals" >"$work/said" &&
        printf 'add 0x1p-140\nmul 0x1p-13\nqmul 9\nscales 9\ntw_matmul_f32_2x4_scalar 0x1p-13\n%s\n' "$2" | diff - "$work/said"
}

arm_compiles_with() { arm-linux-gnueabihf-gcc -O2 -Wall -Werror "$@" -Iruntime -I"$work/armhf/include" -I"$work/armhf/generated" -c "$work/armhf/generated/matmul_neon32.c" -o "$work/kernels.o"; }

# Every object of the library goes in, and there is no C library, nor its headers.
runs_on_bare_metal() { # QEMU_CPU FLAGS OPTION...
    cpu=$1 flags="$2 -nostdinc -isystem $(arm-none-eabi-gcc -print-file-name=include)"
    shift 2
    # shellcheck disable=SC2086 # several flags
    configure_and_build bare all --target=arm-none-eabi CFLAGS="$flags -Werror" "$@" &&
        arm-none-eabi-gcc $flags -O1 -ffreestanding -nostdlib -Wl,--entry=start -I"$work/bare/include" examples/freestanding.c tests/system/programs/bare_start.c \
            -Wl,--whole-archive "$work/bare/libtilewright.a" -Wl,--no-whole-archive -lgcc -o "$work/bare/program" || return 1
    ! arm-none-eabi-nm "$work/bare/libtilewright.a" | grep _GLOBAL_OFFSET_TABLE_ || return 1
    qemu-arm -cpu "$cpu" "$work/bare/program"
    [ $? = 42 ]
}

builds_without_an_extension() {
    cat >"$work/old-gcc" <<'END'
#!/bin/sh
for argument; do
    case $argument in *.c) aarch64-linux-gnu-gcc -E "$argument" -Iinclude -Igenerated -I"$RUNTIME" 2>/dev/null ;; *) echo "$argument" ;; esac
done | grep -Eq 'target\("arch=[^"]*\+(dotprod|fp16)|^-m.*\+(dotprod|fp16)' && echo "error: invalid feature modifier" >&2 && exit 1
exec aarch64-linux-gnu-gcc "$@"
END
    export RUNTIME="$root/runtime"
    chmod +x "$work/old-gcc" && configure_and_build old 'tw-check bundle' --target=aarch64-linux-gnu CC="$work/old-gcc" --ops=matmul --types=s8 CFLAGS=-O1 >"$work/said" &&
        grep '^left out *neondot: the compiler refuses it: invalid feature modifier' "$work/said" && grep '^ISAs *neoni8mm, neonbf16, neon, scalar' "$work/said" &&
        ! grep dotprod "$work/old/bundle/tilewright.c" && on_aarch64 cortex-a76 "$work/old/tw-check" --filter='*_neon/batches'
}

# As Yocto calls it, with no --target. What this compiler links cannot be run, even where the system would emulate it.
respects_the_compilers_flags() {
    printf '#!/bin/sh\numask 111\nexec aarch64-linux-gnu-gcc "$@"\n' >"$work/yocto-gcc" && chmod +x "$work/yocto-gcc" &&
        configure_and_build yocto all CC="$work/yocto-gcc -mcpu=cortex-a53 --sysroot=/" CFLAGS='-O1 -Werror' --ops=matmul --types=s8 &&
        ninja -C "$work/yocto" -t commands libtilewright.a >"$work/said" && grep -q 'aarch64-linux-gnu-ar rcs' "$work/said" &&
        ! grep ' -c ' "$work/said" | grep -v -e '-mcpu=cortex-a53 --sysroot=/ ' && ! grep -e -march "$work/said" &&
        chmod +x "$work/yocto/tw-check" && on_aarch64 cortex-a76 "$work/yocto/tw-check" --filter='*_neondot/batches'
}

if have '32-bit Arm' arm-linux-gnueabihf-gcc qemu-arm && build armhf tw-check --target=arm-linux-gnueabihf CFLAGS=-Werror; then
    if [ -n "$full" ]; then kernels='*'; else kernels='tw_matmul_*_neon32/batches'; fi
    tally 'cortex-a9 (emulated): regression' in_two_shards on_arm cortex-a9 "$work/armhf/tw-check" --filter="$kernels"
    for cpu in cortex-a9 cortex-r5f; do
        tally "$cpu (emulated): cases" on_arm "$cpu" "$work/armhf/tw-check" --cases
    done
    build_host && check 'digest: cortex-a9 (emulated)' arm_has_the_digest cortex-a9
    check 'cortex-a9 (emulated): subnormals are kept, unless TW_FLUSH' keeps_subnormals cortex-a9 'tw_matmul_f32_4x8_neon32 0x0p+0'
    check 'cortex-r5f (emulated): no NEON, and no flushing' keeps_subnormals cortex-r5f 'tw_matmul_f32_2x4_scalar 0x1p-13'
    for flags in ${full:+-mcpu=cortex-a7 -mfpu=vfpv4 -mfpu=vfpv3-fp16 -mfpu=neon -marm}; do
        check "32-bit Arm: compiles with $flags" arm_compiles_with "$flags"
    done
    [ -z "$full" ] || { build fixed-armhf tw-check --spec=tests/data/specs/every_kind.lua --spec-only --target=arm-linux-gnueabihf --isa=neon CFLAGS=-Werror &&
        tally 'spec: every kind on cortex-a9 (emulated)' in_two_shards on_arm cortex-a9 "$work/fixed-armhf/tw-check"; }
fi

if have 'bare metal' arm-none-eabi-gcc qemu-arm; then
    check 'bare metal (emulated): Cortex-M4 code needs memcpy, memset and libgcc' runs_on_bare_metal max '-mcpu=cortex-m4 -Os' --spec=examples/kernels.lua
    [ -z "$full" ] || check 'bare metal (emulated): Cortex-A9 with NEON' runs_on_bare_metal cortex-a9 '-mcpu=cortex-a9 -mfpu=neon -mfloat-abi=hard'
fi

if have "other people's compilers" aarch64-linux-gnu-gcc qemu-aarch64; then
    check 'a compiler without an extension builds the rest, and says so' builds_without_an_extension
    check "CC with -mcpu and --sysroot builds under -Werror" respects_the_compilers_flags
fi
