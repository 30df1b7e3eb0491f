/* The enums that the API passes as integers, made part of an interface so that their values are recorded. */
#include "mmalib.h"

TW_API void tw_enums(tw_type type, tw_rounding rounding, enum tw_isa_bit isa, enum tw_flag flag,
                     MMALIB_data_type_e data_type, MMALIB_activation_type_e activation, MMALIB_FUNCTION_STYLE style)
{
    (void)type, (void)rounding, (void)isa, (void)flag, (void)data_type, (void)activation, (void)style;
}
