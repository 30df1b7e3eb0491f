#define _GNU_SOURCE
#include "../other_cpus.h"
#include "blas.h"

static struct {
    void (*somatcopy)(int, int, int, int, float, const void *, int, void *, int);
    void (*set_threads)(int);
    int (*place_thread)(int, size_t, cpu_set_t *);
    const char *(*config)(void), *(*core)(void);
} openblas;

static const char *open_openblas(uint32_t isas)
{
    /* An idle thread spins for 2^18 cycles, and not into another contender's sample. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "18", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    unsetenv("OPENBLAS_L2_SIZE");
#ifdef __x86_64__
    /* Its own choice goes by CPU model, and falls far back on one that is newer than the library. */
    const char *avx2_core = __builtin_cpu_is("amd") ? "Zen" : "Haswell";
    setenv("OPENBLAS_CORETYPE", isas & TW_ISA_AVX512 ? "SkylakeX" : isas & TW_ISA_AVX2 ? avx2_core : "Prescott", 1);
#else
    (void)isas;
#endif
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return NULL;
    bind_blas(library);
    bind(library, "cblas_somatcopy", &openblas.somatcopy);
    bind(library, "openblas_set_num_threads", &openblas.set_threads);
    bind(library, "openblas_setaffinity", &openblas.place_thread);
    bind(library, "openblas_get_config", &openblas.config);
    bind(library, "openblas_get_corename", &openblas.core);

    static char name[64];
    const char *version = openblas.config() + strlen("OpenBLAS ");
    snprintf(name, sizeof name, "OpenBLAS %.*s %s", (int)strcspn(version, " "), version, openblas.core());
    return name;
}

static bool prepare(const bench_problem *x)
{
    openblas.set_threads(x->on_two_threads ? 2 : 1);
    return is_for_blas(x) && !x->on_two_threads;
}

static bool is_threaded(const bench_problem *x)
{
    return x->on_two_threads && openblas.place_thread != NULL;
}

static void run_threaded(const bench_problem *x)
{
#ifdef __linux__
    cpu_set_t cpus = other_cpus();
    openblas.place_thread(0, sizeof cpus, &cpus);
#endif
    run_blas(x);
}

static void transpose(const bench_problem *x)
{
    const int rows = (int)x->rows, cols = (int)x->cols;
    openblas.somatcopy(ROW_MAJOR, TRANS, rows, cols, 1, x->a, cols, x->out, rows);
}

const bench_peer bench_plugin = {open_openblas,
                                 {{prepare, run_blas}, {is_threaded, run_threaded}, {is_omatcopy, transpose}}};
