/* page.h: a scenario as `init` writes it: YAML in which each value says where it came from. No text
 * from a user's file or server can break out of its comment or its value. */
#pragma once
#include "sim/base/arena.h"
#include "sim/base/error.h"
#include "sim/kernel/distribution.h"
#include "sim/settings/param.h"

struct page {
    GString *text;
    GPtrArray *arena;    /* Holds every text that these functions return. */
    GPtrArray *warnings; /* char *: what the user should not miss, besides its comment */
    GError **error;
};

#define page_format(page, ...) arena_printf((page)->arena, __VA_ARGS__)

/* Lines that need no remark. */
void page_lines(struct page *page, const char *lines);
/* A line, and where its value came from. */
void page_setting(struct page *page, const char *line, const char *source);
/* Wrapped to the page's width. */
void page_comment(struct page *page, int indent, const char *text);
/* A comment and a warning. `about` names a file or another source. */
void page_warn(struct page *page, int indent, const char *about, const char *text);
/* A file setting that holds the file's lines themselves. */
void page_block(struct page *page, int indent, const char *name, const char *lines,
                const char *source);
/* A distribution of measurements, with its tail if it has one. */
void page_samples(struct page *page, int indent, const char *name,
                  const struct distribution *samples, const char *source);

/* To three digits, as measurements seldom have more. */
const char *page_quantity(struct page *page, enum param_type type, double value);
const char *page_seconds(struct page *page, double seconds);
/* As a value between YAML's braces. */
const char *page_quoted(struct page *page, const char *text);
