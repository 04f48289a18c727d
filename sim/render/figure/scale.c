#include "sim/render/figure/scale.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

static const double MARGIN = 0.05;           /* Of the data's span, left free at each end. */
static const double WIDE_RATIO = 30;         /* Beyond it, small values crowd a linear axis. */
static const double WIDE_Y_RATIO = 100;      /* Estimates may crowd more than ticks. */
static const double CLOSEST_TICKS = 0.06;    /* Of the axis; nearer labels would touch. */
static const double LINE_THICKNESS = 0.01;   /* Of the axis. */
static const double LEAST_SHOWN = 0.3;       /* Of a line's points; with less it is lost. */
static const double MOST_FINE_DECADES = 2.5; /* Longer axes get a tick only at each decade. */

struct extent {
    double min, max; /* min > max while it is empty. */
};

static void include(struct extent *extent, double value)
{
    if (isfinite(value))
        *extent = (struct extent){fmin(extent->min, value), fmax(extent->max, value)};
}

static GArray *all_points(const struct figure *figure, bool with_references)
{
    GArray *points = g_array_new(false, false, sizeof(struct figure_point));
    for (guint i = 0; i < figure->series->len; i++) {
        const struct series *series = figure->series->pdata[i];
        if (with_references || series->style != SERIES_REFERENCE)
            g_array_append_vals(points, series->points->data, series->points->len);
    }
    return points;
}

static struct extent x_extent(const struct figure *figure)
{
    g_autoptr(GArray) points = all_points(figure, true);
    struct extent extent = {INFINITY, -INFINITY};
    for (guint i = 0; i < points->len; i++)
        include(&extent, g_array_index(points, struct figure_point, i).x);
    return extent;
}

static struct extent estimates_extent(const struct figure *figure)
{
    g_autoptr(GArray) points = all_points(figure, false);
    struct extent extent = {INFINITY, -INFINITY};
    for (guint i = 0; i < points->len; i++) {
        const struct figure_point *point = &g_array_index(points, struct figure_point, i);
        include(&extent, figure_point_is_bound(point) ? point->high : point->y);
    }
    return extent;
}

/* With intervals and reference lines. What a logarithmic axis cannot reach runs off its foot. */
static struct extent y_extent(const struct figure *figure, bool logarithmic)
{
    g_autoptr(GArray) points = all_points(figure, true);
    struct extent extent = {INFINITY, -INFINITY};
    for (guint i = 0; i < points->len; i++) {
        const struct figure_point *point = &g_array_index(points, struct figure_point, i);
        const double values[] = {point->low, point->y, point->high};
        for (size_t j = 0; isfinite(point->y) && j < G_N_ELEMENTS(values); j++)
            if (values[j] > 0 || !logarithmic)
                include(&extent, values[j]);
    }
    return extent;
}

static bool is_positive(struct extent extent)
{
    return extent.min > 0 && extent.min <= extent.max;
}

static struct scale scale_around(struct extent extent, bool logarithmic)
{
    struct scale scale = {0, 1, logarithmic, .ticks = g_array_new(false, false, sizeof(double))};
    if (logarithmic) {
        const double ratio = extent.max / extent.min;
        const double factor = ratio < 4 ? 2 : pow(ratio, MARGIN);
        scale.min = extent.min / factor;
        scale.max = extent.max * factor;
    } else if (extent.min <= extent.max) {
        const double span = extent.max - extent.min;
        const double margin = span > 0 ? span * MARGIN : extent.max ? fabs(extent.max) / 2 : 1;
        scale.min = extent.min - margin;
        scale.max = extent.max + margin;
    }
    return scale;
}

static void add_logarithmic_ticks(struct scale *scale)
{
    static const double steps[] = {1, 2, 5};
    scale->powers_of_ten = log10(scale->max / scale->min) > MOST_FINE_DECADES;
    if (scale->powers_of_ten)
        return;
    for (int power = (int)floor(log10(scale->min)); power <= log10(scale->max); power++)
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            const double tick = steps[i] * pow(10, power);
            if (tick >= scale->min && tick <= scale->max)
                g_array_append_val(scale->ticks, tick);
        }
}

/* The values that were simulated are the ticks that a reader looks for, if they have room. */
static bool add_ticks_at_estimates(struct scale *scale, const struct figure *figure)
{
    g_autoptr(GArray) points = all_points(figure, false);
    g_autofree double *sorted = g_new(double, points->len);
    for (guint i = 0; i < points->len; i++)
        sorted[i] = g_array_index(points, struct figure_point, i).x;
    gsl_sort(sorted, 1, points->len);
    for (guint i = 0; i < points->len; i++) {
        if (i > 0 && sorted[i] == sorted[i - 1])
            continue;
        if (i > 0 &&
            log(sorted[i] / sorted[i - 1]) < CLOSEST_TICKS * log(scale->max / scale->min)) {
            g_array_set_size(scale->ticks, 0);
            return false;
        }
        g_array_append_val(scale->ticks, sorted[i]);
    }
    return points->len > 0;
}

