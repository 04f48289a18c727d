#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "sim/render/gnuplot/draw.h"
#include "tests/support/check.h"

static char *folder, *stem;

static int make_folder(void **state G_GNUC_UNUSED)
{
    folder = g_dir_make_tmp("cachequake-XXXXXX", NULL);
    stem = g_build_filename(folder, "it's a \"図\"", NULL);
    return 0;
}

/* Fails if anything was left behind. */
static int remove_folder(void **state G_GNUC_UNUSED)
{
    const int status = g_rmdir(folder);
    g_free(folder);
    g_free(stem);
    return status;
}

static char *take_file(const char *extension, gsize *length)
{
    g_autofree char *file = g_strconcat(stem, extension, NULL);
    char *bytes = NULL;
    assert_true(g_file_get_contents(file, &bytes, length, NULL));
    g_unlink(file);
    return bytes;
}

static void collect_text(GMarkupParseContext *context, const char *text, gsize length, void *shown,
                         GError **error G_GNUC_UNUSED)
{
    if (!g_str_equal(g_markup_parse_context_get_element(context), "title")) /* A tooltip. */
        g_string_append_len(shown, text, (gssize)length);
}

/* Draws and frees the figure, checks that both files are sound, and returns the SVG's text. */
static char *text_drawn(struct figure *figure)
{
    g_autoptr(GError) error = NULL;
    if (!gnuplot_draw(figure, stem, SLIDE_PIXELS, &error))
        fail_msg("%s", error->message);
    figure_free(figure);
    gsize length;
    g_autofree char *png = take_file(".png", &length);
    assert_memory_equal(png, "\x89PNG", 4);
    assert_memory_equal(png + 16, "\0\0\x07\x80\0\0\x04\x38", 8); /* 1920 by 1080 */
    g_autofree char *svg = take_file(".svg", &length);
    assert_true(g_utf8_validate(svg, (gssize)length, NULL));
    GString *shown = g_string_new("");
    const GMarkupParser parser = {.text = collect_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, shown, NULL);
    assert_true(g_markup_parse_context_parse(context, svg, (gssize)length, NULL));
    assert_true(g_markup_parse_context_end_parse(context, NULL));
    return g_string_free(shown, false);
}

static int occurrences(const char *text, const char *part)
{
    g_auto(GStrv) pieces = g_strsplit(text, part, -1);
    return (int)g_strv_length(pieces) - 1;
}

static struct figure *curve(struct figure_point last)
{
    struct figure *figure = figure_new("curve", "Errors fall");
    figure_set_axis(&figure->x, "Nodes", true);
    figure_set_axis(&figure->y, "Share", true);
    struct series *series = figure_series(figure, "Simulated", SERIES_LINE);
    series_add(series, (struct figure_point){.x = 1, .y = 1e-6, .low = 0, .high = 2e-6});
    series_add(series, last);
    series_add_exact(figure_series(figure, "Formula", SERIES_REFERENCE), 1, 1e-6);
    return figure;
}

static void bounds_and_partial_results_are_explained_when_present(void **state G_GNUC_UNUSED)
{
    g_autofree char *plain = text_drawn(curve((struct figure_point){64, 1e-9, 1e-9, 1e-9, false}));
    const char *const expected[] = {"Errors fall", "Nodes", "Share", "Simulated", "Formula", "64"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_int_equal(occurrences(plain, expected[i]), 1);
    assert_null(strstr(plain, "upper bound"));
    assert_null(strstr(plain, "cut short"));

    g_autofree char *marked = text_drawn(curve((struct figure_point){64, 0, 0, 1e-9, true}));
    assert_non_null(strstr(marked, "upper bound"));
    assert_non_null(strstr(marked, "cut short"));
}

static void text_is_shown_as_written_everywhere(void **state G_GNUC_UNUSED)
{
    const char *const texts[][2] = {
        {"'a' \"b\" `echo c` @d \\n #;", "'a' \"b\" `echo c` @d \\n #;"},
        {"$1 '23 `echo 4`5 a@b", "$1 '23 `echo 4`5 a@b"},
        {"e_f^g {/h} 5%s <i>&amp;", "e_f^g {/h} 5%s <i>&amp;"},
        {"本当は怖い\nprint 1\x01\xff", "本当は怖い print 1 \uFFFD"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = texts[i][0];
        struct figure *figure = figure_new("text", text);
        figure->subtitle = g_strdup(text);
        figure_set_axis(&figure->x, text, false);
        figure_set_axis(&figure->y, text, false);
        series_add_exact(figure_series(figure, text, SERIES_LINE), figure_category(figure, text),
                         1);
        g_autofree char *shown = text_drawn(figure);
        assert_int_equal(occurrences(shown, texts[i][1]), 6);
    }
}

static void long_text_is_wrapped_and_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) title = g_string_new("");
    for (int i = 0; i < 500; i++)
        g_string_append(title, "怖");
    g_autofree char *shown = text_drawn(figure_new("long", title->str));
    assert_int_equal(occurrences(shown, "怖"), 64);
    assert_int_equal(occurrences(shown, "…"), 1);
}

static void awkward_numbers_are_drawn(void **state G_GNUC_UNUSED)
{
    const struct figure_point points[] = {
        {.x = 0},
        {.x = 2, .y = NAN, .low = NAN, .high = NAN},
        {.x = 2, .y = 1e9, .low = NAN, .high = INFINITY},
        {.x = -1, .y = -5, .low = -6, .high = 1e-300},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++) {
        g_autofree char *shown = text_drawn(curve(points[i]));
        assert_non_null(strstr(shown, "Simulated"));
    }
}

static void assert_refused(const char *to_stem, const char *words)
{
    struct figure *figure = figure_new("empty", "Empty");
    g_autoptr(GError) error = NULL;
    assert_false(gnuplot_draw(figure, to_stem, SLIDE_PIXELS, &error));
    assert_int_equal(error->code, ERROR_ENVIRONMENT);
    assert_non_null(strstr(error->message, words));
    figure_free(figure);
}

static void failures_are_the_environments_and_leave_no_file(void **state G_GNUC_UNUSED)
{
    g_autofree char *nowhere = g_build_filename(folder, "absent", "figure", NULL);
    assert_refused(nowhere, "cannot write");

    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", folder, true);
    assert_refused(stem, "install gnuplot-nox");
    g_autofree char *broken = g_build_filename(folder, "gnuplot", NULL);
    g_file_set_contents_full(broken, "#!/bin/sh\necho no cairo >&2\nexit 1\n", -1, 0, 0700, NULL);
    assert_refused(stem, "no cairo");
    g_unlink(broken);
    g_setenv("PATH", path, true);
}

#define in_folder(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_folder(bounds_and_partial_results_are_explained_when_present),
        in_folder(text_is_shown_as_written_everywhere),
        in_folder(long_text_is_wrapped_and_cut_between_characters),
        in_folder(awkward_numbers_are_drawn),
        in_folder(failures_are_the_environments_and_leave_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
