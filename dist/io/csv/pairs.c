#include "dist/io/csv/pairs.h"

#include "dist/io/csv/cell.h"

#include <stdio.h>
#include <string.h>

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static bool is_exponent(const char *text)
{
    return (*text == 'e' || *text == 'E') && (text[1] == '+' || text[1] == '-') &&
           tfl_cell_is_digits(text + 2);
}

void tfl_pairs_add(struct tfl_pairs *pairs, const char *head, const char *tail)
{
    const char *magnitude = head + (*head == '-' || *head == '+');
    size_t run = count_digits(tail);
    const char *rest = tail + run;
    if (run == 0)
        return;
    if (!tfl_cell_is_digits(magnitude)) { /* 1.200,50 */
        if (*rest || !tfl_cell_may_be_grouped(magnitude))
            return;
    } else if (*rest == '.') { /* 1,200.50 */
        if (run != 3 || strlen(magnitude) > 3 || *magnitude == '0' || !tfl_cell_is_digits(rest + 1))
            return;
    } else if (*rest) { /* 1,5E-03 */
        pairs->has_unusual_row |= strlen(magnitude) > 1 || !is_exponent(rest);
    }
    if (pairs->joinable++ == 0)
        (void)snprintf(pairs->first, sizeof pairs->first, "%s,%s", head, tail);
    pairs->long_tails += strlen(tail) >= 3;
    pairs->cents += strlen(tail) == 2;
    pairs->has_grouped_head |= strchr(head, '.') != nullptr;
    pairs->has_odd_cell |=
        (run > 1 && (*tail == '0' || is_exponent(rest))) || strcmp(head, "-0") == 0;
}

void tfl_pairs_merge(struct tfl_pairs *pairs, const struct tfl_pairs *later, int64_t first_row)
{
    if (pairs->joinable != first_row)
        return;
    pairs->joinable = later->joinable;
    pairs->long_tails += later->long_tails;
    pairs->cents += later->cents;
    pairs->has_grouped_head |= later->has_grouped_head;
    pairs->has_odd_cell |= later->has_odd_cell;
    pairs->has_unusual_row |= later->has_unusual_row;
}

bool tfl_pairs_look_joined(const struct tfl_pairs *pairs)
{
    return !pairs->has_unusual_row &&
           (pairs->has_odd_cell || pairs->long_tails == pairs->joinable ||
            (pairs->has_grouped_head && pairs->cents == pairs->joinable));
}
