/* Loads a library with the CBLAS names, multiplies on two threads and unloads it, more often than a process has
 * thread-local keys. One of the threads outlives each unloading. It fails if the heap grows, or if loading the library
 * has changed how floats behave.
 *
 *     reload_blas LIBRARY */
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <float.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

enum { ROUNDS = 1500, SIDE = 40, ROW_MAJOR = 101, TRANSPOSED = 112, CONJUGATED = 114 };

static void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);
static pthread_barrier_t meeting;

static bool multiplies(void)
{
    float a[SIDE * SIDE] = {1, 2}, b[SIDE * SIDE] = {3, 4}, c[SIDE * SIDE];
    sgemm(ROW_MAJOR, CONJUGATED, TRANSPOSED, SIDE, SIDE, SIDE, 1, a, SIDE, b, SIDE, 0, c, SIDE);
    return c[0] == 11 && c[1] == 0;
}

static void *multiply_and_wait(void *is_right)
{
    *(bool *)is_right = multiplies();
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return NULL;
}

static const char *fault_of_a_round(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (library == NULL || (*(void **)&sgemm = dlsym(library, "cblas_sgemm")) == NULL)
        return dlerror();
    pthread_t other;
    bool other_is_right = false;
    if (pthread_create(&other, NULL, multiply_and_wait, &other_is_right) != 0)
        return "no thread";
    const bool is_right = multiplies();
    pthread_barrier_wait(&meeting);
    dlclose(library);
    pthread_barrier_wait(&meeting);
    pthread_join(other, NULL);

    const volatile float least_normal = FLT_MIN, half = least_normal / 2;
    const volatile long double one = 1;
    return !is_right || !other_is_right                     ? "the product is wrong"
           : half * 2 != FLT_MIN || one + LDBL_EPSILON == 1 ? "the floating-point state has changed"
           : dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL   ? "the library stays loaded"
                                                            : NULL;
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

int main(int count, char **words)
{
    const char *fault = count == 2 ? NULL : "name one library";
    size_t early = 0;
    pthread_barrier_init(&meeting, NULL, 2);
    for (int round = 0; fault == NULL && round < ROUNDS; round++) {
        fault = fault_of_a_round(words[1]);
        early = round == 20 ? heap_in_use() : early;
    }
    if (fault == NULL && heap_in_use() > early + 65536)
        fault = "the heap grows";
    puts(fault != NULL ? fault : "sound");
    return fault != NULL;
}
