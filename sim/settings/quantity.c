#include "sim/settings/quantity.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "sim/kernel/time.h"

struct unit {
    double factor;
    const char *names[9]; /* The first is the one that is printed. */
};

static const struct unit time_units[] = {
    {1, {"ns", "nsec", "nanosecond", "nanoseconds"}},
    {1e3, {"us", "\u00b5s", "\u03bcs", "usec", "micros", "microsecond", "microseconds"}},
    {1e6, {"ms", "msec", "millis", "millisecond", "milliseconds"}},
    {1e9, {"s", "sec", "secs", "second", "seconds"}},
    {60e9, {"min", "m", "mins", "minute", "minutes"}},
    {3600e9, {"h", "hr", "hrs", "hour", "hours"}},
    {86400e9, {"d", "day", "days"}},
    {(double)NS_PER_YEAR, {"y", "yr", "year", "years"}},
    {0, {NULL}},
};

/* As in redis.conf, a kilobyte is 1024 bytes. */
static const struct unit size_units[] = {
    {1, {"B", "byte", "bytes"}}, {0x1p10, {"kB", "KiB"}}, {0x1p20, {"MB", "MiB"}},
    {0x1p30, {"GB", "GiB"}},     {0x1p40, {"TB", "TiB"}}, {0, {NULL}},
};

/* Links count in thousands. */
static const struct unit bandwidth_units[] = {
    {1, {"bit/s", "b/s", "bps", "bit"}},
    {1e3, {"kbit/s", "kb/s", "kbps", "kbit"}},
    {1e6, {"Mbit/s", "Mb/s", "Mbps", "Mbit"}},
    {1e9, {"Gbit/s", "Gb/s", "Gbps", "Gbit"}},
    {0, {NULL}},
};

static double unit_factor(const struct unit *units, const char *name)
{
    for (const struct unit *unit = units; unit->factor > 0; unit++)
        for (const char *const *spelling = unit->names; *spelling; spelling++)
            if (g_ascii_strcasecmp(*spelling, name) == 0)
                return unit->factor;
    return 0;
}

double quantity_time_unit_ns(const char *name)
{
    /* A capital M may as well mean months. */
    return strcmp(name, "M") == 0 ? 0 : unit_factor(time_units, name);
}

static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

/* Takes a decimal number and the space after it from *text. YAML's 1_000 counts; "inf" does not. */
static bool take_number(const char **text, double *value)
{
    const char *start = skip_spaces(*text), *next = start;
    char digits[64] = {0};
    for (size_t length = 0; g_ascii_isdigit(*next) || (*next && strchr(".eE+-_", *next)); next++) {
        if (*next == '_' && next > start && g_ascii_isdigit(next[1]))
            continue;
        if (length + 1 == sizeof digits)
            return false;
        digits[length++] = *next;
    }
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;
    *value = number;
    *text = skip_spaces(next);
    return true;
}

/* Each of these gives the factor that the text after the number stands for, or 0. */
static double probability_factor(const char *unit)
{
    if (*unit != '/')
        return *unit ? (strcmp(unit, "%") == 0) / 100.0 : 1;
    unit++;
    double denominator;
    return take_number(&unit, &denominator) && !*unit ? 1 / denominator : 0;
}

static double size_factor(const char *unit)
{
    /* Without the B, redis.conf counts in thousands. */
    static const struct unit thousands[] = {
        {1, {""}}, {1e3, {"k"}}, {1e6, {"m"}}, {1e9, {"g"}}, {0, {NULL}}};
    return unit_factor(size_units, unit) + unit_factor(thousands, unit);
}

static double rate_factor(const char *unit)
{
    if (*unit != '/')
        return 0;
    unit = skip_spaces(unit + 1);
    double periods = 1;
    take_number(&unit, &periods); /* As in 1/6h. */
    return NS_PER_S / (periods * quantity_time_unit_ns(unit));
}

/* Case tells bytes from bits, as in MB/s and Mb/s. Bytes count in thousands here too. */
static double bandwidth_factor(const char *unit)
{
    bool of_bytes = g_str_has_suffix(unit, "B/s") || g_str_has_suffix(unit, "Bps") ||
                    g_str_has_suffix(unit, "B/S");
    if (g_str_has_suffix(unit, "BPS")) /* It may be either. */
        return 0;
    return unit_factor(bandwidth_units, unit) * (of_bytes ? 8 : 1);
}

static double factor_of(enum param_type type, const char *unit)
{
    switch (type) {
    case PARAM_PROBABILITY:
        return probability_factor(unit);
    case PARAM_DURATION:
        return quantity_time_unit_ns(unit);
    case PARAM_RATE:
        return rate_factor(unit);
    case PARAM_BANDWIDTH:
        return bandwidth_factor(unit);
    case PARAM_SIZE:
        return size_factor(unit);
    default:
        return !*unit;
    }
}

bool quantity_parse(enum param_type type, const char *text, const char *bare_unit, double *value)
{
    double number;
    if (!take_number(&text, &number))
        return false;
    double factor = factor_of(type, !*text && bare_unit ? bare_unit : text);
    *value = number * factor;
    if (type == PARAM_DURATION || type == PARAM_SIZE)
        *value = round(*value);
    return factor > 0 && isfinite(*value) && (type != PARAM_COUNT || *value == floor(*value));
}

static char *format_number(const char *format, double number, const char *joint, const char *unit)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, format, number), joint, unit, NULL);
}

/* In the largest unit that the value fills. */
static char *format_in_units(const struct unit *unit, double value)
{
    while (unit[1].factor > 0 && fabs(value) >= unit[1].factor)
        unit++;
    return format_number("%.6g", value / unit->factor, "", unit->names[0]);
}

/* Per the shortest period, from a second up, that holds an event. */
static char *format_rate(double per_s)
{
    const struct unit *unit = time_units;
    while (unit->factor < NS_PER_S ||
           (unit[1].factor > 0 && per_s > 0 && per_s * (unit->factor / NS_PER_S) < 0.9999995))
        unit++;
    return format_number("%.6g", per_s * (unit->factor / NS_PER_S), "/", unit->names[0]);
}

char *quantity_format(enum param_type type, double value)
{
    switch (type) {
    case PARAM_DURATION:
        return value == 0 ? g_strdup("0s") : format_in_units(time_units, value);
    case PARAM_SIZE:
        return format_in_units(size_units, value);
    case PARAM_RATE:
        return format_rate(value);
    case PARAM_BANDWIDTH:
        return format_in_units(bandwidth_units, value);
    default:
        return format_number(type == PARAM_COUNT ? "%.15g" : "%.6g", value, "", "");
    }
}

const char *quantity_description(enum param_type type)
{
    switch (type) {
    case PARAM_COUNT:
        return "a whole number";
    case PARAM_PROBABILITY:
        return "a probability such as 0.001, 1/1000 or 0.1%";
    case PARAM_DURATION:
        return "a duration with its unit (ns, us, ms, s, min, h, d or y), such as 1.5s";
    case PARAM_RATE:
        return "a rate such as 1000/s or 2/y";
    case PARAM_BANDWIDTH:
        return "a bandwidth such as 1Gbit/s or 125MB/s";
    case PARAM_SIZE:
        return "a size such as 1500, 64kB or 4GB";
    default:
        return "a number such as 0.99";
    }
}
