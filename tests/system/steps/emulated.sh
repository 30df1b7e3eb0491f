# Other CPUs, under qemu. One binary holds every variant, and has to pick those that each CPU can run.
refuses_newer_kernels() {
    aarch64-linux-gnu-gcc -I"$work/aarch64/include" tests/system/programs/force_kernel.c "$work/aarch64/libtilewright.a" -o "$work/force" &&
        on_aarch64 cortex-a76 "$work/force" tw_matmul_s8_5x16_neondot &&
        on_aarch64 cortex-a72 "$work/force" tw_matmul_s8_5x16_neondot | grep 'this CPU lacks'
}

compiles_for() { # FLAG
    for isa in neondot neoni8mm; do
        aarch64-linux-gnu-gcc -O2 -Wall -Werror "$1" -Iruntime -I"$work/aarch64/include" -I"$work/aarch64/generated" -c "$work/aarch64/generated/matmul_$isa.c" -o "$work/kernels.o" || return 1
    done
    aarch64-linux-gnu-gcc -O2 -Wall -Werror "$1" -Iruntime -I"$work/aarch64/include" -I"$work/aarch64/generated" -c runtime/ops/matmul/run.c -o "$work/kernels.o"
}

if build_aarch64; then
    for flag in -mcpu=cortex-a76 ${full:+-mcpu=cortex-a53 -march=armv8-a+crypto -march=armv8.6-a}; do
        check "aarch64: compiles with $flag" compiles_for "$flag"
    done
    tally 'max (emulated): regression' in_two_shards on_aarch64 max "$work/aarch64/tw-check"
    for pair in cortex-a53:neon cortex-a76:neondot; do
        tally "${pair%:*} (emulated): bytes on ${pair#*:}" on_aarch64 "${pair%:*}" "$work/aarch64/tw-check" --filter="tw_matmul_s8_*_${pair#*:}/*"
    done
    check 'cortex-a72 (emulated): refuses the kernels that it cannot run' refuses_newer_kernels
    for cpu in cortex-a53 cortex-a72 cortex-a76 max; do
        tally "$cpu (emulated): cases" on_aarch64 "$cpu" "$work/aarch64/tw-check" --cases
    done
fi

if [ -z "$x86_host" ]; then
    skip 'older x86 CPUs: the host is not x86-64'
elif have 'older x86 CPUs' qemu-x86_64 && build_host && build host tw-unit CFLAGS=-Werror; then
    for cpu in Nehalem Haswell,-fma Haswell,-f16c Haswell,-xsave Haswell; do
        tally "$cpu (emulated): dispatch" env CK_RUN_CASE=dispatch CK_FORK=no qemu-x86_64 -cpu "$cpu" "$work/host/tw-unit"
        tally "$cpu (emulated): cases" qemu-x86_64 -cpu "$cpu" "$work/host/tw-check" --cases
    done
fi
