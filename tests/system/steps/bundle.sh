# The bundle in a stranger's build: warnings, architectures, namespaces, the self-test, and size.
exports_only_its_api() { nm -g --defined-only "$work/whole/tilewright.o" >"$work/symbols" && ! grep -v ' T tw_' "$work/symbols" && [ "$(wc -l <"$work/symbols")" -lt 30 ]; }

# shellcheck disable=SC2086
header_works_from_cxx() {
    echo 'int main() { return tw_matrix(TW_F32, 2, 3).shape[1] != 3 || *tw_version() != TW_VERSION[0]; }' >"$work/main.cpp" &&
        c++ -std=c++11 $strict -include "$work/whole/tilewright.h" "$work/main.cpp" "$work/whole/tilewright.o" -o "$work/main" && "$work/main"
}

# In another folder, and from another copy of the spec.
is_made_again_by_its_command() {
    cat >"$work/shapes.lua" <<'END'
return { kernels = {
  { name = "wide", op = "matmul", type = "s8", m = 1, n = 128, k = 640 },
  { name = "narrow", op = "matmul", type = "s8", m = 1, n = 8, k = 128 },
} }
END
    configure_and_build first bundle --spec="$work/shapes.lua" --spec-only --namespace=Net && mkdir "$work/again" && cd "$work/again" &&
        cp "$work/shapes.lua" . && PATH=$root/gen:$PATH sh -ec "$(sed -n '3s/^ \* *//p' "$work/first/bundle/Net.c")" &&
        rm shapes.lua && diff -r . "$work/first/bundle" && head -n 8 Net.c | grep -c 'Tilewright [0-9]*\.[0-9]\|MIT License' | grep -x 2 &&
        ! grep -E "$work|$root|$(date +%Y-%m)" Net.c Net.h &&
        sed 's/k = 128/k = 0/' "$work/shapes.lua" >bad.lua && "$root/gen/tilewright" --spec=bad.lua 2>&1 | grep "bad.lua:3: kernel 2"
}

# shellcheck disable=SC2086
two_namespaces_link() {
    for name in left right; do
        bundle pair --namespace=$name --isa=scalar --ops=matmul --types=f32 >&2 &&
            readme_program | sed "s/tilewright/$name/; s/tw_/${name}_/g; s/TW_/$(echo $name | tr '[:lower:]' '[:upper:]')_/g; s/main/$name/; s/^}/return 0; }/" || return 1
    done >"$work/both.c"
    echo 'int main(void) { return left() + right(); }' >>"$work/both.c"
    ! grep -Ei '\<tw_' "$work"/pair/* && cc $strict -I"$work/pair" "$work/both.c" "$work"/pair/*.c -o "$work/both" &&
        [ "$("$work/both" | grep -c '^19 22 43 50 by \(left\|right\)_matmul_f32')" = 2 ]
}

refuses_to_overwrite() {
    mkdir "$work/mine" && echo mine >"$work/mine/net.h" && bundle mine --namespace=net --isa=scalar --ops=add 2>&1 | grep 'net.h is not a bundle' &&
        [ "$(cat "$work"/mine/*)" = mine ]
}

# shellcheck disable=SC2086
selftest_passes() { # NAME KERNEL RUNNER COMPILER FLAG...
    folder=$work/$1 kernel=$2 runner=$3
    shift 3
    "$@" $strict "$folder"/*.c -o "$work/selftest" && $runner "$work/selftest" >"$work/said" && grep -q "^ok  .*$kernel.*/" "$work/said" && cat "$work/said"
}

refuses_fast_math() {
    cc -fsyntax-only -Ofast "$work/$1/tilewright.c" 2>&1 | grep -e 'error.*-fno-fast-math' && cc -fsyntax-only -Ofast -fno-fast-math "$work/$1/tilewright.c"
}

