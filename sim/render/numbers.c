#include "sim/render/numbers.h"

#include <math.h>

#include "sim/kernel/time.h"

enum { SENTENCE_DIGITS = 3, EXACT_DIGITS = 4, FEWEST_DIGITS = 2, MOST_DIGITS = 12 };

struct multiple {
    double from, size;
    const char *suffix;
};

/* Each list is in falling order, and its last row takes all that is left. */
static const struct multiple SECONDS[] = {
    {172800, 86400, " days"}, {3600, 3600, " h"},  {120, 60, " min"}, {1, 1, " s"},
    {1e-3, 1e-3, " ms"},      {1e-9, 1e-6, " µs"}, {0, 1, " s"}};
static const struct multiple BYTES[] = {
    {1e9, 1e9, " GB"}, {1e6, 1e6, " MB"}, {1e3, 1e3, " kB"}, {0, 1, " B"}};
static const struct multiple COUNTS[] = {
    {1e12, 1e12, " trillion"}, {1e9, 1e9, " billion"}, {1e6, 1e6, " million"}, {0, 1, ""}};
static const struct multiple PERCENT[] = {{0, 1, "%"}}, PLAIN[] = {{0, 1, ""}};

const char *metric_unit(const struct metric *metric)
{
    return metric->kind == METRIC_DURATION ? "ms" : metric->unit;
}

struct notation notation_of(const struct metric *metric)
{
    return (struct notation){.unit = metric_unit(metric)};
}

static int magnitude(double number)
{
    return number == 0 ? 0 : (int)floor(log10(fabs(number)) + 1e-14);
}

/* `to_whole` is round, floor or ceil. What is a hair from a whole number is taken for it. */
static double rounded(double number, int digits, double (*to_whole)(double))
{
    const double step = pow(10, magnitude(number) + 1 - digits), steps = number / step;
    return step * (fabs(steps - round(steps)) < 1e-6 ? round(steps) : to_whole(steps));
}

/* With its trailing zeros, which tell how precise it is. */
static GString *in_digits(double number, int digits)
{
    GString *text = g_string_new(NULL);
    const double size = fabs(number);
    if (size > 0 && (size < 1e-3 || size >= 1e9))
        g_string_printf(text, "%.*e", digits - 1, number);
    else
        g_string_printf(text, "%.*f", size > 0 ? MAX(0, digits - 1 - magnitude(number)) : 0,
                        size > 0 ? number : 0);
    g_string_replace(text, "e-0", "e-", 1);
    return text;
}

static GString *without_trailing_zeros(GString *text)
{
    gssize end = (gssize)strcspn(text->str, "e");
    while (strchr(text->str, '.') && strchr("0.", text->str[end - 1]))
        g_string_erase(text, --end, 1);
    return text;
}

char *words_number(double number)
{
    if (!isfinite(number))
        return g_strdup(isnan(number) ? "-" : "inf");
    return g_string_free(without_trailing_zeros(in_digits(number, EXACT_DIGITS)), false);
}

/* Also brings the number to the list's own unit. */
static const struct multiple *multiples_of(const char *unit, double *number)
{
    if (!unit)
        return PLAIN;
    *number /= g_str_equal(unit, "ms") ? 1000 : 1;
    *number *= g_str_equal(unit, UNIT_OF_THE_YEAR) ? (double)NS_PER_YEAR / NS_PER_S : 1;
    return g_str_equal(unit, "B") ? BYTES : g_str_equal(unit, "%") ? PERCENT : SECONDS;
}

static const struct multiple *multiple_for(const struct multiple *multiple, double number)
{
    while (fabs(rounded(number, SENTENCE_DIGITS, round)) < multiple->from * (1 - 1e-12))
        multiple++;
    return multiple;
}

