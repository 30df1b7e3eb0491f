/* ISAs by name, for the programs that let their user cap them. */
#ifndef TW_ISA_CAP_H
#define TW_ISA_CAP_H

#include "core/kernel.h"

/* strncasecmp is not standard C, and follows the locale. */
static inline TW_MAYBE_UNUSED bool tw_is_isa_named(const tw_isa_info *isa, const char *word, size_t length)
{
    size_t at = 0;
    while (at < length && isa->name[at] == (word[at] >= 'A' && word[at] <= 'Z' ? word[at] - 'A' + 'a' : word[at]))
        at++;
    return at == length && isa->name[at] == '\0';
}

/* The mask of a comma-separated list of ISAs and of all that they fall back on; 0 if a name is unknown. */
static inline TW_MAYBE_UNUSED uint32_t tw_isa_cap(const char *names)
{
    uint32_t cap = 0;
    do {
        const size_t length = strcspn(names, ",");
        const tw_isa_info *isa = tw_isas;
        while (*isa->name != '\0' && !tw_is_isa_named(isa, names, length))
            isa++;
        if (*isa->name == '\0')
            return 0;
        cap |= isa->with_fallbacks;
        names += length;
    } while (*names++ != '\0');
    return cap;
}

static inline TW_MAYBE_UNUSED const tw_isa_info *tw_isa_info_of(uint32_t bit)
{
    const tw_isa_info *isa = tw_isas;
    for (; bit > 1; bit >>= 1)
        isa++;
    return isa;
}

#endif
