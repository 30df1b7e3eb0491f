/* NVIDIA's OpenCL compiler has no option for sm_90a, the target that has wgmma, but its driver assembles PTX for it. So
 * a kernel begins each such instruction with the comment mark "//@", and is built twice: from source, which gives PTX
 * that must never run, and then from that PTX with the marks blanked out and the target changed. */
#include "backends/opencl/device.h"

#include <stdio.h>
#include <stdlib.h>

static char *rewritten(const tw_cl_kernel *kernel, char *ptx)
{
    static const char old_target[] = ".target sm_90";
    for (char *mark = ptx; (mark = strstr(mark, "//@")) != NULL;)
        memset(mark, ' ', 3);
    const char *target = strstr(ptx, old_target), *entry = target != NULL ? strstr(target, ".entry") : NULL;
    const char *body = entry != NULL ? strstr(entry, "\n{") : NULL;
    const size_t size = strlen(ptx) + 64;
    char *text = body != NULL ? malloc(size) : NULL;
    if (text == NULL)
        return NULL;
    /* setmaxnreg needs to know how many registers a group starts with. */
    const char *rest = target + strlen(old_target);
    snprintf(text, size, "%.*sa%.*s\n.minnctapersm %zu%s", (int)(rest - ptx), ptx, (int)(body - rest), rest,
             tw_cl_resident_groups(kernel), body);
    return text;
}

TW_PRIVATE char *tw_cl_reveal_sm90a(const tw_cl_kernel *kernel, const char *ptx, size_t size)
{
    char *terminated = calloc(size + 1, 1);
    char *text = terminated != NULL ? rewritten(kernel, memcpy(terminated, ptx, size)) : NULL;
    free(terminated);
    return text;
}
