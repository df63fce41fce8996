/* The plain values of tileflow.h. */
#ifndef TILEFLOW_TYPES_H
#define TILEFLOW_TYPES_H

/* float, double, float complex and double complex. */
typedef enum { TFL_S, TFL_D, TFL_C, TFL_Z } tfl_type;

typedef enum { TFL_NO_TRANS, TFL_TRANS, TFL_CONJ_TRANS } tfl_op;
typedef enum { TFL_LEFT, TFL_RIGHT } tfl_side;
typedef enum { TFL_LOWER, TFL_UPPER } tfl_triangle;
typedef enum { TFL_NON_UNIT, TFL_UNIT } tfl_diagonal;

/* A scalar of any precision. With real matrices `im` must be 0. */
typedef struct {
    double re, im;
} tfl_scalar;

#endif
