#include "cost.h"

TW_PRIVATE double tw_busiest(const tw_core *core, const float counts[TW_CLASSES])
{
    float most = 0;
    for (size_t resource = 0; resource < TW_RESOURCES; resource++) {
        float cycles = 0;
        for (size_t kind = 0; kind < TW_CLASSES; kind++)
            cycles += core->resources[resource][kind] * counts[kind];
        most = cycles > most ? cycles : most;
    }
    return most;
}

/* Sets fill unevenly, so misses begin before a cache is full, and some lines still hit well beyond that. */
static double missing(double footprint, double cache)
{
    return footprint <= 0.7 * cache ? 0 : footprint >= 1.7 * cache ? 1 : footprint / cache - 0.7;
}

TW_PRIVATE double tw_traffic(const tw_core *core, double bytes, double footprint)
{
    return bytes *
           (missing(footprint, core->l1_bytes) * core->l1_miss + missing(footprint, core->l2_bytes) * core->l2_miss +
            missing(footprint, core->l3_bytes) * core->l3_miss);
}

TW_PRIVATE double tw_scattered_traffic(const tw_core *core, double bytes, double footprint)
{
    const double in_l2 = bytes * missing(footprint, core->l1_bytes) * core->l1_miss;
    return in_l2 + core->scatter * (tw_traffic(core, bytes, footprint) - in_l2);
}

TW_PRIVATE void tw_add_phase(tw_tally *x, double arch, double inefficiency, double traffic)
{
    const double busy = arch * (1 + inefficiency), longer = tw_larger(busy, traffic);
    x->arch += arch;
    x->overhead += longer + x->core->overlap * (busy + traffic - longer) - arch;
}
