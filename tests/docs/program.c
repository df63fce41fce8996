/* The user's program of the manual's examples, which knows only LAPACK. */
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);

int main(void)
{
    double a[] = {1, 2, 3, 4};
    int n = 2, pivots[2], info = -1;
    dgetrf_(&n, &n, a, &n, pivots, &info);
    return info != 0 || pivots[0] != 2 || a[3] != 1;
}
