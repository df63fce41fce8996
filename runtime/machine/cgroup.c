#include "runtime/machine/cgroup.h"

#include "runtime/base/cleanup.h"
#include "runtime/base/parse.h"

#include <math.h>

/* A number in a group's file. */
struct field {
    const char *file_name; /* nullptr stands for the number 1 */
    bool is_second;
};

/* A limit is amount / period. The arrays are indexed by the version minus 1. */
struct controller {
    const char *name;
    struct field amount[2], period[2];
};

/* Returns 0 for a file that is missing, or that says "max". */
static int64_t read_field(const char *directory, struct field field)
{
    if (!field.file_name)
        return 1;
    TFL_AUTO_FREE char *path = nullptr;
    if (asprintf(&path, "%s/%s", directory, field.file_name) < 0)
        path = nullptr;
    TFL_AUTO_FCLOSE FILE *file = path ? fopen(path, "re") : nullptr;
    char line[64];
    const char *text = file ? fgets(line, sizeof line, file) : nullptr;
    if (text && field.is_second)
        text = (text = strchr(text, ' ')) ? text + 1 : nullptr;
    int64_t value;
    return text && tfl_scan_integer(&text, &value) ? value : 0;
}

/* In a container, only the top of the group's path may exist. */
static double read_hierarchy(const struct controller *controller, int version, const char *mount,
                             const char *group)
{
    char *directory;
    int length =
        asprintf(&directory, "%s/%s%s", mount, version == 1 ? controller->name : "", group);
    if (length < 0)
        return INFINITY;
    double limit = INFINITY;
    char *root_end = directory + length - strlen(group);
    for (char *end = directory + length; end; end = strrchr(root_end, '/')) {
        *end = '\0';
        int64_t amount = read_field(directory, controller->amount[version - 1]);
        int64_t period = amount > 0 ? read_field(directory, controller->period[version - 1]) : 0;
        if (period > 0)
            limit = fmin(limit, (double)amount / (double)period);
    }
    free(directory);
    return limit;
}

/* Overwrites the commas of `names`. */
static bool contains_name(char *names, const char *name)
{
    while (names) {
        if (strcmp(strsep(&names, ","), name) == 0)
            return true;
    }
    return false;
}

/* Each line is ID:CONTROLLERS:GROUP. Version 2 names no controller. */
static double read_limit(const struct controller *controller, const char *list, const char *mount)
{
    double limit = INFINITY;
    TFL_AUTO_FREE char *contents = nullptr;
    {
        /* Closed at once, since the process may have only one free descriptor. */
        TFL_AUTO_FCLOSE FILE *file = fopen(list, "re");
        if (!file || getdelim(&contents, &(size_t){0}, '\0', file) < 0)
            return limit;
    }
    for (char *lines = contents; lines;) {
        char *group = strsep(&lines, "\n");
        strsep(&group, ":");
        char *names = strsep(&group, ":");
        int version = names && *names ? 1 : 2;
        if (group && (version == 2 || contains_name(names, controller->name)))
            limit = fmin(limit, read_hierarchy(controller, version, mount, group));
    }
    return limit;
}

double tfl_read_cgroup_memory_limit(const char *list, const char *mount)
{
    static const struct controller memory = {
        .name = "memory",
        .amount = {{.file_name = "memory.limit_in_bytes"}, {.file_name = "memory.max"}}};
    return read_limit(&memory, list, mount);
}

double tfl_read_cgroup_cpu_limit(const char *list, const char *mount)
{
    static const struct controller cpu = {
        .name = "cpu",
        .amount = {{.file_name = "cpu.cfs_quota_us"}, {.file_name = "cpu.max"}},
        .period = {{.file_name = "cpu.cfs_period_us"},
                   {.file_name = "cpu.max", .is_second = true}}};
    return read_limit(&cpu, list, mount);
}
