# Builds and runs programs for WebAssembly, under node, and for RISC-V, under qemu. Set board_folder to this folder first.

# The linker's default stack of 64 KiB is enough for the library, but not for the self-test.
wasm_cc='clang-19 --target=wasm32-wasi' wasm_ldflags='-Wl,--stack-first,-z,stack-size=1048576'
riscv_cc='clang-19 --target=riscv64-linux-gnu' riscv_ldflags=-static

# Only V8's optimising compiler runs.
on_node() { node --no-warnings --no-liftoff "$board_folder/wasi.mjs" "$@"; }

# The lanes that an instruction may leave undefined are filled with ones. A length of 0 is a CPU without vectors.
on_riscv() { # BITS ARGUMENT...
    bits=$1
    shift
    [ "$bits" != 0 ] || { qemu-riscv64 -cpu rv64 "$@"; return; }
    qemu-riscv64 -cpu "rv64,v=true,vlen=$bits,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true" "$@"
}
