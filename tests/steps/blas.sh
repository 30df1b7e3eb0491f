# netlib's testers, with libtilewright-cblas.so preloaded over the BLAS that they were linked with.
testers=/usr/lib/$(cc -print-multiarch)/blas

passes_netlib() { # TESTER INPUT ROUTINE SYMBOL PASSED_LINES ISA
    rm -rf "$work/blas" && mkdir "$work/blas" && cd "$work/blas" || return 1
    sed -e 's/^[0-9]*\( *NUMBER OF VALUES OF N\)/9\1/' -e 's/^[0-9 ]*\( VALUES OF N\)$/0 1 2 7 16 17 33 64 65 \1/' \
        -e "/PUT F FOR NO TEST/{/^$3 /!s/ T PUT/ F PUT/}" "$testers/$2" >input
    LD_DEBUG=bindings LD_DEBUG_OUTPUT=bindings LD_LIBRARY_PATH=$testers LD_PRELOAD=$work/host/libtilewright-cblas.so \
        TW_MAX_ISA=$6 "$testers/$1" <input >printed.out 2>&1
    cat ./*.out >report && cat report
    # A tester exits 0 on failure, and passes on the system's BLAS if the preload does not take.
    [ "$(grep -c "$3 *PASSED" report)" = "$5" ] && ! grep -qF '***' report && grep -q ' 65$' report &&
        grep -q "to .*libtilewright-cblas.so.*symbol .$4'" bindings.*
}

numpy_passes() {
    cd "$work" && "$root/examples/preload.sh" "$work/host" /usr/bin/python3 -m pytest -q -p no:cacheprovider --pyargs numpy.core.tests.test_multiarray \
        numpy.linalg.tests.test_linalg -k 'dot or matmul or inner' >"$work/said"
    status=$?
    cat "$work/said"
    [ $status = 0 ] && [ "$(grep -c '^_multiarray_umath.* calls Tilewright for cblas_[sd]gemm$' "$work/said")" = 2 ]
}

if [ -n "$full" ] && build_host; then
    if /usr/bin/python3 -c 'import numpy, pytest, hypothesis' 2>/dev/null; then
        check "NumPy's tests of dot and matmul, with its calls bound to ours" numpy_passes
    else
        skip 'NumPy: it or pytest is missing; tests/run --setup --full installs them'
    fi
fi

if have netlib "$testers/xscblat3" && build_host; then
    for isa in '' ${full:+scalar ${x86_host:+avx2}}; do
        check "netlib: cblas_sgemm $isa" passes_netlib xscblat3 sin3 cblas_sgemm cblas_sgemm 3 "$isa"
        check "netlib: cblas_dgemm $isa" passes_netlib xdcblat3 din3 cblas_dgemm cblas_dgemm 3 "$isa"
        check "netlib: sgemm_ $isa" passes_netlib xblat3s sblat3.in SGEMM sgemm_ 2 "$isa"
        check "netlib: dgemm_ $isa" passes_netlib xblat3d dblat3.in DGEMM dgemm_ 2 "$isa"
    done
fi
