# Proof that the regression can fail: each edit plants one fault in the generated kernels.
is_caught() { # SED_SCRIPT WHAT_TW_CHECK_SAYS
    kernels=$work/faulty/generated/matmul_scalar.c
    sed "$1" "$work/sound.c" >"$kernels" && ! cmp -s "$work/sound.c" "$kernels" && ninja -C "$work/faulty" tw-check || return 1
    "$work/faulty/tw-check" >"$work/verdict"
    [ $? = 1 ] && grep "^FAIL .*$2" "$work/verdict"
}

# Each line is a case of one product, and whether it must pass. In f16, 31743 is the largest number, 31744 and 64512
# are the infinities, 32256 is NaN and 15360 is 1.
judges_cases() {
    while read -r verdict type a b out tolerance; do
        tensor='"dtype": "'$type'", "shape": [1, 1], "data"'
        printf '{"name": "%s", "op": "matmul", "tolerance": %s, "tensors": {"a": {%s: [%s]}, "b": {%s: [%s]}, "out": {%s: [%s]}}}\n' \
            "$verdict" "$tolerance" "$tensor" "$a" "$tensor" "$b" "$tensor" "$out"
    done >"$work/judged.jsonl" <<'END'
fails f32 3e38 3e38 1 0
fails f32 2 3 6.0001 0
passes f32 2 3 6.0001 1000
fails f32 2 3 6.1 1000
passes f16 31743 31743 31744 0
fails f16 31744 15360 31743 1000
fails f16 31744 15360 64512 1000
fails f16 32256 15360 31743 1000
fails f16 31743 15360 32256 1000
passes f16 32256 15360 32256 0
END
    ./configure --builddir="$work/judged" --isa=scalar --ops=matmul --types=f16,f32 --cases="$work/judged.jsonl" CFLAGS=-O0 && ninja -C "$work/judged" tw-check || return 1
    "$work/judged/tw-check" --cases | tee "$work/verdict"
    [ "$(grep -c '^FAIL[^:]*fails' "$work/verdict")" = 7 ] && grep '^3 passed, 7 failed' "$work/verdict"
}

check "faults: a case's infinities, NaN and tolerance are compared" judges_cases
if build faulty tw-check --isa=scalar --ops=matmul --types=f32 && check 'faults: none to begin with' "$work/faulty/tw-check"; then
    cp "$work/faulty/generated/matmul_scalar.c" "$work/sound.c"
    check 'faults: a multiply-add left out of the main tile' is_caught '/_packed(/,/^}/{/c1_2 = tw_multiply_add/d}' 'is .*, not '
    check 'faults: sums dropped between blocks of K' is_caught 's/if (block->loads_partial)/if (block->loads_partial \&\& k == 0)/' 'is .*, not '
    check 'faults: an output left unwritten' is_caught '/out\[out_row + 3\] =/d' ''
    check 'faults: a write past the end of a row' is_caught 's/^\( *\)out\[3\] = c0_3;/& out[4] = out[4] != out[4] ? 0 : out[4];/' ''
    check 'faults: a read past the end of A' is_caught 's/const float \*a_row1 = .*/& (void)*(const volatile float *)(a_row1 + k);/' 'outside its operands'
    check 'faults: a clamp that swallows NaN' is_caught 's/\([a-z0-9_]*\) < lowest ? lowest : [a-z0-9_]*/\1 > lowest ? \1 : lowest/' 'not -*nan'
fi
