# The names of BLAS: how they link and load, and netlib's testers with libtilewright-cblas.so preloaded over their own BLAS.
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

plugin_reloads() {
    bundle plugin --small --isa=scalar --ops=matmul --types=f32 --bundle-with=cblas &&
        cc -O1 -fPIC -shared "$work/plugin/tilewright.c" -o "$work/plugin/plugin.so" && reloads "$work/plugin/plugin.so"
}

# The flags of Debian, Fedora and Arch together. The library and the programs that use it get the same.
hardened='-O2 -g1 -flto=auto -fPIE -fno-plt -fstack-protector-strong -fstack-clash-protection -fexceptions -D_FORTIFY_SOURCE=2'
strict_linking='-pie -Wl,-z,relro,-z,now,-z,defs,--as-needed,--no-allow-shlib-undefined,--sort-common,-Bsymbolic-functions'

# shellcheck disable=SC2086 # several flags
links_with_distribution_flags() { # COMPILER SOURCE LIBRARY...
    compiler=$1
    shift
    "$compiler" $hardened $strict_linking -Wl,-rpath,"$work/hardened" "$@" -o "$work/caller" && "$work/caller" >"$work/said" 2>&1 &&
        cat "$work/said" && grep -q '15 *15 *15' "$work/said"
}

fortran_links() {
    cat >"$work/caller.f90" <<'END'
program caller
  real :: a(3) = 3, b(1) = 5, c(3)
  call sgemm('N', 'N', 3, 1, 1, 1.0, a, 3, b, 1, 0.0, c, 3)
  call sgemm('?', 'N', 3, 1, 1, 2.0, a, 3, b, 1, 0.0, c, 3)
  print *, nint(c)
end program

subroutine xerbla(routine, position)
  character(*) :: routine
  integer :: position
  print '(a, i2)', trim(routine), position
end subroutine
END
    links_with_distribution_flags gfortran "$work/caller.f90" "$@" && grep -x 'SGEMM 1' "$work/said"
}

check "CBLAS: a plug-in that holds the bundle is loaded and unloaded without limit" plugin_reloads
if build hardened libtilewright-cblas.so --small --ops=matmul --types=f32 CFLAGS="$hardened" LDFLAGS="$strict_linking"; then
    check 'CBLAS: the library is loaded and unloaded without limit' reloads "$work/hardened/libtilewright-cblas.so"
    for library in "$work/hardened/libtilewright-cblas.so" "$work/plugin/tilewright.c"; do
        check "CBLAS: C links with ${library##*/}" links_with_distribution_flags cc tests/system/programs/call_blas.c "$library"
        have Fortran gfortran && check "CBLAS: Fortran links with ${library##*/}, and its handler is called" fortran_links "$library"
    done
fi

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
