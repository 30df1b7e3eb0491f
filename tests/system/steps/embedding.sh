# The library as a user takes it: the README's program, the examples, their own flags and OpenMP.
example() { # BUILD NAME FLAG... : compiles examples/NAME.c to $work/NAME
    folder=$work/$1 name=$2
    shift 2
    cc -std=c11 -Wall -Wextra -Werror -I"$folder/include" "examples/$name.c" "$folder/libtilewright.a" "$@" -o "$work/$name"
}

layer_example_runs() { example "$1" layer "$2" && "$work/layer" | grep -x "$3: 64 x 256 outputs, each 4.5"; }

xor_example_runs() {
    example host int8_layers && [ "$("$work/int8_layers" | cut -d = -f 2 | xargs)" = '0.00 1.00 1.00 0.00' ]
}

camera_example_runs() { example host camera && "$work/camera" | grep '^strongest edges: vertical 4.50, horizontal 0.00,'; }

mmalib_callers_run() { # COMPILER...
    "$@" -Wall -Wextra -Werror -pedantic -I"$work/host/include" tests/system/programs/mmalib_callers.c -L"$work/host" -ltilewright -o "$work/callers" &&
        LD_LIBRARY_PATH=$work/host "$work/callers" | tr '\n' ' ' | grep -x '22 9 75 1 13 12002 2 3 4 '
}

mmalib_example_runs() { # COMPILER...
    "$@" -Wall -Wextra -Werror -pedantic -I"$work/host/include" examples/mmalib.c -L"$work/host" -ltilewright -o "$work/mmalib" &&
        LD_LIBRARY_PATH=$work/host "$work/mmalib" | grep -x 'each output is 23; an estimated 711 cycles'
}

blend_example_runs() {
    printf 'P5\n# a comment\n3 2\n255\n\377\377\377\000\100\200' >"$work/first.pgm"
    printf 'P5 3 2 255\n\001\200\377\377\200\200' >"$work/second.pgm"
    example host blend && "$work/blend" "$work/first.pgm" "$work/second.pgm" "$work/blend.pgm" &&
        printf 'P5\n2 3\n255\n\001\000\200\040\377\100' | cmp - "$work/blend.pgm" &&
        ! "$work/blend" "$work/first.pgm" "$work/blend.pgm" "$work/never.pgm" && [ ! -e "$work/never.pgm" ]
}

# The regression on a bundle that is compiled as a user might. With a self-test, its records are visible.
bundle_keeps_its_results() { # COMPILER FLAG...
    folder=$work/elementwise
    "$@" -march=native -ffp-contract=fast -Wall -Wextra -Werror -c "$folder/bundle/tilewright.c" -o "$work/bundle.o" &&
        cc "$folder"/obj/tests/tools/check/*.o "$folder"/obj/tests/tools/support/*.o "$folder/obj/generated/cases.o" "$folder"/obj/generated/test_*.o "$work/bundle.o" -o "$work/check-bundle" &&
        in_two_shards "$work/check-bundle"
}

if build elementwise 'tw-check bundle' --ops=add,mul,qmul,requantize --bundle-with=selftest; then
    for compiler in gcc ${full:+clang clang-19}; do
        for level in ${full:+-O0 -O1 -O2} -O3; do
            have "$compiler" "$compiler" && tally "bundle: $compiler $level, native, contracted" bundle_keeps_its_results "$compiler" "$level"
        done
    done
fi

if build_host; then
    check 'examples: int8 layers' xor_example_runs
    check 'examples: blend' blend_example_runs
    check 'examples: camera' camera_example_runs
    check 'examples: MMALIB from C' mmalib_example_runs cc -std=c11
    check "MMALIB: public programs' calls, from C" mmalib_callers_run cc -std=c11
    have "MMALIB's callers in C++" c++ && check "MMALIB: public programs' calls, from C++" mmalib_callers_run c++ -x c++ -std=c++11
    have 'MMALIB from C++' c++ && check 'examples: MMALIB from C++' mmalib_example_runs c++ -x c++ -std=c++11
    check 'README: the program, linked statically' readme_program_prints_its_product -I"$work/host/include" "$work/host/libtilewright.a"
    check 'README: the program, linked dynamically' readme_program_prints_its_product -I"$work/host/include" -L"$work/host" -ltilewright -Wl,-rpath,"$work/host"
    check 'examples: a layer on threads' layer_example_runs host -pthread threads
fi
build openmp libtilewright.a --openmp --ops=matmul --types=f32 && check 'examples: a layer on OpenMP' layer_example_runs openmp -fopenmp OpenMP
