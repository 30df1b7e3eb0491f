#!/bin/sh
# Runs a program with its sgemm and dgemm in Tilewright, and then lists the libraries whose calls went there.
#
#     examples/preload.sh out/host python3 -c 'import numpy; x = numpy.ones((99, 99)); print((x @ x)[0, 0])'
set -eu
library=$(CDPATH='' cd -- "$1" && pwd)
shift
log=$(mktemp -d)
trap 'rm -rf "$log"' EXIT

# LD_PRELOAD cannot hold a path with a space in it.
LD_LIBRARY_PATH=$library${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=libtilewright-cblas.so \
    LD_DEBUG=bindings LD_DEBUG_OUTPUT=$log/bindings "$@"
sed -n 's|.*binding file .*/\([^/]*\) \[.* to .*/libtilewright-cblas.*symbol .\([a-z_]*gemm_*\).*|\1 calls Tilewright for \2|p' \
    "$log"/bindings.* | sort -u