bundle_compiles() { bundle "$@" && cc -Wall -Wextra -Werror -Wno-psabi -fsyntax-only "$work/$1"/*.c; }

product_adds_less_than() { # BYTES
    size "$work/NOTHING" "$work/PRODUCT" | awk -v limit="$1" 'NR == 2 { base = $1 + $2 } NR == 3 { added = $1 + $2 - base }
        END { print added; exit !(added > 10000 && added < limit) }'
}

adds_less_than() { # BYTES TYPE ISA
    configure_and_build size libtilewright.a --small --ops=matmul --types="$2" --isa="$3" || return 1
    for program in NOTHING PRODUCT; do
        cc -O2 -static -s -Wl,--gc-sections -D$program -I"$work/size/include" tests/system/programs/least_product.c "$work/size/libtilewright.a" -o "$work/$program" || return 1
    done
    product_adds_less_than "$1"
}

bundle_adds_less_than() { # BYTES TYPE ISA
    rm -rf "$work/least" && bundle least --small --ops=matmul --types="$2" --isa="$3" || return 1
    for program in NOTHING PRODUCT; do
        cc -O2 -static -s -ffunction-sections -fdata-sections -Wl,--gc-sections -D$program -I"$work/least" tests/system/programs/least_product.c "$work/least/tilewright.c" -o "$work/$program" || return 1
    done
    product_adds_less_than "$1"
}

has_no_floats_or_opencl() { nm "$work/size/libtilewright.a" >"$work/symbols" && ! grep -E ' (tw_(.*_)?b?f(16|32|64)|tw_cl_|cl[A-Z])' "$work/symbols"; }

each_op_compiles_alone() {
    for op in $(gen/tilewright --ops=none 2>&1 | sed 's/.*the choices are //; s/,//g'); do
        bundle alone --isa=scalar --ops="$op" && compiles_strictly alone gcc -O0 && last=$op || return
    done
    [ -n "${last:-}" ]
}

if check 'bundle: every architecture, from any folder' bundle whole; then
    check 'bundle: no warnings from gcc' compiles_strictly whole gcc -O2 && check 'bundle: defines nothing but the API' exports_only_its_api &&
        check "README: the program, with the bundle" readme_program_prints_its_product -I"$work/whole" "$work/whole/tilewright.o" &&
        [ -n "$all" ] && have 'bundle from C++' c++ && check 'bundle: the header, from C++' header_works_from_cxx
    for compiler in aarch64-linux-gnu-gcc ${all:+clang clang-19 arm-linux-gnueabihf-gcc}; do
        level=${full:+-O2}
        have "bundle with $compiler" "$compiler" && check "bundle: no warnings from $compiler" compiles_strictly whole "$compiler" "${level:--fsyntax-only}"
    done
    for level in ${full:+-O0 -Os -O3}; do
        check "bundle: no warnings from gcc $level" compiles_strictly whole gcc -std=c11 "$level"
    done
fi
if [ -n "$full" ] && check 'bundle: with every option' bundle options --spec="$root/tests/data/specs/every_kind.lua" --spec="$root/tests/data/specs/random.lua" --opencl --openmp --bundle-with=cblas,mmalib; then
    for compiler in gcc clang clang-19 aarch64-linux-gnu-gcc; do
        have "bundle with $compiler" "$compiler" && check "bundle: every option, and no warnings from $compiler" compiles_strictly options "$compiler" -fsyntax-only -idirafter /usr/include
    done
fi
[ -z "$all" ] || check 'bundle: no warnings with any one op' each_op_compiles_alone
check 'bundle: its opening command makes the same bytes' is_made_again_by_its_command
check 'bundle: two namespaces in one program' two_namespaces_link
check "bundle: does not overwrite the user's file" refuses_to_overwrite

if check 'bundle: a small one with a self-test' bundle tested --small --ops=matmul --types=s8,f32 --spec="$root/examples/kernels.lua" --namespace=acme --bundle-with=selftest; then
    tally 'self-test: host' selftest_passes tested 'acme_matmul_f32_2x4_scalar' env cc -O1
    [ -z "$full" ] || ! have 'self-test on aarch64' aarch64-linux-gnu-gcc qemu-aarch64 ||
        tally 'self-test: the same files on max (emulated)' selftest_passes tested _neoni8mm 'on_aarch64 max' aarch64-linux-gnu-gcc -O2
fi

if check 'bundle: a spec alone, with a self-test' bundle alone --spec="$root/examples/kernels.lua" --spec-only --bundle-with=selftest; then
    tally 'self-test: a spec alone' selftest_passes alone _scalar env cc -O0
    check 'bundle: refuses -ffast-math, and says what to do' refuses_fast_math alone
fi
check 'bundle: compiles for an emulated C7x' bundle_compiles emulated-c7x --target=c7100 --emulate --ops=add,matmul --types=s8,f32 --bundle-with=selftest

if [ -n "$x86_host" ]; then sized="avx2 ${full:+avx512}"; else sized=neon; fi
for isa in $sized; do
    check "size: f32 matmul on $isa adds under 40 KB" adds_less_than 40000 f32 "$isa"
    check "size: s8 matmul on $isa adds under 50 KB" adds_less_than 50000 s8 "$isa" && check 'size: s8 alone has no floats or OpenCL' has_no_floats_or_opencl
    check "size: so does a small bundle of f32 on $isa, under plain -O2" bundle_adds_less_than 40000 f32 "$isa"
    check "size: so does a small bundle of s8 on $isa, under plain -O2" bundle_adds_less_than 50000 s8 "$isa"
done
