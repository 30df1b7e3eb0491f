/* Calls both interfaces of BLAS rightly and then wrongly, with no handler of its own. It prints "15 15 15". */
#include <stdio.h>

void cblas_sgemm(int order, int op_a, int op_b, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc);
void sgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k, const float *alpha,
            const float *a, const int *lda, const float *b, const int *ldb, const float *beta, float *c, const int *ldc,
            size_t op_a_length, size_t op_b_length);

int main(void)
{
    const float a = 3, b = 5, alpha = 1, beta = 0;
    const int one = 1;
    float c[3] = {0, 0, 15};
    cblas_sgemm(101, 111, 111, 1, 1, 1, alpha, &a, 1, &b, 1, beta, &c[0], 1);
    sgemm_("N", "N", &one, &one, &one, &alpha, &a, &one, &b, &one, &beta, &c[1], &one, 1, 1);
    cblas_sgemm(101, 0, 111, 1, 1, 1, 2, &a, 1, &b, 1, beta, &c[2], 1);
    sgemm_("?", "N", &one, &one, &one, &a, &a, &one, &b, &one, &beta, &c[2], &one, 1, 1);
    printf("%g %g %g\n", c[0], c[1], c[2]);
    return 0;
}
