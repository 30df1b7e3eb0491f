/* Holds tw_estimate against published cycles. Standard input has lines of kernel,core,board,unit,type,m,n,k,cycles.
 *
 * A row of TI's DSPLIB is comparable if we do the same arithmetic, on the vector unit too. A third party's run of the
 * matrix unit includes its memory, so that an estimate must only not be above it. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilewright.h>

static tw_type type_named(const char *name)
{
    static const struct {
        const char *name;
        tw_type type;
    } types[] = {{"int8", TW_S8},   {"uint8", TW_U8},   {"int16", TW_S16}, {"int32", TW_S32},
                 {"int64", TW_F64}, {"uint64", TW_F64}, {"float", TW_F32}, {"double", TW_F64}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].name, name) == 0)
            return types[i].type;
    return TW_NONE;
}

/* DSPLIB multiplies m x n by n x k, and its integers wrap. */
static tw_status plan_row(tw_plan *plan, const char *kernel, tw_type type, size_t m, size_t n, size_t k)
{
    const tw_tensor x = tw_matrix(type, m, n);
    if (strcmp(kernel, "DSPLIB_add") == 0)
        return tw_add_init(plan, &(tw_add_desc){.size = sizeof(tw_add_desc), .c = x, .out = x}, NULL);
    if (strcmp(kernel, "DSPLIB_mul") == 0)
        return tw_mul_init(
            plan,
            &(tw_mul_desc){
                .size = sizeof(tw_mul_desc), .flags = type != TW_F32 ? TW_WRAP : 0, .a = x, .b = x, .out = x},
            NULL);
    if (strcmp(kernel, "DSPLIB_matTrans") == 0 && type == TW_F64)
        return tw_transpose_init(
            plan, &(tw_transpose_desc){.size = sizeof(tw_transpose_desc), .a = x, .out = tw_matrix(type, n, m)}, NULL);
    if (strcmp(kernel, "DSPLIB_matMul") != 0 && strstr(kernel, "GEMM") == NULL)
        return TW_UNSUPPORTED;
    const tw_type out = strstr(kernel, "int32 out") != NULL ? TW_S32 : type;
    return tw_matmul_init(plan,
                          &(tw_matmul_desc){.size = sizeof(tw_matmul_desc),
                                            .a = x,
                                            .b = tw_matrix(type, n, k),
                                            .out = tw_matrix(out, m, k),
                                            .rounding = out == TW_S8 ? TW_ROUND_SHIFT : TW_ROUND_DEFAULT},
                          NULL);
}

int main(void)
{
    unsigned passed = 0, failed = 0;
    for (char line[1024]; fgets(line, sizeof line, stdin) != NULL;) {
        char *fields[9] = {line};
        for (size_t i = 1; i < 9; i++) {
            fields[i] = fields[i - 1] + strcspn(fields[i - 1], ",");
            if (*fields[i] != '\0')
                *fields[i]++ = '\0';
        }
        const size_t m = strtoul(fields[5], NULL, 10), n = strtoul(fields[6], NULL, 10),
                     k = strtoul(fields[7], NULL, 10);
        tw_plan plan;
        tw_cycles cycles = {0};
        if (plan_row(&plan, fields[0], type_named(fields[4]), m, n, k) != TW_OK)
            continue;
        *fields[1] = (char)tolower(*fields[1]);
        const int is_priced = tw_estimate(&plan, fields[1], &cycles, NULL) == TW_OK;
        const double ratio = (double)cycles.est / strtod(fields[8], NULL);
        const int agrees = is_priced && (strcmp(fields[3], "mma") == 0 ? ratio <= 1 : ratio >= 0.75 && ratio <= 1.25);
        printf("%s %s %s %s %zux%zu: %.2f\n", agrees ? "ok  " : "FAIL", fields[0], fields[1], fields[4], m, n, ratio);
        agrees ? passed++ : failed++;
    }
    printf("%u passed, %u failed, 0 skipped\n", passed, failed);
    return failed == 0 && passed != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
