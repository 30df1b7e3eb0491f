# Compiled models, against their published outputs, TensorFlow Lite Micro and the reference loops.
networks=${TW_TEST_DATA:-}/networks
simde=${full:+${x86_host:+avx512 avxvnni avx512vnni}}
lengths='128 256 1024' # of RISC-V's vectors
export PYTHONDONTWRITEBYTECODE=1

# on_each_target FOLDER TEST OPTION...: TEST gets a label, a compiler and what runs the program. One bundle serves each CPU.
on_each_target() {
    made=$1 judge=$2
    shift 2
    if check "$made: generate" bundle "$made" "$@"; then
        [ -z "$x86_host" ] || $judge x86 "$made" cc ''
        [ -z "$simde" ] || ! have SIMDe clang-19 || for isa in $simde; do
            bundle "$made-$isa" "$@" --isa="$isa" --dispatch=static >/dev/null
            $judge "$isa (emulated by SIMDe)" "$made-$isa" "clang-19 -w -I$root/tests/system/emulation" ''
        done
        have AArch64 aarch64-linux-gnu-gcc qemu-aarch64 &&
            $judge 'AArch64 (emulated)' "$made" 'aarch64-linux-gnu-gcc -static' 'max cortex-a76 cortex-a53'
        have WebAssembly clang-19 node && $judge 'wasm (node)' "$made" "$wasm_cc $wasm_ldflags" node
        have RISC-V clang-19 qemu-riscv64 && $judge 'RISC-V (emulated)' "$made" "$riscv_cc $riscv_ldflags" "$lengths"
        have_boards Cortex-M && for each in $boards; do
            choose_board "${each%:*}" "${each#*:}" && $judge "$each (emulated)" "$made" "$board_cc -O2 ${board_warnings:-}" board
        done
    fi
    check "$made: generate for a C7x" bundle "$made-c7x" "$@" --target=c7100 --emulate && $judge 'C7x (emulated)' "$made-c7x" cc ''
}

# builds_and_runs FOLDER COMPILER CPUS PROGRAM ARGUMENT...: a CPU is an AArch64 core, the bits of a RISC-V's vectors, `node`,
# or the `board` that choose_board chose.
builds_and_runs() {
    folder=$work/$1 compiler=$2 cpus=$3 program=$4
    shift 4
    if [ "$cpus" = board ]; then
        $compiler -c "$folder/tilewright.c" -o "$folder/tilewright.o" &&
            board_link -I"$folder" -I"${trials:-.}" "tests/system/programs/$program" "$folder/tilewright.o" -o "$folder/run" && on_board "$folder/run" "$@"
        return
    fi
    $compiler -I"$folder" -I"${trials:-.}" "tests/system/programs/$program" "$folder/tilewright.c" -lm -o "$folder/run" || return
    [ -n "$cpus" ] || "$folder/run" "$@" || return
    for cpu in $cpus; do
        case $cpu in
        node) on_node "$folder/run" "$@" ;;
        [0-9]*) on_riscv "$cpu" "$folder/run" "$@" ;;
        *) qemu-aarch64 -cpu "$cpu" "$folder/run" "$@" ;;
        esac || return
    done
}

runs_trials() { tally "$2 on $1" builds_and_runs "$2" "$3" "$4" run_models.c; }

gives_its_outputs() {
    check "$2 on $1" builds_and_runs "$2" "$3 $([ "$4" = board ] || echo -O1)" "$4" run_network.c "$network/inputs.bin" "$network/expected.bin"
}

# The report rounds its total up to two digits.
c7x_agrees_with_its_report() { # NAME CORE
    estimated=$(bundle "$1-$2" --model="net=$network/$1.tflite" --target="$2" --emulate | tr -d , | awk '$1 == "time" { print $3 }') &&
        cc -Wno-psabi -I"$work/$1-$2" tests/system/programs/c7x/model_cycles.c -lm -o "$work/cycles" && counted=$("$work/cycles") &&
        echo "$estimated estimated, $counted counted" && [ $((100 * estimated)) -ge $((85 * counted)) ] && [ $((100 * estimated)) -le $((115 * counted)) ]
}

