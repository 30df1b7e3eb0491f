#define _DEFAULT_SOURCE
#include "trial.h"

#include "../support/guarded.h"

#include <stdarg.h>
#include <stdio.h>

#define SUITE_OF(op) &op##_suite,
const op_suite *const op_suites[] = {TW_FOR_EACH_OP(SUITE_OF) NULL};

bool (*device_runner)(const tw_plan *plan, const tw_operands *operands);
bool thorough;

static char description[1024], reason[2048];

const char *last_reason(void)
{
    return reason;
}

static void append(char *text, size_t size, const char *format, va_list arguments)
{
    const size_t used = strlen(text);
#if defined(_NEWLIB_VERSION) && !defined(_WANT_IO_C99_FORMATS)
    /* Newlib, as most toolchains for microcontrollers build it, knows neither %zu nor %td. Both are the size of a long.
     */
    char plain[256] = "";
    for (size_t at = 0; format[at] != 0 && at + 1 < sizeof plain; at++)
        plain[at] = at > 0 && format[at - 1] == '%' && strchr("zt", format[at]) != NULL ? 'l' : format[at];
    format = plain;
#endif
    vsnprintf(text + used, size - used, format, arguments);
}

#define APPEND_ARGUMENTS(text, format)                 \
    do {                                               \
        va_list arguments;                             \
        va_start(arguments, format);                   \
        append(text, sizeof(text), format, arguments); \
        va_end(arguments);                             \
    } while (0)

void begin_trial(const char *format, ...)
{
    guarded_release_all();
    description[0] = '\0';
    APPEND_ARGUMENTS(description, format);
}

void describe_trial(const char *format, ...)
{
    APPEND_ARGUMENTS(description, format);
}

bool trial_fails(const char *format, ...)
{
    reason[0] = '\0';
    APPEND_ARGUMENTS(reason, format);
    snprintf(reason + strlen(reason), sizeof reason - strlen(reason), " (%s)", description);
    return false;
}

static outcome run_group_or_case(const trial_group *group, const op_suite *suite, const test_case *given,
                                 const tw_kernel *kernel)
{
    return group == NULL ? suite->run_case(given, kernel) : group->run(kernel) ? PASSED : FAILED;
}

#if defined(__unix__) || defined(__APPLE__)

#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recovery;

static void recover(int signal_number)
{
    siglongjmp(recovery, signal_number);
}

static void on_crash(void (*handler)(int))
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT(crashes); i++)
        signal(crashes[i], handler);
}

static outcome attempt(const trial_group *group, const op_suite *suite, const test_case *given, const tw_kernel *kernel)
{
    volatile outcome result = FAILED;
    switch (sigsetjmp(recovery, 1)) {
    case 0:
        on_crash(recover);
        result = run_group_or_case(group, suite, given, kernel);
        break;
    case SIGSEGV:
    case SIGBUS: trial_fails("touched memory outside its operands"); break;
    case SIGABRT: trial_fails("was stopped, for the reason on standard error"); break;
    default: trial_fails("crashed on an illegal instruction or a division");
    }
    on_crash(SIG_DFL);
    return result;
}

#else
#define attempt run_group_or_case
#endif

outcome run_group(const trial_group *group, const tw_kernel *kernel, uint64_t seed)
{
    if ((kernel->isa & tw_available_isas()) == 0) {
        snprintf(reason, sizeof reason, "this CPU lacks the ISA");
        return SKIPPED;
    }
    /* A test draws the same numbers whichever others run. */
    random_seed(hash_bytes(hash_bytes(HASH_START + seed, kernel->name, strlen(kernel->name)), group->name,
                           strlen(group->name)));
    return attempt(group, NULL, NULL, kernel);
}

outcome run_case(const test_case *given, uint32_t isas)
{
    const op_suite *const *suite = op_suites;
    while (suite[1] != NULL && strcmp((*suite)->name, given->op) != 0)
        suite++;
    bool ran = false;
    begin_trial("%s", given->place);
    trial_fails("no kernel of this build runs it on this CPU");
    for (const tw_kernel *const *kernel = (*suite)->kernels; *kernel != NULL; kernel++) {
        if (((*kernel)->isa & isas & tw_available_isas()) == 0)
            continue;
        begin_trial("%s, %s", given->place, (*kernel)->name);
        const outcome result = attempt(NULL, *suite, given, *kernel);
        if (result == FAILED)
            return FAILED;
        ran = ran || result == PASSED;
    }
    return ran ? PASSED : FAILED;
}
