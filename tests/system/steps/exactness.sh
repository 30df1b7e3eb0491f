# The same bytes everywhere: one digest for every ISA and target, and a real model against TensorFlow Lite's outputs.
same_digest() { "$@" --digest >"$work/digest" && grep -Ex '[0-9a-f]{16}' "$work/digest" && cmp "$work/digest" "$work/first digest"; }

model_matches() { # BUILD COMPILER ISA_MASK RUNNER...
    folder=$work/$1 compiler=$2 mask=$3
    shift 3
    "$compiler" -O1 -I"$folder/include" tests/system/programs/run_model.c "$folder/libtilewright.a" -o "$work/run_model" &&
        lua5.4 tests/system/programs/layers.lua <"$model/model.json" >"$work/layers" && cd "$model" || return 1
    # The numbers are TW_ROUND_DOUBLE, DOUBLE_UP and FP32.
    for mode in 7:reference 8:optimized 5:xnnpack; do
        for rows_at_once in 1 32; do
            "$@" "$work/run_model" "$mask" "${mode%:*}" 32 "$rows_at_once" <"$work/layers" | cmp - "expected_${mode#*:}.bin" || return 1
        done
    done
}

have_model exactness

if build_host; then
    "$work/host/tw-check" --digest --isa=scalar >"$work/first digest"
    for isa in $(runnable_isas); do
        check "digest: $isa" same_digest "$work/host/tw-check" --isa="$isa"
    done
    for mask in ${model:+0 3 1}; do
        check "ad01: ISA mask $mask" model_matches host cc "$mask" env
    done

    if build_aarch64; then
        for cpu in cortex-a53 cortex-a72 cortex-a76 max; do
            check "digest: $cpu (emulated)" same_digest on_aarch64 "$cpu" "$work/aarch64/tw-check"
            [ -z "$model" ] || check "ad01: $cpu (emulated)" model_matches aarch64 aarch64-linux-gnu-gcc 0 on_aarch64 "$cpu"
        done
    fi

    for core in c7100 ${all:+c7504}; do
        build_c7x "$core" || continue
        check "digest: $core (emulated)" same_digest "$work/$core/tw-check"
        [ -z "$model" ] || check "ad01: $core (emulated)" model_matches "$core" cc 0 env
    done

    # With --all, the x86 ISAs that this CPU lacks run through SIMDe; with --full, they all do.
    through_simde=''
    for isa in ${x86_host:+avx2 avx512 avxvnni avx512vnni avx512bf16}; do
        if [ -n "$full" ] || ! runnable_isas | grep -qx "$isa"; then through_simde="$through_simde $isa"; fi
    done
    if [ -n "$all" ] && [ -n "$through_simde" ] && have SIMDe clang-19 &&
        build simde tw-check --dispatch=static --isa=avx2,avx512,avxvnni,avx512vnni,avx512bf16 CC=clang-19 LDFLAGS=-lm CFLAGS="-O1 -w -I'$root/tests/system/emulation'"; then
        for isa in $through_simde; do
            tally "$isa (emulated by SIMDe): regression" in_two_shards "$work/simde/tw-check" --filter="*_$isa/*"
            check "digest: $isa (emulated by SIMDe)" same_digest "$work/simde/tw-check" --isa="$isa"
        done
        tally 'SIMDe: cases' "$work/simde/tw-check" --cases
    fi
fi
