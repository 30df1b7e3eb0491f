/* Some schedulers leave a new thread beside the one that woke it, so second threads are placed by hand. */
#ifndef TESTS_OTHER_CPUS_H
#define TESTS_OTHER_CPUS_H

#ifdef __linux__
#include <sched.h>

/* Those that this thread may use, but for the one that it is on. */
static inline cpu_set_t other_cpus(void)
{
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    if (CPU_COUNT(&cpus) > 1)
        CPU_CLR((size_t)sched_getcpu(), &cpus);
    return cpus;
}
#endif

#endif
