#include "errors.h"

#include <stdio.h>

typedef void tw_cblas_handler(int position, const char *routine, const char *format, ...);
typedef void tw_fortran_handler(const char *routine, const int *position, size_t routine_length);

/* TW_FIND is the address of a symbol that the program may not have, or NULL. Apple's linker wants even a weak symbol
 * defined somewhere. */
#ifdef __APPLE__
#include <dlfcn.h>
#define TW_FIND(type, symbol) (__extension__(type *) dlsym(RTLD_DEFAULT, #symbol))
#else
#ifdef __ELF__
#define TW_OPTIONAL(symbol) TW_LINKER_NAME(symbol) __attribute__((__weak__, __visibility__("default")))
#else
#define TW_OPTIONAL(symbol) TW_LINKER_NAME(symbol) __attribute__((__weak__))
#endif
tw_cblas_handler tw_cblas_xerbla TW_OPTIONAL(cblas_xerbla);
tw_fortran_handler tw_xerbla_ TW_OPTIONAL(xerbla_);
extern int tw_RowMajorStrg TW_OPTIONAL(RowMajorStrg);
#if defined(__MINGW64__) && !defined(__clang__)
/* gcc 12 leaves this out for a symbol whose address alone is taken. */
__asm__(".weak cblas_xerbla\n.weak xerbla_\n.weak RowMajorStrg");
#endif
#define TW_FIND(type, symbol) (&tw_##symbol)
#endif

static void print_bad_argument(const char *routine, int position)
{
    fprintf(stderr, "libtilewright-cblas: argument %d of %s is invalid, and nothing was computed\n", position, routine);
}

TW_PRIVATE void tw_report_to_cblas(const char *routine, int position)
{
    tw_cblas_handler *const handler = TW_FIND(tw_cblas_handler, cblas_xerbla);
    /* While this is set, the reference CBLAS's handlers swap the positions that they are told. */
    const int *const is_row_major = TW_FIND(int, RowMajorStrg);
    if (handler == NULL)
        print_bad_argument(routine, position);
    else
        handler(is_row_major != NULL && *is_row_major ? tw_swapped_position(position) : position, routine, "");
}

TW_PRIVATE void tw_report_to_fortran(const char *routine, int position)
{
    tw_fortran_handler *const handler = TW_FIND(tw_fortran_handler, xerbla_);
    if (handler == NULL)
        print_bad_argument(routine, position);
    else
        handler(routine, &position, strlen(routine));
}
