#define _DEFAULT_SOURCE
#include "command_line.h"

#include "compat/isa_cap.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    verrx(USAGE_ERROR, format, arguments);
}

uint32_t parse_isa_cap(const char *names)
{
    const uint32_t cap = tw_isa_cap(names);
    if (cap != 0)
        return cap;
    char choices[256] = "";
    for (const tw_isa_info *isa = tw_isas; *isa->name != '\0'; isa++)
        snprintf(choices + strlen(choices), sizeof choices - strlen(choices), " %s", isa->name);
    usage_error("unknown ISA in '%s'; the choices are%s", names, choices);
}

uint64_t parse_count(const char **text, char terminator, const char *form)
{
    char *end;
    errno = 0;
    const uint64_t count = strtoull(*text, &end, 10);
    if (!isdigit((unsigned char)**text) || *end != terminator || errno != 0)
        usage_error("expected %s, at '%s'", form, *text);
    *text = end + 1;
    return count;
}
