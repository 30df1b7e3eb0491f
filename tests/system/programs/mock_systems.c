/* Prints the Arm extensions that runtime/base/cpu.c finds when it is compiled for another system, whose answers are
 * mocked.
 *
 *     mock_systems [dotprod] [i8mm] [bf16] */
#include <tilewright.h>

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

static int has_dotprod, has_i8mm, has_bf16;

int sysctlbyname(const char *name, void *old_value, size_t *old_size, void *new_value, size_t new_size)
{
    const int *const answer = strcmp(name, "hw.optional.arm.FEAT_DotProd") == 0 ? &has_dotprod
                              : strcmp(name, "hw.optional.arm.FEAT_I8MM") == 0  ? &has_i8mm
                              : strcmp(name, "hw.optional.arm.FEAT_BF16") == 0  ? &has_bf16
                                                                                : NULL;
    if (answer == NULL || *old_size != sizeof(int) || new_value != NULL || new_size != 0)
        return -1;
    *(int *)old_value = *answer;
    *old_size = sizeof(int);
    return 0;
}

int IsProcessorFeaturePresent(unsigned long feature)
{
    return (feature == 43 && has_dotprod) || (feature == 66 && has_i8mm) || (feature == 68 && has_bf16);
}

int elf_aux_info(int entry, void *bits, int size)
{
    if (size != sizeof(unsigned long))
        return 1;
    *(unsigned long *)bits =
        entry == AT_HWCAP ? (unsigned long)has_dotprod << 20 : (unsigned long)(has_i8mm << 13 | has_bf16 << 14);
    return 0;
}

int main(int count, char **words)
{
    for (int at = 1; at < count; at++) {
        has_dotprod |= strcmp(words[at], "dotprod") == 0;
        has_i8mm |= strcmp(words[at], "i8mm") == 0;
        has_bf16 |= strcmp(words[at], "bf16") == 0;
    }
    const uint32_t isas = tw_available_isas();
    printf("%s%s%s%s\n", isas & TW_ISA_NEON ? "neon" : "", isas & TW_ISA_NEONDOT ? " dotprod" : "",
           isas & TW_ISA_NEONI8MM ? " i8mm" : "", isas & TW_ISA_NEONBF16 ? " bf16" : "");
    return 0;
}
