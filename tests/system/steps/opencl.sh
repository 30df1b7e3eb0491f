# The OpenCL kernels on PoCL and Rusticl, and under Oclgrind's checks for races, bad addresses and uninitialised values.
digest_equals_the_cpus() { # ON_DRIVER
    [ "$("$1" "$work/opencl/tw-check" --opencl --digest)" = "$("$work/opencl/tw-check" --digest || echo none)" ]
}

# Oclgrind reports in its log, and leaves the exit status alone. Version 21.10 cannot follow optimised code,
# or a function that returns a struct once it is inlined.
under_oclgrind() {
    oclgrind --data-races --uninitialized --check-api --local-mem-size 49152 --build-options '-cl-opt-disable -DTW_VERB=static' \
        --log "$work/oclgrind" "$work/opencl/tw-check" --opencl "$@" &&
        awk '1; END { exit NR }' "$work/oclgrind" >&2
}

says_there_is_no_platform() {
    mkdir "$work/no drivers" && OCL_ICD_VENDORS="$work/no drivers" "$work/opencl/tw-check" --opencl 2>&1 | grep 'no OpenCL platform'
}

refuses_the_specs_long_sums() {
    [ "$(on_rusticl "$work/opencl/tw-check" --opencl --filter='tw_long_*' | grep -c 'refused: .* cuts loops short')" = 2 ]
}

attention_runs() { # COMPILER_ARGUMENT...
    cc -std=c11 -Wall -Wextra -Werror "$@" -lOpenCL -pthread -o "$work/attention" && on_pocl "$work/attention" | grep '^head 4: 2 for a match and 0 '
}

# No CPU runs wgmma. This builds a kernel as runtime/backends/opencl/host/hopper.c does, with clang for NVIDIA's compiler.
assembles_for_hopper() { # FILE
    clang-19 -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -march=sm_90a --cuda-feature=+ptx83 -O3 -DTW_HAS_TENSOR_CORES -DTW_HAS_FMA \
        -DTW_HAS_SUBNORMALS -DTW_REVEALS_SM90A -include tests/system/emulation/nvptx.h -S "$1" -o "$work/marked.ptx" &&
        sed 's,//@,,' "$work/marked.ptx" >"$work/kernel.ptx" && grep -q '^ *wgmma.mma_async' "$work/kernel.ptx" &&
        ptxas -arch=sm_90a "$work/kernel.ptx" -o "$work/kernel.cubin"
}

if have_pocl opencl && build opencl 'tw-check tw-bench tw-unit-opencl bundle' --opencl --isa=scalar --spec=tests/data/specs/tensor_cores.lua \
    --spec=tests/data/specs/long_sums.lua CFLAGS=-Werror; then
    tally 'PoCL: regression, matmul aside' on_pocl in_two_shards "$work/opencl/tw-check" --opencl --except='tw_matmul_*'
    # The tensor cores are emulated there, slowly, and their larger tilings come from the same template.
    if [ -n "$full" ]; then groups='*' slow=''; else groups=batches slow='*_tensor_128x*'; fi
    [ -n "$full" ] || tally 'PoCL: a K in parts' on_pocl in_two_shards "$work/opencl/tw-check" --opencl --filter='tw_matmul_[fs][38]*/parts' --except='*_tensor_*'
    tally 'PoCL: regression of matmul' on_pocl in_two_shards "$work/opencl/tw-check" --opencl --filter="tw_matmul_*/$groups" --except="$slow"
    tally 'PoCL: cases' on_pocl "$work/opencl/tw-check" --opencl --cases
    check "PoCL: the digest equals the CPU's" digest_equals_the_cpus on_pocl
    tally 'PoCL: the host API' on_pocl "$work/opencl/tw-unit-opencl"
    check 'opencl: no platform' says_there_is_no_platform
    check 'examples: attention' attention_runs -I"$work/opencl/include" examples/attention.c "$work/opencl/libtilewright.a"
    check 'examples: attention, with the bundle' attention_runs -I"$work/opencl/bundle" examples/attention.c "$work/opencl/bundle/tilewright.c"
    if [ -n "$all" ] && have_rusticl opencl; then
        tally 'Rusticl: regression' on_rusticl in_two_shards "$work/opencl/tw-check" --opencl --except='*_tensor_*'
        tally 'Rusticl: long sums' on_rusticl env CK_RUN_CASE=long_sums "$work/opencl/tw-unit-opencl"
        check "Rusticl: a spec's long sums" refuses_the_specs_long_sums
        tally 'Rusticl: cases' on_rusticl "$work/opencl/tw-check" --opencl --cases
        check "Rusticl: the digest equals the CPU's" digest_equals_the_cpus on_rusticl
    fi
    PATH=$PATH:/usr/local/cuda/bin
    if [ -n "$all" ] && ! command -v ptxas >/dev/null; then
        skip "wgmma: no ptxas, which is part of NVIDIA's CUDA toolkit"
    elif [ -n "$all" ] && have wgmma clang-19; then
        for kernel in "$work"/opencl/opencl/*_wgmma*.cl; do check "ptxas: ${kernel##*/}" assembles_for_hopper "$kernel"; done
    fi
    if [ -n "$all" ] && have Oclgrind oclgrind; then
        [ -z "$full" ] || tally 'Oclgrind: cases' under_oclgrind --cases
        for tests in '*f32_panels/batches' '*transpose_x8*/tiles' \
            ${full:+'*f32_skinny/batches' '*f32_tiled_32x32/depths' '*s8_tiled_32x32/batches' '*transpose_x32*/layouts' '*interleave_x8*/layouts'}; do
            tally "Oclgrind: $tests" under_oclgrind --filter="$tests"
        done
    fi
fi
