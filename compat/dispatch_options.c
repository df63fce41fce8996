#include "compat/dispatch_options.h"

#include "runtime/base/cleanup.h"

#include <stdatomic.h>

static const char whitespace[] = " \t\n";

static const char *const routine_names[] = {
#define ROUTINE(name, ...) #name,
#define CBLAS_ROUTINE(...)
#include "compat/lapack/routines.inc"
#define ROUTINE(name, ...) #name,
#include "compat/scalapack/routines.inc"
};

/* Returns the first word of `line` that is `option` or `option=VALUE`, or nullptr. */
static char *find_option(char *line, const char *option)
{
    for (char *word = line; *word; word += strcspn(word, whitespace)) {
        word += strspn(word, whitespace);
        if (strcspn(word, "= \t\n") == strlen(option) && strncmp(word, option, strlen(option)) == 0)
            return word;
    }
    return nullptr;
}

/* Erases the first `option` and its value. Returns a copy of the value, or nullptr. */
static char *extract_value(char *line, const char *option)
{
    char *word = find_option(line, option);
    if (!word)
        return nullptr;
    char *value = word + strlen(option);
    value += strspn(value, "= \t\n");
    size_t length = strcspn(value, whitespace);
    char *copy = strndup(value, length);
    memset(word, ' ', (size_t)(value - word) + length);
    return copy;
}

void tfl_erase_dispatch_options(char *line)
{
    while (find_option(line, "--take"))
        free(extract_value(line, "--take"));
    while (find_option(line, "--leave"))
        free(extract_value(line, "--leave"));
}

/* Accepts "gemm", "dgemm", "cblas_dgemm" and "pdgemm". Both libraries read one variable, so each
 * accepts the other's names. */
static bool is_routine_name(const char *name)
{
    const char *letter = name + (strncmp(name, "cblas_", 6) == 0 ? 6 : *name == 'p');
    const char *suffix = *letter && strchr("sdcz", *letter) ? letter + 1 : "";
    for (size_t i = 0; i < sizeof routine_names / sizeof *routine_names; i++) {
        if (strcmp(name, routine_names[i]) == 0 || strcmp(suffix, routine_names[i]) == 0)
            return true;
    }
    return false;
}

enum specificity : int { NO_MATCH, MATCHES_ALL, MATCHES_ROUTINE, MATCHES_SYMBOL };

static enum specificity match_name(const char *option, const char *name, const char *symbol,
                                   const char *routine)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    size_t length = strlen(name);
    if (strcmp(name, "all") == 0)
        return MATCHES_ALL;
    if (!is_routine_name(name)) {
        if (!atomic_flag_test_and_set(&has_warned))
            (void)fprintf(stderr,
                          "tileflow: TILEFLOW_OPTIONS: %s: ignoring '%s', which is neither 'all' "
                          "nor a routine of tileflow, such as gemm or dgetrf\n",
                          option, name);
        return NO_MATCH;
    }
    if (strncmp(name, symbol, length) == 0 && (!symbol[length] || symbol[length] == '_'))
        return MATCHES_SYMBOL;
    return strcmp(name, routine) == 0 ? MATCHES_ROUTINE : NO_MATCH;
}

/* The most specific match in the comma-separated values of every `option`. */
static enum specificity match_option(char *line, const char *option, const char *symbol,
                                     const char *routine)
{
    enum specificity best = NO_MATCH;
    while (find_option(line, option)) {
        TFL_AUTO_FREE char *value = extract_value(line, option);
        for (char *rest = value; rest;) {
            char *name = strsep(&rest, ",");
            name += strspn(name, "'\"");
            name[strcspn(name, "'\"")] = '\0';
            enum specificity match = match_name(option, name, symbol, routine);
            best = match > best ? match : best;
        }
    }
    return best;
}

struct tfl_dispatch_options tfl_read_dispatch_options(const char *symbol, const char *routine)
{
    const char *variable = getenv("TILEFLOW_OPTIONS");
    TFL_AUTO_FREE char *line = variable ? strdup(variable) : nullptr;
    if (!line)
        return (struct tfl_dispatch_options){};
    enum specificity take = match_option(line, "--take", symbol, routine);
    enum specificity leave = match_option(line, "--leave", symbol, routine);
    return (struct tfl_dispatch_options){.mode = take > leave        ? TFL_ALWAYS_TAKE
                                                 : leave != NO_MATCH ? TFL_ALWAYS_LEAVE
                                                                     : TFL_DISPATCH_BY_RULE,
                                         .has_stats = find_option(line, "--stats") != nullptr};
}
