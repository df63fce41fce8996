/* The options of a queue. The command, TILEFLOW_OPTIONS and the C API all read this one table. */
#ifndef TFL_RUNTIME_OPTIONS_H
#define TFL_RUNTIME_OPTIONS_H

#include "runtime/options/cache_mode.h"
#include "runtime/base/hash.h"
#include "runtime/base/parse.h"
#include "runtime/base/isa.h"
#include "tileflow.h"

#include <limits.h>

constexpr int TFL_MAX_LOOKAHEAD = 30;
constexpr int TFL_SCHED_NAME_SIZE = 512;
constexpr int TFL_MAX_OPTIONS = 32;
constexpr int TFL_GIVEN_SIZE = 128;

enum tfl_pivoting : int {
    TFL_PIVOT_PARTIAL,
    TFL_PIVOT_NONE,
    TFL_PIVOT_COLUMN,
    TFL_PIVOT_TOURNAMENT,
    TFL_PIVOT_EXCHANGE
};

enum tfl_order : int { TFL_ORDER_AUTO, TFL_ORDER_ADJACENT, TFL_ORDER_FLAT, TFL_ORDER_TREE };

enum tfl_mixing : int { TFL_MIXED_AUTO, TFL_MIXED_ALWAYS, TFL_MIXED_NEVER };

enum tfl_priority_rule : int { TFL_RULE_CRITICAL_PATH, TFL_RULE_STEP, TFL_RULE_NONE };

/* Only a policy that was given makes a graph of a small call. */
enum tfl_sched_origin { TFL_SCHED_GIVEN, TFL_SCHED_INHERITED, TFL_SCHED_TUNED };

enum tfl_broadcast : int {
    TFL_BROADCAST_AUTO,
    TFL_BROADCAST_ONE_PHASE,
    TFL_BROADCAST_TWO_PHASE,
    TFL_BROADCAST_RING,
    TFL_BROADCAST_TREE
};

/* How the parts of a vector travel in a row-distributed product. */
enum tfl_exchange : int { TFL_EXCHANGE_FULL, TFL_EXCHANGE_RING };

/* A list of row offsets. Options are copied freely, so a list lives as long as its queue. */
struct tfl_offsets {
    struct tfl_offsets *previous;
    int count;
    int64_t values[];
};

enum tfl_row_labels : int { TFL_ROW_LABELS_AUTO, TFL_ROW_LABELS_YES, TFL_ROW_LABELS_NO };

/* How delimited text is read. A zero leaves the choice to the file's content. */
struct tfl_text_options {
    char delimiter, decimal;
    bool header_given;
    int64_t header_lines;
    enum tfl_row_labels row_labels;
};

/* A size of 0, or an empty name, leaves the choice to tileflow. */
struct tfl_options {
    int workers;
    int lookahead;
    bool requires_graph; /* derived: the small path, which has no graph, cannot honour them */
    int64_t tile, panel;
    enum tfl_pivoting pivot;
    enum tfl_order order;
    enum tfl_mixing mixed;
    bool force;
    bool should_bind; /* once set, it holds for the whole process */
    enum tfl_isa isa;
    char sched[TFL_SCHED_NAME_SIZE];
    enum tfl_sched_origin sched_origin;
    enum tfl_priority_rule priority;
    struct tfl_cache_modes cache_modes;
    int64_t group_size;

    int grid_rows, grid_cols;
    int64_t dist_block;
    bool by_rows;
    const struct tfl_offsets *row_offsets; /* NULL for even rows */
    enum tfl_broadcast broadcast;
    enum tfl_exchange exchange;
    bool stats; /* the compatibility libraries report their calls at exit */

    struct tfl_text_options text;
    struct tfl_offsets *offset_lists;

    char trace[PATH_MAX];
    char given[TFL_MAX_OPTIONS][TFL_GIVEN_SIZE]; /* for traces: the text, by row of the table */
};

struct tfl_option {
    const char *name, *argument, *help; /* a flag has no argument */
    /* The parser, or else the names of an enumeration and the offset of its member. */
    tfl_status (*set)(struct tfl_options *options, const char *value);
    const char *const *choices;
    size_t offset;
};

/* Ends with a null name. */
extern const struct tfl_option tfl_option_table[];

struct tfl_options tfl_default_options(void);
/* The defaults take STARPU_SCHED as it stands. This checks it, unless an option has replaced it. */
tfl_status tfl_options_check_inherited(const struct tfl_options *options);
void tfl_options_free(struct tfl_options *options);
/* NULL if there is none of that name. */
const struct tfl_option *tfl_find_option(const char *name);
/* Of the options that all ranks must share. */
uint64_t tfl_options_hash(const struct tfl_options *options);

bool tfl_trace_is_dot(const char *path);

/* These two change nothing after a failure. `line` is split as a shell would split it. */
tfl_status tfl_set_option(struct tfl_options *options, const char *name, const char *value);
tfl_status tfl_set_options_from_line(struct tfl_options *options, const char *line);

/* Whether a call of any size must run as StarPU tasks. */
bool tfl_options_require_tasks(const struct tfl_options *options);

#endif
