/* Reports a bad argument to the program's own handler, or to that of the BLAS that this library is preloaded over. With
 * neither, it goes to standard error. `position` counts the routine's arguments from 1. */
#ifndef TW_CBLAS_ERRORS_H
#define TW_CBLAS_ERRORS_H

#include "gemm.h"

TW_PRIVATE void tw_report_to_cblas(const char *routine, int position);
TW_PRIVATE void tw_report_to_fortran(const char *routine, int position);

/* Where an argument of a CBLAS GEMM stands once M is swapped with N, and lda with ldb. */
TW_INLINE int tw_swapped_position(int position)
{
    return position == 4 ? 5 : position == 5 ? 4 : position == 9 ? 11 : position == 11 ? 9 : position;
}

#endif