static bool x_values_are_whole(const struct figure *figure)
{
    g_autoptr(GArray) points = all_points(figure, true);
    for (guint i = 0; i < points->len; i++)
        if (fmod(g_array_index(points, struct figure_point, i).x, 1) != 0)
            return false;
    return true;
}

static void name_ticks(struct scale *scale, const struct figure_axis *axis)
{
    int within = 0;
    for (const struct named_tick *tick = axis->ticks; tick && tick->name; tick++)
        within += tick->value >= scale->min && tick->value <= scale->max;
    scale->names = scale->logarithmic && within > 1 ? axis->ticks : NULL;
}

struct scale figure_x_scale(const struct figure *figure)
{
    const struct extent extent = x_extent(figure);
    const guint categories = figure->categories->len;
    const bool logarithmic = figure->x.logarithmic && categories == 0 && is_positive(extent);
    struct scale scale = scale_around(extent, logarithmic);
    if (categories > 0) {
        scale.min = -0.5;
        scale.max = categories - 0.5;
    } else if (logarithmic && !add_ticks_at_estimates(&scale, figure)) {
        add_logarithmic_ticks(&scale);
    } else if (!logarithmic && extent.max - extent.min < 5 && x_values_are_whole(figure)) {
        /* There is no such thing as 1.5 zones. */
        for (int step = 0; step <= extent.max - extent.min; step++)
            g_array_append_vals(scale.ticks, &(double){extent.min + step}, 1);
    }
    name_ticks(&scale, &figure->x);
    return scale;
}

struct scale figure_y_scale(const struct figure *figure)
{
    const bool logarithmic = figure->y.logarithmic && is_positive(estimates_extent(figure));
    struct extent extent = y_extent(figure, logarithmic);
    if (!logarithmic)
        include(&extent, 0);
    struct scale scale = scale_around(extent, logarithmic);
    if (logarithmic)
        add_logarithmic_ticks(&scale);
    else if (extent.min == 0)
        scale.min = 0;
    name_ticks(&scale, &figure->y);
    return scale;
}

static bool lies_on(const struct figure_point *one, const struct figure_point *other,
                    const struct scale *y)
{
    const double apart = y->logarithmic ? log(one->y / other->y) / log(y->max / y->min)
                                        : (one->y - other->y) / (y->max - y->min);
    return one->x == other->x && (one->y == other->y || fabs(apart) < LINE_THICKNESS);
}

static guint depth_of(const struct figure *figure, guint index, const struct scale *y,
                      const guint *depths)
{
    const GArray *points = ((const struct series *)figure->series->pdata[index])->points;
    guint depth = 0, raised = 0, clear = 0;
    for (guint i = 0; i < points->len; i++) {
        const struct figure_point *point = &g_array_index(points, struct figure_point, i);
        guint above = 0;
        for (guint j = index + 1; j < figure->series->len; j++) {
            const struct series *later = figure->series->pdata[j];
            if (later->style != SERIES_REFERENCE && i < later->points->len &&
                lies_on(point, &g_array_index(later->points, struct figure_point, i), y))
                above = MAX(above, depths[j] + 1);
        }
        depth = MAX(depth, above);
        /* Many lines rest on 0, so a line is judged by where it leaves that. */
        raised += point->y > 0;
        clear += point->y > 0 && !above;
    }
    return clear <= LEAST_SHOWN * raised ? depth : 0;
}

guint *figure_depths(const struct figure *figure, const struct scale *y)
{
    guint *depths = g_new0(guint, figure->series->len);
    for (guint i = figure->series->len; figure->categories->len == 0 && i-- > 0;)
        depths[i] = depth_of(figure, i, y, depths);
    return depths;
}

static bool is_wide(struct extent extent, double ratio)
{
    return is_positive(extent) && extent.max > ratio * extent.min;
}

/* An upper bound that stands among the estimates would be taken for one. */
static bool suits_logarithmic_y(const struct figure *figure)
{
    g_autoptr(GArray) points = all_points(figure, false);
    struct extent seen = {INFINITY, -INFINITY};
    double highest_bound = 0;
    for (guint i = 0; i < points->len; i++) {
        const struct figure_point *point = &g_array_index(points, struct figure_point, i);
        if (figure_point_is_bound(point))
            highest_bound = fmax(highest_bound, point->high);
        else
            include(&seen, point->y);
    }
    return is_wide(seen, WIDE_Y_RATIO) && highest_bound * WIDE_Y_RATIO < seen.max;
}

void figure_choose_scales(struct figure *figure)
{
    figure->x.logarithmic = is_wide(x_extent(figure), WIDE_RATIO);
    figure->y.logarithmic = suits_logarithmic_y(figure);
}
