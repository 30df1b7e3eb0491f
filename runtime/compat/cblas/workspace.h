/* BLAS has no argument for a workspace, so the library keeps those of finished calls for later ones. */
#ifndef TW_CBLAS_WORKSPACE_H
#define TW_CBLAS_WORKSPACE_H

#include "base/base.h"

typedef struct tw_blas_workspace {
    size_t size;
    char bytes[];
} tw_blas_workspace;

/* One of at least this size, for the caller alone until it gives it back; NULL if there is no memory. */
TW_PRIVATE tw_blas_workspace *tw_take_blas_workspace(size_t size);
TW_PRIVATE void tw_give_back_blas_workspace(tw_blas_workspace *workspace);

/* Frees those that are not taken. */
TW_PRIVATE void tw_free_blas_workspaces(void);

#endif