each_model_in() { for file in "$1"/*.tflite; do printf -- '--model=%s\n' "$file"; done; }

fits() { # NAME MOST_WORKSPACE WEIGHTS_AND_BIASES
    for limit in scalar:125 avx2:200 avx512vnni:200 neoni8mm:200; do
        bundle size --model="$networks/$1/$1.tflite" --isa="${limit%:*}" | tr -d , >"$work/report" && cat "$work/report" &&
            [ "$(awk '$1 == "flash" { print $2 }' "$work/report")" -le $(($3 * ${limit#*:} / 100)) ] || return
        [ "${limit%:*}" != scalar ] || [ "$(awk '$1 == "RAM" { print $2 }' "$work/report")" -le "$2" ] || return
    done
}

example_tells_the_stripes() {
    bundle stripes --model="$root/examples/stripes.tflite" && compiles_strictly stripes cc -O2 &&
        cc -I"$work/stripes" examples/stripes.c "$work/stripes/tilewright.o" -o "$work/stripes/run" &&
        "$work/stripes/run" | tells_the_stripes
}

passes_its_self_test() { # FOLDER OPTION...
    bundle "$@" --bundle-with=selftest --namespace=acme >/dev/null && cd "$work/$1" &&
        eval "cc $strict -fsanitize=address,undefined -fno-sanitize-recover=all acme.c acme_selftest.c" && ./a.out
}

notices_a_wrong_weight() {
    bundle planted --model="$root/examples/stripes.tflite" --isa=scalar --bundle-with=selftest && cd "$work/planted" &&
        sed -i '/ tw_lib_stripes_panels0\[/{n;s/127,/-127,/}' tilewright.c && cc ./*.c && ./a.out | grep '^FAIL tw_stripes/model'
}

check 'examples: a model' example_tells_the_stripes
check 'models: the self-test notices a wrong weight' notices_a_wrong_weight
build with-model tw-check --model=examples/stripes.tflite CFLAGS='-O1 -Werror' && tally 'models: tw-check' "$work/with-model/tw-check"

if PYTHONPATH=${TW_TFLITE_MICRO:-} python3 -c 'import tflite_micro' 2>/dev/null; then
    # The first few go to every target, and the rest run on this CPU.
    trials=$work/random few=16
    mkdir "$trials" "$work/many"
    makes_networks() { PYTHONPATH=${TW_TFLITE_MICRO:-} python3 tests/system/programs/random_networks.py "$@"; }
    # shellcheck disable=SC2046 # several options
    if check 'TensorFlow Lite Micro: random networks' makes_networks 1 $few "$trials"; then
        board_warnings='-Werror -Wframe-larger-than=1024' # a layer, and what it calls, stays within 2 KiB of stack
        on_each_target random runs_trials $(each_model_in "$trials")
        board_warnings=''
        tally 'random networks: the self-test, with sanitizers' passes_its_self_test random-tested --isa=scalar $(each_model_in "$trials")
    fi
    trials=$work/many
    # shellcheck disable=SC2046
    check 'TensorFlow Lite Micro: more random networks' makes_networks 100 "$([ -n "$full" ] && echo 300 || echo 60)" "$trials" &&
        check 'many: generate' bundle many --isa="$([ -n "$x86_host" ] && echo avx2 || echo neon)" $(each_model_in "$trials") &&
        runs_trials 'this CPU' many cc ''
else
    skip 'random networks: no tflite_micro, in Python or in TW_TFLITE_MICRO'
fi

if [ -d "$networks" ]; then
    trials=$work/small
    mkdir "$trials" && python3 tests/system/programs/model_trials.py "$networks/small/expected.jsonl" "$trials"
    # shellcheck disable=SC2046
    on_each_target small runs_trials $(each_model_in "$networks/small" | grep -v 'hybrid\|_cut')
    for refused in small/hybrid small/buffer_offset_cut kws_hybrid/kws_hybrid; do
        check "$refused: refused" eval "bundle refused --model='$networks/$refused.tflite' 2>&1 | grep 'tflite: \(not supported: hybrid\|.*cut short\)'"
    done
    for name in kws micro_speech hello_world ad01 resnet ${full:+vww resnet_f32 vww_f32 mobilenet_v1_u8 mobilenet_v2}; do
        network=$networks/$name
        [ "$name" != vww ] || simde='' lengths=256 # from here on, they would take too long
        on_each_target "$name" gives_its_outputs --model="net=$network/$name.tflite"
    done
    for name in ad01 kws ${full:+resnet vww}; do
        network=$networks/$name
        for core in ${full:+c7100} c7504; do check "$name: its cycles on a $core (emulated)" c7x_agrees_with_its_report "$name" "$core"; done
        gives_its_outputs 'a C7504 (emulated)' "$name-c7504" cc ''
    done
    check 'ad01 fits' fits ad01 1024 270880
    check 'kws fits' fits kws 12000 24368
    check 'resnet fits' fits resnet 40000 78744
    check 'vww fits' fits vww 48000 219064
else
    skip 'published models: no networks in TW_TEST_DATA'
fi
