#include "perf_models/profile.h"

#include "runtime/base/stack.h"
#include "runtime/machine/topology.h"

#include <math.h>
#include <string.h>

static tfl_status read_profile(void *profile)
{
    tfl_profile_read(profile);
    return TFL_OK;
}

struct tfl_profile *tfl_profile_of(tfl_queue *queue)
{
    if (queue->profile->state == TFL_PROFILE_UNREAD)
        (void)tfl_call_uninterrupted(read_profile, queue->profile);
    return queue->profile;
}

const char *tfl_queue_profile(tfl_queue *queue)
{
    return tfl_profile_of(queue)->description;
}

static bool same_work(const struct tfl_case *a, const struct tfl_case *b)
{
    return strcmp(a->algorithm, b->algorithm) == 0 && a->type == b->type && a->ranks == b->ranks &&
           /* Ranks may have different numbers of workers, and must choose alike. */
           (a->ranks > 1 || a->workers == b->workers);
}

struct tfl_tuning *tfl_profile_entry(struct tfl_profile *profile, const struct tfl_case *tuned)
{
    for (int i = 0; i < profile->count; i++) {
        struct tfl_tuning *tuning = &profile->tunings[i];
        if (same_work(&tuning->tuned, tuned) && tuning->tuned.n == tuned->n)
            return tuning;
    }
    if (profile->count == TFL_MAX_TUNINGS)
        return NULL;
    profile->tunings[profile->count] = (struct tfl_tuning){.tuned = *tuned};
    return &profile->tunings[profile->count++];
}

/* Further from a measured size than this factor, the defaults are the better guess. */
static const double reach = 1.5;

static const struct tfl_tuning *nearest(const struct tfl_profile *profile,
                                        const struct tfl_case *wanted)
{
    const struct tfl_tuning *best = NULL;
    double least = reach;
    for (int i = 0; i < profile->count; i++) {
        const struct tfl_case *tuned = &profile->tunings[i].tuned;
        double ratio = (double)tuned->n / (double)wanted->n, distance = fmax(ratio, 1 / ratio);
        if (distance <= least && same_work(tuned, wanted)) {
            least = distance;
            best = &profile->tunings[i];
        }
    }
    return best;
}

/* Knobs were tuned in pairs that constrain each other, so one that is given frees neither. */
static bool is_free(const struct tfl_options *options, enum tfl_knob knob, int ranks)
{
    if (knob == TFL_KNOB_PANEL || knob == TFL_KNOB_TILE)
        return !options->panel && !options->tile;
    /* Ranks may have been given different policies, but must agree on the mode. */
    if (knob == TFL_KNOB_MODE && ranks > 1)
        return false;
    return !tfl_cache_modes_chosen(&options->cache_modes) &&
           (!options->sched[0] || options->sched_origin == TFL_SCHED_TUNED);
}

const struct tfl_options *tfl_tuned_options(tfl_queue *queue, const char *algorithm, tfl_type type,
                                            int64_t n, int ranks)
{
    struct tfl_options *own = &queue->options, *options = &queue->tuned_options;
    struct tfl_case wanted = {
        .type = type, .ranks = ranks, .workers = tfl_get_sizing_workers(queue), .n = n};
    strncpy(wanted.algorithm, algorithm, sizeof wanted.algorithm - 1);
    const struct tfl_tuning *tuning = nearest(tfl_profile_of(queue), &wanted);
    if (own->sched_origin == TFL_SCHED_TUNED)
        own->sched[0] = '\0';
    if (!tuning)
        return own;
    *options = *own;
    for (enum tfl_knob knob = 0; knob < TFL_KNOB_COUNT; knob++) {
        /* The values were checked when they were read. */
        if (tuning->values[knob][0] && is_free(own, knob, ranks))
            (void)tfl_set_option(options, tfl_knob_names[knob], tuning->values[knob]);
    }
    if (options->sched[0] && !own->sched[0]) {
        memcpy(own->sched, options->sched, sizeof own->sched);
        own->sched_origin = options->sched_origin = TFL_SCHED_TUNED;
    }
    return options;
}
