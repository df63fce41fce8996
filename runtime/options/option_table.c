/* Options as text: the table of their names, and a parser for each. */
#include "runtime/options/options.h"

#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "runtime/machine/topology.h"
#include "runtime/options/policy_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tfl_status parse_size(const char *text, int64_t *size)
{
    if (strcmp(text, "auto") != 0)
        return tfl_parse_integer(text, 1, INT32_MAX, size);
    *size = 0;
    return TFL_OK;
}

static tfl_status set_workers(struct tfl_options *options, const char *value)
{
    int64_t workers;
    TFL_TRY(parse_size(value, &workers));
    if (workers > tfl_get_worker_limit())
        return TFL_FAIL(TFL_BAD_ARGUMENT, "this build of StarPU stops at %d workers; %s",
                        tfl_get_worker_limit(), TFL_WORKER_LIMIT_REMEDY);
    options->workers = (int)workers;
    return TFL_OK;
}

static tfl_status set_bind(struct tfl_options *options, const char *)
{
    options->should_bind = true;
    return TFL_OK;
}

static tfl_status set_tile(struct tfl_options *options, const char *value)
{
    return parse_size(value, &options->tile);
}

static tfl_status set_panel(struct tfl_options *options, const char *value)
{
    return parse_size(value, &options->panel);
}

static tfl_status set_lookahead(struct tfl_options *options, const char *value)
{
    int64_t steps;
    TFL_TRY(tfl_parse_integer(value, 0, TFL_MAX_LOOKAHEAD, &steps));
    options->lookahead = (int)steps;
    return TFL_OK;
}

static tfl_status set_force(struct tfl_options *options, const char *value)
{
    (void)value;
    options->force = true;
    return TFL_OK;
}

static tfl_status set_kernels(struct tfl_options *options, const char *value)
{
    int isa = (int)tfl_isa_best();
    if (strcmp(value, "auto") != 0)
        TFL_TRY(tfl_parse_choice(value, tfl_isa_names, &isa));
    if (isa > (int)tfl_isa_best())
        return TFL_FAIL(TFL_BAD_ARGUMENT, "this CPU cannot run the %s kernels", value);
    options->isa = (enum tfl_isa)isa;
    return TFL_OK;
}

static tfl_status set_sched(struct tfl_options *options, const char *value)
{
    /* A path is made absolute, since the program may change its working directory. */
    char path[PATH_MAX];
    if (tfl_is_policy_plugin(value) && realpath(value, path))
        value = path;
    options->sched_origin = TFL_SCHED_GIVEN;
    if (snprintf(options->sched, sizeof options->sched, "%s",
                 strcmp(value, "auto") == 0 ? "" : value) >= TFL_SCHED_NAME_SIZE)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "the policy's name is too long");
    return tfl_check_policy_name(value);
}

static tfl_status set_cache_mode(struct tfl_options *options, const char *value)
{
    if (options->sched_origin == TFL_SCHED_TUNED)
        options->sched[0] = '\0';
    return tfl_cache_modes_parse(value, &options->cache_modes);
}

static tfl_status set_group_size(struct tfl_options *options, const char *value)
{
    return parse_size(value, &options->group_size);
}

static tfl_status set_grid(struct tfl_options *options, const char *value)
{
    int64_t rows = 0, cols = 0;
    const char *text = value;
    if (strcmp(value, "auto") != 0 &&
        (!tfl_scan_integer(&text, &rows) || rows < 1 || rows > INT32_MAX || *text != 'x' ||
         tfl_parse_integer(text + 1, 1, INT32_MAX, &cols) != TFL_OK))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "'%s' is not a grid, such as 2x3", value);
    options->grid_rows = (int)rows;
    options->grid_cols = (int)cols;
    options->by_rows = false;
    return TFL_OK;
}

static tfl_status set_dist_block(struct tfl_options *options, const char *value)
{
    return parse_size(value, &options->dist_block);
}

static bool parse_offsets(const char *text, struct tfl_offsets *list)
{
    for (list->count = 0;; text++) {
        int64_t offset;
        if (!tfl_scan_integer(&text, &offset) ||
            (list->count ? offset < list->values[list->count - 1] : offset != 0))
            return false;
        list->values[list->count++] = offset;
        if (*text != ',')
            return *text == '\0' && list->count > 1;
    }
}

static tfl_status set_rows(struct tfl_options *options, const char *value)
{
    options->by_rows = true;
    options->row_offsets = nullptr;
    if (strcmp(value, "even") == 0)
        return TFL_OK;
    TFL_AUTO_FREE struct tfl_offsets *list =
        malloc(sizeof *list + (strlen(value) / 2 + 1) * sizeof *list->values);
    if (!list)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the offsets");
    if (!parse_offsets(value, list))
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "'%s' is neither 'even' nor offsets that rise from 0, such as 0,40,100",
                        value);
    list->previous = options->offset_lists;
    options->row_offsets = options->offset_lists = tfl_take_pointer(&list);
    return TFL_OK;
}

static tfl_status set_stats(struct tfl_options *options, const char *value)
{
    (void)value;
    options->stats = true;
    return TFL_OK;
}

