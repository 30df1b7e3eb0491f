/* For bare_start.c, in the place of examples/freestanding.c: a product wide enough for vectors, against plain loops. */
#include <tilewright.h>

enum { SIDE = 21, ELEMENTS = SIDE * SIDE };

/* 1 if the product is right and the input starts with 1; otherwise 0. */
int classify(const int8_t input[4]);

int classify(const int8_t input[4])
{
    static int8_t a[ELEMENTS], b[ELEMENTS];
    static int32_t out[ELEMENTS];
    static char workspace[1 << 16];
    static tw_plan plan;
    for (int at = 0; at < ELEMENTS; at++) {
        a[at] = (int8_t)(at * 37 % 251 - 125);
        b[at] = (int8_t)(at * 11 % 241 - 120);
    }
    const tw_tensor bytes = tw_matrix(TW_S8, SIDE, SIDE);
    const tw_matmul_desc desc = {.size = sizeof desc, .a = bytes, .b = bytes, .out = tw_matrix(TW_S32, SIDE, SIDE)};
    if (tw_matmul_init(&plan, &desc, NULL) != TW_OK ||
        tw_run(&plan, &(tw_operands){.a = a, .b = b, .out = out}, workspace, sizeof workspace, NULL) != TW_OK)
        return 0;
    for (int at = 0; at < ELEMENTS; at++) {
        for (int p = 0; p < SIDE; p++)
            out[at] -= a[at / SIDE * SIDE + p] * b[p * SIDE + at % SIDE];
        if (out[at] != 0)
            return 0;
    }
    return input[0] == 1;
}
