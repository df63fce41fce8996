#include "runtime/options/options.h"

#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "runtime/machine/topology.h"
#include "runtime/options/policy_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tfl_options tfl_default_options(void)
{
    struct tfl_options options = {.lookahead = 2, .isa = tfl_isa_best()};
    const char *inherited = secure_getenv("STARPU_SCHED");
    if (inherited && strcmp(inherited, "auto") != 0) {
        (void)snprintf(options.sched, sizeof options.sched, "%s", inherited);
        options.sched_origin = TFL_SCHED_INHERITED;
    }
    return options;
}

tfl_status tfl_options_check_inherited(const struct tfl_options *options)
{
    if (options->sched_origin != TFL_SCHED_INHERITED || !options->sched[0] ||
        tfl_check_policy_name(options->sched) == TFL_OK)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT, "STARPU_SCHED: %s", tfl_last_error());
}

void tfl_options_free(struct tfl_options *options)
{
    while (options->offset_lists) {
        struct tfl_offsets *list = options->offset_lists;
        options->offset_lists = list->previous;
        free(list);
    }
}

uint64_t tfl_options_hash(const struct tfl_options *options)
{
    const int64_t shared[] = {options->tile,       options->panel,     options->pivot,
                              options->isa,        options->grid_rows, options->grid_cols,
                              options->dist_block, options->by_rows,   options->broadcast,
                              options->exchange,   options->order};
    uint64_t hash = 1;
    for (int phase = 0; phase < TFL_PHASE_COUNT; phase++)
        hash = tfl_hash(hash, options->cache_modes.of_phase[phase]);
    hash = tfl_hash(tfl_hash(hash, options->mixed), options->force);
    hash = tfl_hash(hash, options->trace[0] != '\0');
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        hash = tfl_hash(hash, shared[i]);
    for (int i = 0; options->row_offsets && i < options->row_offsets->count; i++)
        hash = tfl_hash(hash, options->row_offsets->values[i]);
    return hash;
}

bool tfl_options_require_tasks(const struct tfl_options *options)
{
    return options->tile || options->trace[0] || tfl_cache_modes_chosen(&options->cache_modes) ||
           (options->sched[0] && options->sched_origin == TFL_SCHED_GIVEN);
}

const struct tfl_option *tfl_find_option(const char *name)
{
    for (const struct tfl_option *option = tfl_option_table; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return option;
    }
    return nullptr;
}

static tfl_status set_option(struct tfl_options *options, const char *name, const char *value)
{
    const struct tfl_option *option = tfl_find_option(name);
    if (!option)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "there is no option --%s", name);
    if (option->argument && !value)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--%s needs a value", name);
    struct tfl_options changed = *options;
    tfl_status status = option->set ? option->set(&changed, value)
                                    : tfl_parse_choice(value, option->choices,
                                                       (int *)((char *)&changed + option->offset));
    if (status != TFL_OK)
        return TFL_FAIL(status, "--%s: %s", name, tfl_last_error());
    changed.requires_graph = tfl_options_require_tasks(&changed) || changed.panel ||
                             changed.pivot != TFL_PIVOT_PARTIAL || changed.order != TFL_ORDER_AUTO;
    (void)snprintf(changed.given[option - tfl_option_table], TFL_GIVEN_SIZE, "%s",
                   option->argument ? value : "yes");
    *options = changed;
    return TFL_OK;
}

/* All queues share the worker threads, and so their binding. */
static void apply_process_options(const struct tfl_options *options)
{
    if (options->should_bind)
        tfl_request_binding();
}

tfl_status tfl_set_option(struct tfl_options *options, const char *name, const char *value)
{
    TFL_TRY(set_option(options, name, value));
    apply_process_options(options);
    return TFL_OK;
}

static tfl_status set_options_from_argv(struct tfl_options *options, const char **argv)
{
    while (*argv) {
        const char *argument = *argv++;
        if (strncmp(argument, "--", 2) != 0)
            return TFL_FAIL(TFL_BAD_ARGUMENT, "'%s' is not an option, such as --tile", argument);
        char name[TFL_GIVEN_SIZE];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(argument + 2, "="), argument + 2);
        const struct tfl_option *option = tfl_find_option(name);
        const char *value = strchr(argument, '=');
        if (value)
            value++;
        else if (option && option->argument && *argv)
            value = *argv++;
        TFL_TRY(set_option(options, name, value));
    }
    return TFL_OK;
}

tfl_status tfl_set_options_from_line(struct tfl_options *options, const char *line)
{
    TFL_AUTO_FREE const char **argv = nullptr;
    TFL_TRY(tfl_split_arguments(line, &argv));
    struct tfl_options changed = *options;
    tfl_status status = set_options_from_argv(&changed, argv);
    options->offset_lists = changed.offset_lists;
    if (status != TFL_OK)
        return status;
    *options = changed;
    apply_process_options(options);
    return TFL_OK;
}
