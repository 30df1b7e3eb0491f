#include "desc.h"

enum { TW_LARGEST_DESC = 8192 };

TW_PRIVATE tw_status tw_copy_desc(const tw_report *report, const tw_desc_rules *rules, const void *desc, void *copy)
{
    if (desc == NULL)
        return TW_FAIL(report, TW_INVALID, "desc is NULL");
    size_t size;
    memcpy(&size, desc, sizeof size);
    if (size < rules->least_size || size > TW_LARGEST_DESC || size % sizeof(uint32_t) != 0)
        return TW_FAIL(report, TW_INVALID, "size (%zu) is not the descriptor's sizeof (%zu)", size, rules->size);
    for (size_t at = rules->size; at < size; at++)
        if (((const char *)desc)[at] != 0)
            return TW_FAIL(report, TW_UNSUPPORTED, "the descriptor sets byte %zu, and this release knows only %zu", at,
                           rules->size);
    const size_t known = tw_min(size, rules->size);
    memcpy(copy, desc, known);
    memset((char *)copy + known, 0, rules->size - known);
    return TW_OK;
}
