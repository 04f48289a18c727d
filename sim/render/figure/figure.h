/* figure.h: a figure as data. sweep.h fills one from a study; gnuplot/draw.h draws it.
 * All text is copied, and is shown as written. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct named_tick {
    double value;
    const char *name; /* A literal, without quotes or `%`. NULL ends a list. */
};

struct figure_axis {
    char *label;                    /* With its unit: "Time to recover (s)". */
    bool logarithmic;               /* Drawn linear if a value on it is not positive. */
    const struct named_tick *ticks; /* For a logarithmic axis, if enough are in range; or NULL. */
};

struct figure_point {
    double x;
    double y;         /* NAN: nothing was measured here. */
    double low, high; /* The 95% interval; both equal y where there is none. A lower end alone is
                         drawn open. */
    bool partial;     /* The run was cut short. */
};

enum series_style {
    SERIES_LINE,      /* Markers with intervals, joined in order of x unless x is categorical. */
    SERIES_MARKERS,   /* The same, never joined. */
    SERIES_BARS,      /* The same on bars from 0, for categories. */
    SERIES_BAND,      /* A line in its shaded interval, for many points. */
    SERIES_REFERENCE, /* A dashed line alone: a formula or a limit. */
};

struct series {
    char *label;
    enum series_style style;
    GArray *points; /* struct figure_point, in any order */
};

/* A labelled upright line. */
struct figure_mark {
    double x;
    char *label;
    const struct series *series; /* Whose colour it takes; NULL if it belongs to all. */
};

/* A shaded range of x. */
struct figure_span {
    char *label; /* NULL: there is none. */
    double from, to;
};

struct figure {
    char *name; /* For its files: lower-case letters, digits, `-` and `_`. */
    char *title;
    char *subtitle; /* May be NULL. */
    bool sampled;   /* It shows only some of the study's points, and says so. */
    struct figure_axis x, y;
    struct figure_span span;
    GPtrArray
        *categories;   /* char *. If there are any, x is an index among them, drawn downwards. */
    GPtrArray *series; /* struct series * */
    GArray *marks;     /* struct figure_mark */
};

#define FIGURE_SAMPLED_NOTE                                                                        \
    "An even sample of a sweep that is too large to draw; the tables have every point"

struct figure *figure_new(const char *name, const char *title);
void figure_free(struct figure *figure);
/* An empty array that frees its figures. */
GPtrArray *figure_list_new(void);

void figure_set_axis(struct figure_axis *axis, const char *label, bool logarithmic);
/* The x of a category, which is added if it is new. */
double figure_category(struct figure *figure, const char *name);
/* The series with this label, which is added if it is new. The figure owns it. */
struct series *figure_series(struct figure *figure, const char *label, enum series_style style);
void series_add(struct series *series, struct figure_point point);
/* A point without an interval. */
void series_add_exact(struct series *series, double x, double y);

/* The same label at the same x is kept once, and then belongs to all. */
void figure_add_mark(struct figure *figure, double x, const char *label,
                     const struct series *series);

/* An event that was never seen: a logarithmic axis shows it at `high`, as an upper bound. */
bool figure_point_is_bound(const struct figure_point *point);
