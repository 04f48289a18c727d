/* figures.h: a study's figures, and where they go. */
#pragma once
#include "cli/common/inputs.h"

const struct model *model_named(const char *name); /* Or NULL. */
/* `struct figure *`s: those of the tuning, or else of the study. */
GPtrArray *stored_figures(const struct stored_input *input);

/* "runs/a" for runs/a.sqlite. Free it. */
char *database_stem(const char *database);
/* runs/a-study-3 for study 3 of runs/a.sqlite, so that no study touches another's figures. */
char *figure_folder(const char *database, int64_t study);

struct figure_files {
    const char *folder;
    int pixels; /* The width of the PNGs. */
    bool keep_scripts;
};

/* Each of these appends a line for each figure to `report`. */
bool write_figures(const GPtrArray *figures, struct figure_files files, GString *report,
                   GError **error);
/* Into the study's folder, at the size of a slide. NULL stands for the study's own figures. */
bool draw_figures(const char *database, const struct results *results, const GPtrArray *figures,
                  GString *report, GError **error);
