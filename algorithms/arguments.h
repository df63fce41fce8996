/* The argument checks that entry points share. A failure is TFL_BAD_ARGUMENT, and names `function`.
 */
#ifndef TFL_ALGORITHMS_ARGUMENTS_H
#define TFL_ALGORITHMS_ARGUMENTS_H

#include "runtime/base/module.h"
#include "dist/call.h"

/* Nothing is null, and the matrices have one type and the queue's ranks. */
tfl_status tfl_check_operands(const char *function, const tfl_queue *queue, int count,
                              tfl_matrix *const matrices[]);
/* `choice` is an enumerator of the type `name`. */
tfl_status tfl_check_choice(const char *function, const char *name, int choice, int last);
tfl_status tfl_check_scalar(const char *function, const char *name, tfl_scalar scalar,
                            tfl_type type);
tfl_status tfl_check_square(const char *function, const tfl_matrix *a);
tfl_status tfl_check_same_rows(const char *function, const tfl_matrix *a, const tfl_matrix *b);
/* The output shares no memory with the input, through any handle. `input` may be nullptr.
 * Each rank tests its own elements, so the caller must reduce the status. */
TFL_MODULE_API tfl_status tfl_check_distinct(const char *function, const tfl_matrix *output,
                                             const tfl_matrix *input);
/* The same for an input of which only a triangle is read. */
tfl_status tfl_check_outside_triangle(const char *function, const tfl_matrix *output,
                                      const tfl_matrix *input, tfl_triangle triangle,
                                      tfl_diagonal diagonal);
/* A square matrix, and pivots that fit it. */
tfl_status tfl_check_factors(const char *function, const tfl_matrix *lu, const tfl_pivots *pivots);
/* Fails for two matrices whose shapes do not fit each other. */
tfl_status tfl_refuse_shapes(const char *function, const char *a_name, const struct tfl_array *a,
                             const char *b_name, const struct tfl_array *b);

/* For the comparison of the ranks' arguments. */
uint64_t tfl_scalar_hash(uint64_t hash, tfl_scalar scalar);

#endif
