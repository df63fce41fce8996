/* The public accessors of a queue. */
#include "runtime/graph/queue.h"

#include "runtime/base/stack.h"

#include <math.h>

/* Parsing copies the options twice, which a small stack cannot hold. */
struct setting {
    struct tfl_options *options;
    const char *name; /* nullptr if `text` is a line of options */
    const char *text;
};

static tfl_status apply_setting(void *argument)
{
    const struct setting *setting = argument;
    return setting->name ? tfl_set_option(setting->options, setting->name, setting->text)
                         : tfl_set_options_from_line(setting->options, setting->text);
}

tfl_status tfl_queue_set(tfl_queue *queue, const char *option, const char *value)
{
    if (!queue || !option)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_queue_set: %s is NULL", queue ? "option" : "queue");
    return tfl_call_with_enough_stack(apply_setting,
                                      &(struct setting){&queue->options, option, value});
}

tfl_status tfl_queue_configure(tfl_queue *queue, const char *line)
{
    if (!queue || !line)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_queue_configure: %s is NULL",
                        queue ? "line" : "queue");
    return tfl_call_with_enough_stack(apply_setting,
                                      &(struct setting){&queue->options, nullptr, line});
}

void tfl_queue_stats(const tfl_queue *queue, tfl_stats *stats)
{
    *stats = queue->stream.stats;
    /* Workers also run between calls, so they can be busy for longer than the calls last. */
    stats->overhead_seconds = fmax(0, stats->elapsed_seconds - queue->stream.busy_seconds);
}

void tfl_queue_reset_stats(tfl_queue *queue)
{
    queue->stream.stats = (tfl_stats){};
    queue->stream.busy_seconds = 0;
}

const char *tfl_queue_kernels(const tfl_queue *queue)
{
    return tfl_isa_names[queue->options.isa];
}
