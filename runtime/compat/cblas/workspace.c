/* The workspaces wait in a pool, and not in thread-local storage: a library that is being unloaded could reach neither
 * another thread's storage nor the end of that thread. */
#include "workspace.h"

#include <errno.h>
#include <stdlib.h>

enum { TW_POOL_BITS = 7, TW_POOL_SLOTS = 1 << TW_POOL_BITS };

static struct {
    TW_ALIGNED tw_blas_workspace *waiting;
} workspace_pool[TW_POOL_SLOTS];

/* Each thread starts its search at a slot of its own, by the address of its errno, and so usually finds the workspace
 * that is still in its cache. */
static tw_blas_workspace **pool_slot(size_t distance)
{
    const size_t own = (size_t)((uintptr_t)&errno * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TW_POOL_BITS));
    return &workspace_pool[(own + distance) % TW_POOL_SLOTS].waiting;
}

TW_PRIVATE tw_blas_workspace *tw_take_blas_workspace(size_t size)
{
    tw_blas_workspace *workspace = NULL;
    for (size_t distance = 0; workspace == NULL && distance < TW_POOL_SLOTS; distance++)
        if (__atomic_load_n(pool_slot(distance), __ATOMIC_RELAXED) != NULL)
            workspace = __atomic_exchange_n(pool_slot(distance), NULL, __ATOMIC_ACQUIRE);
    if (workspace != NULL && workspace->size >= size)
        return workspace;
    free(workspace);
    workspace = malloc(sizeof *workspace + size);
    if (workspace != NULL)
        workspace->size = size;
    return workspace;
}

TW_PRIVATE void tw_give_back_blas_workspace(tw_blas_workspace *workspace)
{
    for (size_t distance = 0; distance < TW_POOL_SLOTS; distance++) {
        tw_blas_workspace *empty = NULL;
        if (__atomic_compare_exchange_n(pool_slot(distance), &empty, workspace, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }
    free(workspace);
}

TW_PRIVATE void tw_free_blas_workspaces(void)
{
    for (size_t distance = 0; distance < TW_POOL_SLOTS; distance++)
        free(__atomic_exchange_n(pool_slot(distance), NULL, __ATOMIC_ACQUIRE));
}
