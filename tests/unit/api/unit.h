/* What the Check suites share. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include "../../tools/support/guarded.h"
#include "../../tools/support/random.h"
#include "core/kernel.h"

#include <check.h>

/* Runs the statement that follows once for each ISA that this CPU has, as a mask with its fallbacks. */
#define FOR_EACH_ISA(isa)                                                                                   \
    for (uint32_t bit = 0, isa; *tw_isas[bit].name != '\0' && ((isa) = tw_isas[bit].with_fallbacks); bit++) \
        if (tw_available_isas() >> bit & 1)

/* The call must give this status, and a message that has `words` in it, in a tw_error named `error`. */
#define ASSERT_REFUSED(call, wanted_status, words)          \
    do {                                                    \
        tw_error error = {0};                               \
        assert_refused(call, &error, wanted_status, words); \
    } while (0)

#define ASSERT_OK(call)                                   \
    do {                                                  \
        tw_error error = {0};                             \
        const tw_status status = (call);                  \
        ck_assert_msg(status == TW_OK, "%s", error.text); \
    } while (0)

/* Plans and runs an op, with operands given as designated initialisers. */
#define RUN_OP(op, desc, ...)                                                 \
    do {                                                                      \
        tw_plan op_plan;                                                      \
        ASSERT_OK(tw_##op##_init(&op_plan, desc, &error));                    \
        ASSERT_OK(run_planned(&op_plan, (tw_operands){__VA_ARGS__}, &error)); \
    } while (0)

/* A descriptor named `sound` is accepted, and its copy `d` is refused once it is changed. */
#define REFUSE_CHANGED(op, change, status, words)                         \
    do {                                                                  \
        tw_##op##_desc d = sound;                                         \
        tw_plan plan;                                                     \
        ASSERT_OK(tw_##op##_init(&plan, &d, &error));                     \
        change;                                                           \
        ASSERT_REFUSED(tw_##op##_init(&plan, &d, &error), status, words); \
    } while (0)

#define ASSERT_ELEMENTS(got, type, ...)                                                                    \
    ck_assert_msg(same_bytes(got, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})), "%s", \
                  #got " is not " #__VA_ARGS__)

static inline bool same_bytes(const void *x, const void *y, size_t count)
{
    return memcmp(x, y, count) == 0;
}

void assert_refused(tw_status status, const tw_error *error, tw_status wanted, const char *words);

/* tw_run with a workspace of the size that the plan asks for. */
tw_status run_planned(const tw_plan *plan, tw_operands operands, tw_error *error);

/* A dense f32 matmul. */
tw_matmul_desc matmul_of(size_t m, size_t n, size_t k, uint32_t isas);
tw_status multiply(const tw_matmul_desc *desc, tw_operands operands, tw_error *error);

/* `count` copies of a value, ending at an inaccessible page. */
float *filled(size_t count, float value);
void assert_all(const float *values, size_t count, float wanted);

TCase *tests_of(Suite *suite, const char *name, const TTest *const tests[], size_t count);

#define ADD_TESTS(suite, name, ...) \
    tests_of(suite, name, (const TTest *const[]){__VA_ARGS__}, COUNT(((const TTest *const[]){__VA_ARGS__})))

/* Prints the closing line, and returns the exit status. */
int run_suite(Suite *suite);

void add_matmul_tests(Suite *suite);
void add_dynamic_tests(Suite *suite);
void add_elementwise_tests(Suite *suite);
void add_estimate_tests(Suite *suite);
void add_large_tests(Suite *suite);
void add_mmalib_tests(Suite *suite);
void add_network_tests(Suite *suite);
void add_packed_tests(Suite *suite);
void add_quantised_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_resource_tests(Suite *suite);
void add_variant_tests(Suite *suite);

#endif
