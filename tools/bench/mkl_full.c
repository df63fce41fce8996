/* MKL asks these functions for the CPU's vendor, and gives AMD generic kernels of about half the
 * speed. tools/install-peers links this file ahead of MKL, which then chooses by the CPU's features
 * on every vendor's processors. It is no part of the tileflow command. */
typedef int vendor_test(void);

vendor_test mkl_serv_intel_cpu_true, mkl_serv_cpuiszen;
/* Newer releases call the test through the pointer that these return. */
vendor_test *mkl_serv_get_cpu(void), *mkl_serv_get_cpu_true(void);

int mkl_serv_intel_cpu_true(void)
{
    return 1;
}

int mkl_serv_cpuiszen(void)
{
    return 0;
}

vendor_test *mkl_serv_get_cpu(void)
{
    return mkl_serv_intel_cpu_true;
}

vendor_test *mkl_serv_get_cpu_true(void)
{
    return mkl_serv_intel_cpu_true;
}
