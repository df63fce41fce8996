/* Rows of two cells around a comma, which may really be one column of numbers such as 0,05. */
#ifndef TFL_DIST_IO_PAIRS_H
#define TFL_DIST_IO_PAIRS_H

#include <stdint.h>

struct tfl_pairs {
    int64_t joinable;          /* rows that would also make one number */
    int64_t long_tails, cents; /* those with three or more characters after the comma, or two */
    bool has_grouped_head;     /* as in 1.200,50 */
    bool has_odd_cell;         /* which no program writes for a number of its own, such as 05 */
    bool has_unusual_row;      /* joinable, but not as programs write a number, such as 10,1e-3 */
    char first[41];
};

void tfl_pairs_add(struct tfl_pairs *pairs, const char *head, const char *tail);
/* Adds the rows from `first_row` on, which `later` has counted from joinable = first_row > 0. */
void tfl_pairs_merge(struct tfl_pairs *pairs, const struct tfl_pairs *later, int64_t first_row);
/* Whether the cells alone make one column likely, given that every row is joinable. */
bool tfl_pairs_look_joined(const struct tfl_pairs *pairs);

#endif
