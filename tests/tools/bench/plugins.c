#define _DEFAULT_SOURCE
#include "bench.h"

#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static int is_plugin(const struct dirent *entry)
{
    return fnmatch("*.so", entry->d_name, 0) == 0;
}

size_t load_peers(const char *started_as, loaded_peer *peers, size_t room, uint32_t isas)
{
    char program[PATH_MAX], folder[PATH_MAX + 8], path[2 * PATH_MAX];
    if (realpath("/proc/self/exe", program) == NULL && realpath(started_as, program) == NULL)
        return 0;
    snprintf(folder, sizeof folder, "%s/peers", dirname(program));
    struct dirent **entries = NULL;
    const int found = scandir(folder, &entries, is_plugin, alphasort);

    if (tw_available_isas() & ~isas & TW_ISA_AVX512) {
        setenv("OPENCV_CPU_DISABLE", "AVX512-SKX", 1);
        setenv("OPENCV_IPP", "avx2", 1);
    }
    size_t count = 0;
    for (int i = 0; i < found; i++) {
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        const bench_peer *plugin = library != NULL ? dlsym(library, "bench_plugin") : NULL;
        const char *name = plugin != NULL && count < room ? plugin->open(isas) : NULL;
        if (name != NULL)
            peers[count++] = (loaded_peer){name, plugin};
        else
            warnx("peers/%s is left out: %s", entries[i]->d_name,
                  plugin == NULL ? dlerror() : "its library is missing, or cannot be capped like this");
        free(entries[i]);
    }
    free(entries);
    return count;
}
