/* param.h: a setting is declared once, in a table beside the code that uses it. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* Each comment names the field's C type. Without a value or a fallback, the field stays zero. */
enum param_type {
    PARAM_END,
    PARAM_TEXT,         /* const char *, owned by the scenario */
    PARAM_FILE,         /* const char *, made absolute; or what `read_file` returned */
    PARAM_NAMES,        /* const char *const *, NULL-terminated: a list, or one name */
    PARAM_FLAG,         /* bool */
    PARAM_CHOICE,       /* int: the index in `choices` */
    PARAM_COUNT,        /* int64_t */
    PARAM_NUMBER,       /* double */
    PARAM_PROBABILITY,  /* double */
    PARAM_DURATION,     /* int64_t nanoseconds */
    PARAM_RATE,         /* double per second */
    PARAM_BANDWIDTH,    /* double bits per second */
    PARAM_SIZE,         /* int64_t bytes */
    PARAM_DISTRIBUTION, /* struct distribution */
    PARAM_SECTION,      /* a struct, described by `members` */
    PARAM_ENTRIES,      /* struct param_entries: sections that the user names */
};

/* Each item is `entry_bytes` long and starts with its `const char *name`. */
struct param_entries {
    const void *items;
    size_t count;
};

/* A setting that the scenario left to its default. */
struct assumption {
    const char *path, *value, *ideal; /* `ideal` may be NULL. */
};

/* A file that a setting names. */
struct param_file {
    const char *name;            /* Absolute; or if there is `text`, what messages call it. */
    GPtrArray *arena;            /* For all that is made of it; see arena.h. */
    const struct param *section; /* The table of the settings that it may supply. */
    /* Out, optionally: a map of values for settings in the same section. The scenario's own win. */
    struct tree *supplied;
    const char *text; /* Its contents, if they are given in place of a file. */
};

struct param {
    const char *name;
    enum param_type type;
    size_t offset;
    const char *fallback; /* The default, as a user would write it. */
    /* In place of that, if earlier settings of its section decide it. */
    const char *(*implied)(const void *section);
    const char *help;
    double min, max;       /* In the field's unit; max 0 means the type's own limit. */
    const char *bare_unit; /* For redis.conf's settings: the unit of a bare number, such as "ms". */
    const char *alias;
    const char *ideal; /* If the default is an idealisation, its name: "perfect clocks". */
    bool required;
    bool of_events; /* A distribution of how long events last: its file may be a gauge. */
    const char *const *choices;  /* NULL-terminated. In a section: words that stand for {}. */
    const struct param *members; /* Ends with {0}. */
    size_t entry_bytes;
    const void *(*read_file)(struct param_file *file, GError **error); /* NULL on bad input. */
};

static inline bool param_is_quantity(enum param_type type)
{
    return type >= PARAM_COUNT && type <= PARAM_SIZE;
}

/* In a section whose first member shares its choices, a bare word is that member's value:
 * `client: jedis` is `client: {preset: jedis}`. Returns the member's name, or NULL. */
static inline const char *param_word_member(const struct param *param)
{
    bool has_words = param->type == PARAM_SECTION && param->choices && param->members;
    return has_words && param->members->choices == param->choices ? param->members->name : NULL;
}

/* The size of a field, of any type but a section or entries. */
size_t param_bytes(enum param_type type);
/* The row with a matching name or alias, or NULL. */
const struct param *param_find(const struct param *table, const char *name);
/* NULL-terminated. Free the array alone. */
const char **param_names(const struct param *table);
/* Visits each row, then its members. A path is dotted, with NAME for a name that the user picks. */
typedef void param_visitor(const struct param *param, const char *path, void *context);
void param_walk(const struct param *table, param_visitor *visit, void *context);
/* `max`, or the type's own limit. */
double param_max(const struct param *param);
/* "1ms to 1d", for a quantity. Free it. */
char *param_range(const struct param *param);
/* The unit in which a sweep's coordinates give the number at a dotted path: "ms", "per s", "bytes",
 * "bit/s" or NULL. `table` may be NULL. */
const char *param_unit(const struct param *table, const char *path);