static char *in_a_sentence(const char *prefix, double number, const struct multiple *multiples,
                           int digits)
{
    const struct multiple *multiple = multiple_for(multiples, number);
    number = rounded(number / multiple->size, digits, round);
    GString *text = without_trailing_zeros(in_digits(number, digits));
    for (gssize at = (gssize)text->len - 3; number >= 1000 && number < 1e9 && at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_append(g_string_prepend(text, prefix), multiple->suffix);
    return g_string_free(text, false);
}

char *words_count(double number)
{
    return isfinite(number) ? in_a_sentence("", number, COUNTS, SENTENCE_DIGITS) : g_strdup("-");
}

char *words_amount(const struct metric *metric, double number)
{
    const char *unit = metric_unit(metric);
    if (isfinite(number) && unit) {
        const struct multiple *multiples = multiples_of(unit, &number);
        g_autofree char *amount = in_a_sentence("", number, multiples, SENTENCE_DIGITS);
        return g_strconcat(amount, g_str_equal(unit, UNIT_OF_THE_YEAR) ? " a year" : "", NULL);
    }
    if (!isfinite(number) || (metric->kind != METRIC_SHARE && metric->kind != METRIC_COMPLEMENT))
        return words_count(number);
    if (number > 0 && number < 1e-3)
        return in_a_sentence("1 in ", 1 / number, COUNTS, SENTENCE_DIGITS);
    /* Close to 1, it is the digits after the nines that count. */
    const int digits = CLAMP(1 - magnitude(1 - number), SENTENCE_DIGITS, MOST_DIGITS);
    return in_a_sentence("", 100 * number, PERCENT, digits);
}

char *words_finding(const struct metric *metric, const struct estimate *estimate)
{
    const bool unseen = estimate_is_unseen(estimate);
    g_autofree char *amount = words_amount(metric, unseen ? estimate->ci_high : estimate->value);
    return g_strconcat(unseen ? "under " : "", amount, NULL);
}

char *words_duration(double length_ms)
{
    if (length_ms == 60e3)
        return g_strdup("1 min");
    return words_amount(&(struct metric){.kind = METRIC_DURATION}, length_ms);
}

static double half_width(const struct estimate *estimate)
{
    const double half = (estimate->ci_high - estimate->ci_low) / 2;
    return half > fabs(estimate->value) * 1e-13 ? half : NAN;
}

/* So many that the last is a little finer than the interval. */
static int digits_within(double number, double half, int most)
{
    return CLAMP(magnitude(number) - magnitude(half / 1.5) + 1, FEWEST_DIGITS, most);
}

static char *in_notation(struct notation notation, const struct estimate *estimate, double number,
                         double (*to_whole)(double))
{
    if (!isfinite(number))
        return g_strdup("-");
    const double scale = notation.scale ? notation.scale : 1;
    /* Only a share near 1 has a use for a long row of digits: it needs those after its nines. */
    const bool nines = estimate->ci_high <= 1 && estimate->value > 0.99 && estimate->value < 1;
    double half = half_width(estimate) * scale;
    if (nines && half > (1 - estimate->value) * scale)
        half = (1 - estimate->value) * scale;
    number *= scale;
    multiples_of(notation.unit, &half);
    const struct multiple *multiple = multiples_of(notation.unit, &number);
    multiple = multiple_for(multiple, number);
    number /= multiple->size;
    const bool supported = isfinite(half);
    const int most = nines ? MOST_DIGITS : EXACT_DIGITS;
    const int digits = supported ? digits_within(number, half / multiple->size, most)
                       : isfinite(estimate->ci_high) ? EXACT_DIGITS
                                                     : SENTENCE_DIGITS;
    number = rounded(number, digits, supported ? to_whole : round);
    GString *text = in_digits(number, digits);
    if (notation.signs && number > 0)
        g_string_prepend_c(text, '+');
    return g_string_free(
        g_string_append(supported ? text : without_trailing_zeros(text), multiple->suffix), false);
}

char *words_estimate(struct notation notation, const struct estimate *estimate)
{
    if (!estimate_is_unseen(estimate))
        return in_notation(notation, estimate, estimate->value, round);
    g_autofree char *bound = in_notation(notation, estimate, estimate->ci_high, ceil);
    return g_strconcat("< ", bound, NULL);
}

char *words_range(struct notation notation, const struct estimate *estimate)
{
    if (isnan(estimate->value))
        return g_strdup("no estimate");
    g_autofree char *low = in_notation(notation, estimate, estimate->ci_low, floor);
    g_autofree char *high = in_notation(notation, estimate, estimate->ci_high, ceil);
    /* A unit that both ends share is said once. */
    char *unit = strchr(low, ' ');
    if (unit && isfinite(estimate->ci_high) &&
        (estimate->ci_low == 0 || g_strcmp0(unit, strchr(high, ' ')) == 0))
        *unit = '\0';
    if (isfinite(estimate->ci_high))
        return g_strdup_printf("%s to %s", low, high);
    return estimate->ci_low > 0 ? g_strconcat(low, " or more", NULL) : g_strdup("too few samples");
}

char *words_estimate_in_range(struct notation notation, const struct estimate *estimate)
{
    g_autofree char *value = words_estimate(notation, estimate);
    if (isnan(estimate->value) || estimate_is_unseen(estimate) ||
        estimate->ci_low == estimate->ci_high)
        return g_steal_pointer(&value);
    g_autofree char *range = words_range(notation, estimate);
    return g_strdup_printf("%s (%s)", value, range);
}

char *words_percentile(struct notation notation, const struct percentile *percentile)
{
    return words_estimate_in_range(
        notation,
        &(struct estimate){percentile->value, percentile->ci_low, .ci_high = percentile->ci_high});
}

char *words_change(struct notation notation, const struct estimate *change)
{
    if (change->ci_low == 0 && change->ci_high == 0)
        return g_strdup("none");
    notation.signs = true;
    g_autofree char *value = in_notation(notation, change, change->value, round);
    g_autofree char *range = words_range(notation, change);
    return g_strdup_printf("%s (%s)", value, range);
}

#define PRACTICALLY_NEVER_PER_YEAR 1e-9

/* The years between events. */
static struct estimate inverse(const struct estimate *rate)
{
    return (struct estimate){1 / rate->value, 1 / rate->ci_high, .ci_high = 1 / rate->ci_low};
}

char *words_how_often(const struct estimate *per_year)
{
    const bool unseen = estimate_is_unseen(per_year);
    const double rate = unseen ? per_year->ci_high : per_year->value;
    if (per_year->ci_high < PRACTICALLY_NEVER_PER_YEAR)
        return g_strdup("practically never");
    const struct estimate told = rate >= 1 ? *per_year : inverse(per_year);
    const double half = half_width(&told), exact = rate >= 1 ? rate : 1 / rate;
    const double number =
        rounded(exact, isfinite(half) ? digits_within(exact, half, SENTENCE_DIGITS) : FEWEST_DIGITS,
                !unseen     ? round
                : rate >= 1 ? ceil
                            : floor);
    g_autofree char *count = words_count(number);
    return g_strdup_printf(rate >= 1 ? "%s%s a year" : "%sonce in %s years", unseen ? "under " : "",
                           count);
}

char *words_how_often_range(const struct estimate *per_year)
{
    if (per_year->value == 0)
        return g_strdup(per_year->ci_high > 0 ? "none seen" : WORDS_RULED_OUT);
    if (per_year->ci_high < PRACTICALLY_NEVER_PER_YEAR)
        return g_strdup("under once in a billion years");
    if (per_year->value >= 1 || isnan(per_year->ci_high))
        return words_interval(per_year);
    const struct estimate years = inverse(per_year);
    g_autofree char *range = words_interval(&years);
    if (years.ci_high < 1000)
        return g_strconcat(range, " years", NULL);
    /* Each end has its unit, since "7 to 15 million" would read as millions both. */
    g_autofree char *low = words_count(rounded(years.ci_low, FEWEST_DIGITS, floor));
    if (isinf(years.ci_high))
        return g_strconcat(low, " years or more", NULL);
    g_autofree char *high = words_count(rounded(years.ci_high, FEWEST_DIGITS, ceil));
    return g_strdup_printf("%s years to %s years", low, high);
}

char *words_interval(const struct estimate *estimate)
{
    return words_range((struct notation){0}, estimate);
}
