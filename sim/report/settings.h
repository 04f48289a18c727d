/* settings.h: a stored study's settings, and where each came from. It reads no other file. */
#pragma once
#include "sim/report/study.h"

enum setting_source { SOURCE_MEASURED, SOURCE_GIVEN, SOURCE_SWEPT, SOURCE_DEFAULT, SOURCE_COUNT };

struct setting {
    char *path, *value;
    enum setting_source source;
    char *remark; /* What a file gave, or the idealisation; may be NULL. */
};

/* An array that owns its struct setting. */
GArray *settings_of(const struct report_study *study);
const struct setting *settings_find(const GArray *settings, const char *path); /* Or NULL. */
