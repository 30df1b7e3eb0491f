# What the compilers make of the inner loops.
inner_loops() { # BUILD ISA COMPILER... : compiles the ISA's matmul kernels to $work/loops.s
    folder=$work/$1 isa=$2
    shift 2
    "$@" -std=c11 -O2 -fPIC -S -Iruntime -I"$folder/include" -I"$folder/generated" "$folder/generated/matmul_$isa.c" -o "$work/loops.s" &&
        lua5.4 tests/system/programs/inner_loops.lua stack "$work/loops.s"
}

simulate() { # FUNCTION CPU: prints the cycles of one turn of the loop that inner_loops left
    lua5.4 tests/system/programs/inner_loops.lua print "$work/loops.s" "$1" | grep -vw '^le' >"$work/loop.s" && # Helium's loop end takes no time
        llvm-mca-19 -mtriple="$(case $2 in cortex-m*) echo thumbv8.1m.main-none-eabihf ;; *) echo aarch64 ;; esac)" -mcpu="$2" -iterations=1000 "$work/loop.s" | awk '/^Total Cycles/ { print $3 / 1000 }'
}

near_the_bound() { # FUNCTION CPU MNEMONIC PER_CYCLE PERCENT
    cycles=$(simulate "$1" "$2") && awk -v cycles="$cycles" -v count="$(grep -c "$3" "$work/loop.s")" -v rate="$4" -v slack="$5" \
        'BEGIN { print cycles " cycles, and the bound is " count / rate; exit !(cycles && cycles <= count / rate * (1 + slack / 100)) }'
}

# LLVM has no model of the Cortex-A76, and Neoverse N1 has the same pipelines.
arch_is_near() { # ISA TYPE ROWS COLS DEPTH CORE
    cycles=$(simulate "tw_matmul_$2_$3x$4_$1_packed" "$(echo "$6" | sed s/cortex-a76/neoverse-n1/)") &&
        awk -v cycles="$cycles" -v arch="$("$work/turn_cycles" "$6" "$2" "$3" "$4" "$5")" \
            'BEGIN { print "arch " arch ", llvm-mca " cycles; exit !(cycles && arch >= 0.9 * cycles && arch <= 1.1 * cycles) }'
}

arch_follows_the_simulation() { # ISA 'TYPE ROWS COLS DEPTH_OF_A_TURN' CORE...
    isa=$1 tile=$2
    shift 2
    for core; do
        # shellcheck disable=SC2086 # four words
        check "$isa, ${tile%% *} on $core (simulated): arch is within 10%" arch_is_near "$isa" $tile "$core"
    done
}

if [ -n "$x86_host" ] && build_host; then
    for compiler in cc ${full:+clang clang-19}; do
        for isa in avx2 avx512 avxvnni avx512vnni avx512bf16; do
            have "$isa, $compiler" "$compiler" &&
                check "$isa, $compiler: no inner loop touches the stack" inner_loops host "$isa" "$compiler"
        done
    done
fi

neon_loops() { # ISA KERNEL CPU MNEMONIC PER_CYCLE PERCENT
    check "$1: no inner loop touches the stack" inner_loops aarch64 "$1" aarch64-linux-gnu-gcc && have "$1 on $3" llvm-mca-19 &&
        check "$2 on $3 (simulated): within $6% of the $4 bound" near_the_bound "tw_matmul_$2_$1_packed" "$3" "$4" "$5" "$6"
}

# shellcheck disable=SC2086 # several flags
loops_for() { # CORE COMPILER
    choose_board "$1" "$2" && bundle loops --target="$1" --ops=matmul --types=s8 --spec="$work/layer.lua" &&
        $board_cc -O2 -S "$work/loops/tilewright.c" -o "$work/loops.s"
}

executed() { # CPU ARGUMENT...: the instructions that repeat_product executes
    cpu=$1
    shift
    qemu-aarch64 -cpu "$cpu" -singlestep -d exec,nochain -D /dev/stdout "$work/repeat_product" "$@" | grep -c '^Trace'
}

executes_under() { # INSTRUCTIONS CPU TYPE SIDE
    count=$(($(executed "$2" "$3" "$4" 1) - $(executed "$2" "$3" "$4" 0))) && echo "$count" && [ "$count" -gt 10000 ] && [ "$count" -lt "$1" ]
}

if build_aarch64 && have 'instruction counts' qemu-aarch64 &&
    check 'repeat_product: compiles' aarch64-linux-gnu-gcc -O2 -static -I"$work/aarch64/include" tests/system/programs/repeat_product.c "$work/aarch64/libtilewright.a" -o "$work/repeat_product"; then
    check 'an s8 layer of 64x64x64 on NEON (emulated): under 84,000 instructions' executes_under 84000 cortex-a53 s8 64
    check 'the same with SDOT: under 35,000' executes_under 35000 neoverse-n1 s8 64
    check 'the same with SMMLA: under 33,500' executes_under 33500 max s8 64
fi

if build_aarch64 && build_host &&
    check 'turn_cycles: compiles' cc -I"$work/host/include" tests/system/programs/turn_cycles.c "$work/host/libtilewright.a" -o "$work/turn_cycles"; then
    if neon_loops neon f32_6x16 neoverse-n1 fmla 2 5; then
        for tile in 'f32 6 16 4' 'f64 5 8 2' 'f16 5 16 4' 's16 5 8 2'; do
            arch_follows_the_simulation neon "$tile" cortex-a53 cortex-a55 cortex-a72 cortex-a76 neoverse-n1 neoverse-v2
        done
        arch_follows_the_simulation neon 's8 5 16 2' cortex-a53 cortex-a72
    fi
    neon_loops neondot s8_5x16 neoverse-n1 sdot 2 10 && arch_follows_the_simulation neondot 's8 5 16 16' cortex-a55 cortex-a76 neoverse-n1
    neon_loops neoni8mm s8_6x16 neoverse-v2 smmla 4 10 && arch_follows_the_simulation neoni8mm 's8 6 16 8' neoverse-v2
    check 'neonbf16: no inner loop touches the stack' inner_loops aarch64 neonbf16 aarch64-linux-gnu-gcc
    if have 'Cortex-M loops' arm-none-eabi-gcc clang-19 llvm-mca-19; then
        # A pointwise layer, with enough K for a loop.
        echo 'return { kernels = { { name = "layer", op = "matmul", type = "s8", m = 12, n = 16, k = 256, packed = true } } }' >"$work/layer.lua"
        check 'armdsp: compiles' loops_for cortex-m4 gcc && arch_follows_the_simulation armdsp 's8 2 2 8' cortex-m4 cortex-m7 &&
            check 'armdsp on cortex-m4 (simulated): a layer takes under 2.3 cycles for each SMLAD' near_the_bound tw_layer_armdsp cortex-m4 smlad 1 130
        # Helium's loop covers half of a tile's columns, which is the work of half a k-step.
        check 'mve: compiles' loops_for cortex-m55 clang-19 && arch_follows_the_simulation mve 's8 3 4 8' cortex-m55 &&
            check 'mve on cortex-m55 (simulated): a layer is within 25% of the VMLADAVA bound' near_the_bound tw_layer_mve cortex-m55 vmla 0.5 25
    fi
fi
