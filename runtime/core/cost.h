/* The cycles that a core takes for instructions and for cache misses. They are doubles, so that no size overflows. */
#ifndef TW_COST_H
#define TW_COST_H

#include "base/base.h"

/* The classes of instructions, as gen/lang/verbs.lua has them. */
enum {
    TW_LOADS,
    TW_STORES,
    TW_STREAMS,
    TW_MULTIPLIES,
    TW_INTEGERS,
    TW_DOTS,
    TW_SHUFFLES,
    TW_ALUS,
    TW_CONVERTS,
    TW_STALLS,
    TW_ITERATIONS,
    TW_CLASSES
};

enum { TW_RESOURCES = 6 };

typedef enum tw_core_kind { TW_CPU_CORE, TW_C7X_CORE, TW_DEVICE_CORE } tw_core_kind;

typedef struct tw_core {
    const char *name;
    tw_core_kind kind;
    uint32_t vector_bytes;
    /* The cycles for which an instruction of each class occupies each resource. The busiest one sets the pace. */
    float resources[TW_RESOURCES][TW_CLASSES];
    float latency; /* of a multiply-add */

    /* The model parameters that `ninja tune` calibrates. */
    float megahertz;
    float call, pass, tile; /* cycles for a run, for a pass of its outer loops, and to start and end an inner one */
    float edge;             /* for a row of a ragged edge, or a vector of a tile that leaves through memory */
    /* The inefficiency of each kind of loop: how much slower it is than its resources allow. */
    float float_slack, integer_slack, move_slack, map_slack;
    float l1_bytes, l2_bytes, l3_bytes;
    float l1_miss, l2_miss, l3_miss; /* cycles more for a byte that misses that cache */
    float straddle;                  /* for an access that lies in two cache lines */
    float fill;                      /* the traffic of a byte that is only written, in bytes read */
    float overlap; /* of the shorter of arithmetic and traffic, the part that the longer does not hide */
    float scatter; /* how much slower traffic is beyond L2 that goes across rows */
} tw_core;

typedef struct tw_tally {
    const tw_core *core;
    double ideal, arch, overhead;
} tw_tally;

/* The cycles of the resource that these instructions keep busy for longest. */
TW_PRIVATE double tw_busiest(const tw_core *core, const float counts[TW_CLASSES]);

/* The cycles to move `bytes` among data that span `footprint` in all, and that were used a moment ago. */
TW_PRIVATE double tw_traffic(const tw_core *core, double bytes, double footprint);
TW_PRIVATE double tw_scattered_traffic(const tw_core *core, double bytes, double footprint);

/* Adds loops that take `arch` by their instructions alone, and that wait for `traffic` beside them. */
TW_PRIVATE void tw_add_phase(tw_tally *x, double arch, double inefficiency, double traffic);

TW_INLINE double tw_larger(double x, double y)
{
    return x > y ? x : y;
}

TW_INLINE double tw_trips(size_t count, size_t granule)
{
    return (double)tw_divide_up(count, granule);
}

#endif
