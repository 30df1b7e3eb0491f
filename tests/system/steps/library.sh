# What the steps of tests/run share. A command's output is shown only if it fails.
passed=0 failed=0 skipped=0
log=$work/log
x86_host=$(uname -m | grep -x x86_64)

report() { # LABEL PASSED FAILED SKIPPED
    passed=$((passed + $2)) failed=$((failed + $3)) skipped=$((skipped + $4))
    if [ "$3" != 0 ]; then
        tail -n 40 "$log"
        verdict=FAIL
    elif [ "$2" = 0 ]; then verdict=skip; else verdict=ok; fi
    counts=" ($2 ok, $3 bad, $4 not run)"
    [ $(($2 + $3 + $4)) != 1 ] || counts=''
    printf '%-4s %s%s\n' "$verdict" "$1" "$counts"
}

skip() { report "$1" 0 0 1; }

# check LABEL COMMAND...: one test, which passes if the command does.
check() {
    label=$1
    shift
    if ("$@") >"$log" 2>&1; then report "$label" 1 0 0; else report "$label" 0 1 0 && false; fi
}

# tally LABEL COMMAND...: as many tests as the command's closing line counts.
tally() {
    label=$1
    shift
    ("$@") >"$log" 2>&1
    status=$?
    # shellcheck disable=SC2046 # three numbers
    set -- $(sed -n '$s/^\([0-9]*\) passed, \([0-9]*\) failed, \([0-9]*\) skipped$/\1 \2 \3/p' "$log")
    if [ $# = 3 ] && { [ "$status" = 0 ] || [ "$2" != 0 ]; }; then report "$label" "$@"; else report "$label" 0 1 0; fi
}

# have LABEL PROGRAM...: counts a skip if one of them is missing.
have() {
    label=$1
    shift
    for program; do
        command -v "$program" >/dev/null || { skip "$label: no $program; tests/run --setup installs it" && return 1; }
    done
}

configure_and_build() { # NAME TARGETS OPTION...
    folder=$work/$1 targets=$2
    shift 2
    # shellcheck disable=SC2086 # several targets
    ./configure --builddir="$folder" --cases=tests/data/cases ${TW_TEST_DATA:+"--cases=$TW_TEST_DATA/cases"} "$@" &&
        ninja -C "$folder" $targets
}

# build NAME TARGETS OPTION...: makes the targets in $work/NAME, as a test unless they have been made.
build() {
    [ -e "$work/$1/made $2" ] || { check "$1: build $2" configure_and_build "$@" && touch "$work/$1/made $2"; }
}

strict='-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror'

bundle() { # NAME OPTION... : from that folder, which is outside the checkout
    mkdir -p "$work/$1" && (cd "$work/$1" && shift && "$root/gen/tilewright" "$@")
}

# shellcheck disable=SC2086 # several flags
compiles_strictly() { # NAME COMPILER FLAG...
    folder=$work/$1
    shift
    "$@" $strict -c "$folder/tilewright.c" -o "$folder/tilewright.o"
}

reloads() { # LIBRARY
    cc tests/system/programs/reload_blas.c -pthread -ldl -o "$work/reload" && "$work/reload" "$1"
}

build_host() { build host all CFLAGS=-Werror; }

# Whether this CPU runs an ISA of a build. One whose kernels fail or crash is not absent, and so goes on to fail its tests.
runs_isa() { # BUILD ISA
    ! "$work/$1/tw-check" --filter="tw_matmul_*_$2/batches" 2>&1 | grep -q '^0 passed, 0 failed, '
}

runnable_isas() {
    for isa in scalar avx2 avx512 avxvnni avx512vnni avx512bf16 neon neondot neoni8mm neonbf16; do
        if runs_isa host "$isa"; then echo "$isa"; fi
    done
}

build_aarch64() {
    have aarch64 aarch64-linux-gnu-gcc qemu-aarch64 && build aarch64 tw-check --target=aarch64-linux-gnu CFLAGS=-Werror
}

build_c7x() { build "$1" 'tw-check tw-unit-c7x' --target="$1" --emulate CFLAGS=-Werror; }

on_aarch64() { qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu "$@"; }

board_folder=$root/tests/tools/board
. "$board_folder/board.sh"
. "$board_folder/engines.sh"

have_boards() { have "$1" arm-none-eabi-gcc qemu-system-arm clang-19; }

# Each is a core and a compiler.
boards="cortex-m4:gcc cortex-m55:clang-19 ${full:+cortex-m4:clang-19 cortex-m55:gcc}"

on_pocl() { POCL_CACHE_DIR=$work/pocl OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd "$@"; }

on_rusticl() { RUSTICL_ENABLE=llvmpipe MESA_SHADER_CACHE_DIR=$work/mesa OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd "$@"; }

have_rusticl() { [ -e /etc/OpenCL/vendors/rusticl.icd ] || { skip "$1: no Rusticl; tests/run --setup installs it" && false; }; }
have_pocl() { [ -e /etc/OpenCL/vendors/pocl.icd ] || { skip "$1: no PoCL; tests/run --setup installs it" && false; }; }

# have_model LABEL: leaves the folder of ad01 in $model, or nothing.
have_model() {
    model=${TW_TEST_DATA:-}/models/ad01
    [ -d "$model" ] || { skip "$1: the ad01 model is not in TW_TEST_DATA" && model='' && false; }
}

tells_the_stripes() { [ "$(xargs)" = 'vertical 0.98, horizontal 0.02 vertical 0.02, horizontal 0.98' ]; } # as examples/stripes.c prints

readme_program() { awk '/^```c$/ { inside = 1; next } inside && /^```$/ { exit } inside' "$root/README.md"; }

readme_program_prints_its_product() { # COMPILER_ARGUMENT...
    readme_program >"$work/readme.c" && [ "$(wc -l <"$work/readme.c")" -le 15 ] && cc -Wall -Wextra -Werror "$work/readme.c" "$@" -o "$work/readme" &&
        "$work/readme" | grep '^19 22 43 50 by tw_matmul_f32_'
}

# The regression in two shards at once, with one closing line.
in_two_shards() {
    "$@" --shard=0/2 >"$work/shard0" 2>&1 &
    "$@" --shard=1/2 >"$work/shard1" 2>&1
    second=$?
    wait $!
    first=$?
    awk '/^[0-9]+ passed, / { p += $1; f += $3; s += $5; next } 1
        END { printf "%d passed, %d failed, %d skipped\n", p, f, s }' "$work/shard0" "$work/shard1"
    [ "$first$second" = 00 ]
}
