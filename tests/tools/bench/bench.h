/* The parts of tw-bench. */
#ifndef TESTS_BENCH_H
#define TESTS_BENCH_H

#include "../support/element.h"
#include "../support/fixed_problems.h"
#include "../support/random.h"
#include "peer.h"

#include <stdio.h>

typedef struct bench_suite {
    const char *name;
    const bench_problem *problems; /* without their data; ends with a batch of 0 */
    bool for_device;
    const bench_problem *(*derive)(void); /* in place of `problems` */
} bench_suite;

extern const bench_suite bench_suites[]; /* ends with a NULL name */

const bench_problem *problems_of(const bench_suite *suite);
const bench_problem *tiny_suite(void);
const bench_problem *layers_suite(void);
const bench_problem *conv_suite(void);
const bench_problem *mobilenet_suite(void);
const bench_problem *shapes_suite(void);
const bench_problem *thin_suite(void);
const bench_problem *long_suite(void);

/* A problem with its data, and Tilewright's plan for it. */
typedef struct bench_case {
    bench_problem problem;
    char name[64];
    double work; /* in one run, in what the op's unit counts */
    size_t out_size;
    const void *out_before;              /* for an op that accumulates */
    const int32_t *multipliers, *shifts; /* per channel, or NULL */
    tw_plan plan, quantising_plan;       /* a dynamic layer runs the second first */
    tw_operands operands, quantising;
    void *workspace;
    size_t workspace_size;
} bench_case;

/* What the machine could do at best. It is shown beside the peers, and is not one. */
typedef struct bench_ceiling {
    void (*run)(const bench_problem *problem);
    double work;
    const char *name;
} bench_ceiling;

typedef struct bench_op_driver {
    const char *unit, *shape_form;
    tw_status (*plan)(bench_case *x, uint32_t isas, tw_error *error); /* and names the case */
    void (*fill)(bench_case *x);                                      /* its work and its data */
    bool (*out_is_right)(const bench_problem *problem);
    bench_ceiling (*ceiling)(const bench_case *x, uint32_t isa); /* its run may be NULL */
} bench_op_driver;

extern const bench_op_driver matmul_driver, dynamic_driver, elementwise_driver, layer_driver;
extern const char *const bench_op_names[BENCH_QMUL + 1];

const bench_op_driver *driver_of(const bench_problem *problem);

/* Each says why, if it returns false. The first gives the case no data. */
bool plan_case(bench_case *x, uint32_t isas);
bool prepare_case(bench_case *x, uint32_t isas);
void run_planned(const bench_case *x);

/* For a quantised layer with its cols and depth: a row of weights for each column; and the bias and the scales. */
int8_t *trained_weights(const bench_problem *p);
void fill_channels(bench_case *x);

/* Moves the constant operands into packed weights. */
void pack_case(bench_case *x);

/* Memory for the current case. Both start a cache line, and last until release_buffers. */
void *case_buffer(size_t bytes);
void *random_buffer(tw_type type, size_t count);
void release_buffers(void);

static inline double element_of(tw_type type, const void *data, size_t index)
{
    return read_element(type, (const char *)data + index * size_of(type));
}

/* Multiply-adds on registers alone. */
bench_ceiling arithmetic_ceiling(const bench_problem *problem, uint32_t isa);

/* Reads each cache line of a layer's weights, and does nothing else. */
bench_ceiling reading_ceiling(const bench_case *x);

typedef struct contender {
    const char *name;
    void (*run)(const bench_problem *problem);
    /* For a device, and otherwise NULL: until its runs are done; and one run, from the problem's out and back to it. */
    void (*wait)(void);
    void (*run_once)(const struct contender *self, const bench_problem *problem);
    size_t calls; /* in one sample */
    double ns;    /* for one call, in the best sample */
} contender;

enum { MAX_CONTENDERS = 24, MOST_RESULTS = 1024 };

bool gives_right_result(const bench_case *x, const contender *candidate);

/* Tilewright as the problem asks for it to be called, and what it is held against. */
contender our_contender(const bench_case *x, bench_ceiling *ceiling);

/* The kernel of the problem's entry. Its run is NULL if there is none for the plan's ISA. */
contender fixed_contender(const bench_case *x);

double now_ns(void);

/* Times them in turn, over and over in a shuffled order, so that the machine's moods hit all alike. */
void race(contender *contenders, size_t count, const bench_problem *problem);

typedef struct race_length {
    double sample_ns, total_ns;
    size_t fewest_rounds;
} race_length;

void race_for(contender *contenders, size_t count, const bench_problem *problem, race_length length);

typedef struct bench_result {
    const char *suite, *isa;
    char name[64];
    bench_problem problem;
    double work;
    contender contenders[MAX_CONTENDERS]; /* Tilewright, and then the peers */
    size_t count, best;                   /* the best peer, or 0 */
    const char *ceiling;
    double ceiling_rate; /* work in a nanosecond, or 0 */
    const char *core;    /* of the estimate, or NULL */
    tw_cycles cycles;
} bench_result;

/* Over the cases that have the peer of this name; or any peer, and then the best, for NULL. */
typedef struct bench_summary {
    size_t cases;
    double mean, least; /* of its time over ours; the mean is geometric */
} bench_summary;

bench_summary summarise(const bench_result *results, size_t count, const char *peer);
void print_result(const bench_result *x);
void print_csv(const bench_result *x);
void print_summary(const bench_result *results, size_t count);
void write_report(FILE *page, const bench_result *results, size_t count);

typedef struct loaded_peer {
    const char *name;
    const bench_peer *plugin;
} loaded_peer;

size_t load_peers(const char *started_as, loaded_peer *peers, size_t room, uint32_t isas);

/* `size` is NULL for a kernel that has none. */
tw_cycles estimate_fixed(const char *core, const char *name, const char *size);

#endif
