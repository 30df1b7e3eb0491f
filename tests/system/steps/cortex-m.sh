# The DSP extension and Helium, on qemu's boards. The step `models` checks the models' outputs there.
cases="--cases=$root/tests/data/cases ${TW_TEST_DATA:+--cases=$TW_TEST_DATA/cases}"

# Plain C has been through the regression on other targets, so only --full repeats it here.
checked_isas() { [ -n "$full" ] || echo "-DTW_CHECKED_ISAS=$([ "$1" = cortex-m4 ] && echo TW_ISA_ARMDSP || echo TW_ISA_MVE)"; }

# shellcheck disable=SC2046,SC2086 # several options and flags
builds_its_self_test() { # CORE OPTION... : for the board that choose_board chose
    core=$1 folder=$work/board
    shift
    bundle board --target="$core" --bundle-with=selftest "$@" && compiles_strictly board $board_cc -O2 &&
        $board_cc -O1 $strict $(checked_isas "$core") -c "$folder/tilewright_selftest.c" -o "$folder/selftest.o" &&
        board_link "$folder/tilewright.o" "$folder/selftest.o" -o "$folder/tw-check"
}

self_test_passes() { on_board "$work/board/tw-check" >"$work/said"; status=$? && grep -v '^ok ' "$work/said" && return $status; }

has_the_hosts_digest() { grep -x "digest $("$work/host/tw-check" --digest)" "$work/said"; }

configures() { # CORE ISAS OPTION...
    core=$1 isas=$2 folder=$work/configured
    shift 2
    choose_board "$core" gcc && configure_and_build configured all --target="$core" --model=examples/stripes.tflite --ops=qadd --types=s8 CFLAGS=-Werror "$@" >"$work/said" &&
        grep "^ISAs *$isas (" "$work/said" && board_link -I"$folder/include" examples/stripes.c "$folder/libtilewright.a" -o "$folder/stripes" &&
        on_board "$folder/stripes" | tells_the_stripes
}

# The file is for Helium, and the core may have less.
one_file_serves() { # CORE COMPILER ISA
    choose_board "$1" "$2" && bundle helium --model="$root/examples/stripes.tflite" --target=cortex-m55 &&
        eval "compiles_strictly helium $board_cc -O2 -Wundef" &&
        [ "$(arm-none-eabi-nm "$work/helium/tilewright.o" | sed -n 's/.* tw_lib_stripes_reduce_1_\([a-z]*\).*/\1/p')" = "${3:-}" ] && board_link -I"$work/helium" examples/stripes.c "$work/helium/tilewright.o" -o "$work/stripes" &&
        on_board "$work/stripes" | tells_the_stripes
}

the_file_serves_a_pc() { cc -I"$work/helium" examples/stripes.c "$work/helium/tilewright.c" -o "$work/stripes" && "$work/stripes" | tells_the_stripes; }

firmware_runs() { # VARIABLE...
    cp -r examples "$work" && make -s -C "$work/examples/cortex-m" TILEWRIGHT="$root/gen/tilewright" "$@" run </dev/null |
        tail -n 2 | tells_the_stripes
}

# The limits on instructions are about a tenth above the counts in docs/performance.md.
stays_within() { # CORE COMPILER MODEL INSTRUCTIONS RAM FLASH
    COMPILER=$2 tests/tools/bench/count-model "$1" "$TW_TEST_DATA/networks/$3/$3.tflite" | tee /dev/stderr |
        awk -F, -v most="$4" -v ram="$5" -v flash="$6" 'NR == 2 { fits = $2 > 10000 && $2 < most && $3 <= ram && $4 < 2048 && $5 < 32000 && $5 + $6 < flash } END { exit !fits }'
}

if have_boards Cortex-M && build_host; then
    for each in $boards; do
        core=${each%:*}
        choose_board "$core" "${each#*:}"
        # shellcheck disable=SC2086 # several options
        if check "$each: the bundle compiles without warnings" builds_its_self_test "$core" $cases; then
            tally "$each (emulated): cases and regression" self_test_passes
            check "digest: $each (emulated)" has_the_hosts_digest
        fi
        [ -z "$full" ] || { check "$each: a spec compiles" builds_its_self_test "$core" --spec="$root/tests/data/specs/every_kind.lua" --spec-only &&
            tally "spec: every kind on $each (emulated)" self_test_passes; }
        if [ -d "${TW_TEST_DATA:-}/networks" ]; then
            while read -r model on_m4 on_m55 ram flash; do
                check "$model on $each (emulated): instructions, RAM, stack and flash" stays_within "$core" "${each#*:}" "$model" \
                    "$([ "$core" = cortex-m4 ] && echo "$on_m4" || echo "$on_m55")" "$ram" "$flash"
            done <<'END'
ad01 438000 54000 1024 285000
kws 4980000 1180000 12000 56000
resnet 17700000 2650000 40000 112000
vww 9600000 2300000 48000 80000
END
        else
            skip "$each: no networks in TW_TEST_DATA"
        fi
    done
    check 'configure: cortex-m4' configures cortex-m4 'armdsp, scalar'
    check 'configure: cortex-m85' configures cortex-m85 'mve, armdsp, scalar'
    choose_board cortex-m55 clang-19 && check 'configure: cortex-m55 with clang' configures cortex-m55 'mve, armdsp, scalar' CC="$board_cc"
    for each in 'cortex-m0 gcc' 'cortex-m7 gcc armdsp' 'cortex-m33 clang-19 armdsp' 'cortex-m55 gcc mve' 'cortex-m85 clang-19 mve'; do
        # shellcheck disable=SC2086 # several arguments
        check "one file on $each (emulated)" one_file_serves $each
    done
    check 'one file on this CPU' the_file_serves_a_pc
    have 'examples: firmware' make && check 'examples: firmware for an M4' firmware_runs &&
        check 'examples: firmware for an M55' firmware_runs CORE=cortex-m55 BOARD=mps3-an547
fi
