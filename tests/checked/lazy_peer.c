/* A peer that has bench's symbols and computes nothing, which bench must notice. */
#define DO_NOTHING(name)                                                                           \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }

DO_NOTHING(dgemm_)
DO_NOTHING(dtrsm_)
DO_NOTHING(dgetrf_)
DO_NOTHING(dgetri_)
DO_NOTHING(dgesv_)
DO_NOTHING(dgels_)
DO_NOTHING(dpotrf_)
DO_NOTHING(dgetrs_)
DO_NOTHING(dposv_)
