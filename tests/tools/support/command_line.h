/* The option values that tw-check and tw-bench share. Each function exits with one line on a bad value. */
#ifndef TESTS_COMMAND_LINE_H
#define TESTS_COMMAND_LINE_H

#include <stdint.h>

enum { USAGE_ERROR = 2 };

_Noreturn __attribute__((format(printf, 1, 2))) void usage_error(const char *format, ...);

/* The mask that --isa allows. */
uint32_t parse_isa_cap(const char *names);

/* Reads a decimal number that `terminator` follows, and steps past both. `form` describes the whole value. */
uint64_t parse_count(const char **text, char terminator, const char *form);

#endif