/* A character is given by its name, or as itself. */
static tfl_status parse_character(const char *value, const char *const *names,
                                  const char *characters, char *character)
{
    int choice = 0;
    bool is_itself = strlen(value) == 1 && strchr(characters + 1, *value);
    tfl_status status = is_itself ? TFL_OK : tfl_parse_choice(value, names, &choice);
    *character = *(is_itself ? value : characters + choice);
    return status;
}

static tfl_status set_delimiter(struct tfl_options *options, const char *value)
{
    static const char *const names[] = {"auto", "comma", "semicolon", "tab", "space", "bar", NULL};
    return parse_character(value, names, "\0,;\t |", &options->text.delimiter);
}

static tfl_status set_decimal(struct tfl_options *options, const char *value)
{
    static const char *const names[] = {"auto", "point", "comma", NULL};
    return parse_character(value, names, "\0.,", &options->text.decimal);
}

static tfl_status set_header(struct tfl_options *options, const char *value)
{
    struct tfl_text_options *text = &options->text;
    text->header_lines = 0;
    text->header_given = strcmp(value, "auto") != 0;
    return text->header_given ? tfl_parse_integer(value, 0, INT32_MAX, &text->header_lines)
                              : TFL_OK;
}

static bool has_suffix(const char *text, const char *suffix)
{
    const char *last = strrchr(text, suffix[0]);
    return last && strcmp(last, suffix) == 0;
}

bool tfl_trace_is_dot(const char *path)
{
    return has_suffix(path, ".dot");
}

static tfl_status set_trace(struct tfl_options *options, const char *value)
{
    if (!has_suffix(value, ".json") && !tfl_trace_is_dot(value))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "'%s' ends in neither .json nor .dot", value);
    if (snprintf(options->trace, sizeof options->trace, "%s", value) >= PATH_MAX)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "the file's name is too long");
    return TFL_OK;
}

/* The last members of a row whose option is an enumeration, with the names in its order. */
#define CHOICES(member, ...)                                                                       \
    .choices = (const char *const[]){__VA_ARGS__, nullptr},                                        \
    .offset = offsetof(struct tfl_options, member)

const struct tfl_option tfl_option_table[] = {
    {"workers", "N", "threads that run tasks (default: one for each core)", .set = set_workers},
    {"bind", nullptr, "pin each worker to a core, even if some cores stay unused", .set = set_bind},
    {"sched", "NAME", "scheduling policy: tileflow, one of StarPU's, or ./policy.so",
     .set = set_sched},
    {"priority", "RULE", "which tasks run first: critical-path (default), step or none",
     CHOICES(priority, "critical-path", "step", "none")},
    {"cache-mode", "MODE", "L1S,L2S, L1S,L2P, L1P,L2S, L1P,L2P or auto; or PHASE=MODE:PHASE=MODE",
     .set = set_cache_mode},
    {"group-size", "N", "workers in a cache mode's group (default: those that share a cache)",
     .set = set_group_size},
    {"panel", "N", "columns that one step eliminates (default: by size)", .set = set_panel},
    {"tile", "N", "rows and columns that one task updates (default: by size)", .set = set_tile},
    {"lookahead", "N", "steps that may start before an earlier one ends (default: 2)",
     .set = set_lookahead},
    {"pivot", "RULE", "partial (default), exchange, column, tournament or none",
     CHOICES(pivot, "partial", "none", "column", "tournament", "exchange")},
    {"order", "NAME", "in which QR merges tiles: adjacent, flat or tree (default: by shape)",
     CHOICES(order, "auto", "adjacent", "flat", "tree")},
    {"mixed", "WHEN", "factor in single: auto (where it pays), always or never",
     CHOICES(mixed, "auto", "always", "never")},
    {"force", nullptr, "give a finite result even if it cannot be trusted", .set = set_force},
    {"kernels", "SET", "avx512, avx2 or baseline (default: the CPU's best)", .set = set_kernels},
    {"grid", "PxQ", "the grid of ranks (default: nearly square, and no taller than wide)",
     .set = set_grid},
    {"dist-block", "N", "rows and columns in a block of the distribution (default: by size)",
     .set = set_dist_block},
    {"rows", "OFFSETS|even", "give each rank a run of whole rows instead", .set = set_rows},
    {"broadcast", "NAME", "one-phase, two-phase, ring or tree (default: by size)",
     CHOICES(broadcast, "auto", "one-phase", "two-phase", "ring", "tree")},
    {"topology", "NAME", "how a vector's parts travel in gemv: full (default) or ring",
     CHOICES(exchange, "full", "ring")},
    {"delimiter", "NAME", "in text: comma, semicolon, tab, space or bar (default: by content)",
     .set = set_delimiter},
    {"decimal", "MARK", "in text: point or comma (default: by content)", .set = set_decimal},
    {"header", "N", "lines of text above the numbers (default: by content)", .set = set_header},
    {"row-labels", "yes|no", "whether text has labels in its first column (default: by content)",
     CHOICES(text.row_labels, "auto", "yes", "no")},
    {"stats", nullptr, "report what each rank did", .set = set_stats},
    {"trace", "FILE", "record every task and message: .json for Perfetto, .dot for Graphviz",
     .set = set_trace},
    {},
};
static_assert(sizeof tfl_option_table / sizeof *tfl_option_table <= TFL_MAX_OPTIONS,
              "each option has a row in `given`");
