# Builds programs for qemu's Cortex-M boards, and runs them there. board_folder must name this file's folder.

# choose_board CORE COMPILER: the compiler is gcc, or the name of a clang. It sets board_cc, with the core's flags.
choose_board() {
    case $1 in
    cortex-m0 | cortex-m4) board=mps2-an386 board_memory=0x21000000 board_counter=0x40028018 ;;
    cortex-m7) board=mps2-an500 board_memory=0x60000000 board_counter=0x40028018 ;;
    cortex-m33 | cortex-m55 | cortex-m85) board=mps3-an547 board_memory=0x60000000 board_counter=0x49302018 ;;
    *) echo "no board runs '$1'; the choices are cortex-m0, -m4, -m7, -m33, -m55 and -m85" >&2 && return 1 ;;
    esac
    board_flags="-mcpu=$1 -mthumb -mfloat-abi=$([ "$1" = cortex-m0 ] && echo soft || echo hard)"
    board_gcc="arm-none-eabi-gcc $(echo "$board_flags" | sed s/m85/m55/)" # gcc 12 does not know the M85
    board_cc=$board_gcc
    [ "$2" != gcc ] || return 0
    newlib=$(echo '#include <newlib.h>' | $board_gcc -M -x c - | grep -o '[^ ]*/newlib\.h')
    board_cc="$2 --target=arm-none-eabi $board_flags -fshort-enums -isystem ${newlib%/*}"
}

# board_link ARGUMENT...: gcc links for either compiler, because it knows which build of newlib suits the core.
board_link() {
    $board_gcc --specs=rdimon.specs "$board_folder/vectors.c" "$@" -Wl,--gc-sections,-z,noexecstack,--undefined=vectors \
        -Wl,--section-start=.vectors=0,-Ttext-segment="$board_memory"
}

# on_board PROGRAM ARGUMENT...: board_options go to qemu.
on_board() {
    program=$1
    shift
    # shellcheck disable=SC2086 # several options
    said=$(qemu-system-arm -M "$board" -display none -serial none -monitor none -nic none -semihosting \
        ${board_options:-} -kernel "$program" -append "$*" </dev/null 2>&1) && ended=0 || ended=$?
    printf '%s\n' "$said" | sed '/nic lan9118.0 has no peer/d'
    return "$ended"
}
