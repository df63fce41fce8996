/* The options of TILEFLOW_OPTIONS that concern dispatch: --take, --leave and --stats. They are
 * read without libtileflow, which is loaded only for a call that is taken. */
#ifndef TFL_COMPAT_DISPATCH_OPTIONS_H
#define TFL_COMPAT_DISPATCH_OPTIONS_H

#include <stdint.h>

enum tfl_dispatch_mode : uint8_t { TFL_DISPATCH_BY_RULE, TFL_ALWAYS_TAKE, TFL_ALWAYS_LEAVE };

struct tfl_dispatch_options {
    enum tfl_dispatch_mode mode;
    bool has_stats;
};

/* The options of one symbol, such as "dgemm_" of the routine "gemm". Warns once about a name that
 * is no routine. */
struct tfl_dispatch_options tfl_read_dispatch_options(const char *symbol, const char *routine);

/* Overwrites --take and --leave and their values with spaces, which leaves a queue's options. */
void tfl_erase_dispatch_options(char *line);

#endif
