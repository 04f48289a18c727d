#include "sim/render/gnuplot/draw.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

#include "sim/base/folder.h"
#include "sim/render/gnuplot/script.h"
#include "sim/render/gnuplot/sketch.h"

#define ENCODING "set encoding utf8\n"
/* The scales make both formats look alike. */
#define SVG_TERMINAL                                                                               \
    "set terminal svg size 1280,720 dynamic font 'sans-serif,16' fontscale 1.33 dashlength 2"      \
    " background 'white'\n"

static char *png_terminal(int pixels)
{
    const double scale = (double)pixels / SLIDE_PIXELS;
    return g_strdup_printf("set terminal pngcairo size %d,%d font 'sans-serif,16' fontscale %g"
                           " linewidth %g pointscale %g\n",
                           pixels, pixels * 9 / 16, 1.5 * scale, 1.5 * scale, 2.4 * scale);
}

static char *text_of(GBytes *bytes)
{
    gsize length;
    const char *data = g_bytes_get_data(bytes, &length);
    return g_strndup(data ? data : "", length);
}

static GBytes *run_file(const char *script_file, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocess) gnuplot =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &cause,
                         "gnuplot", "--default-settings", script_file, NULL);
    g_autoptr(GBytes) picture = NULL;
    g_autoptr(GBytes) messages = NULL;
    if (!gnuplot || !g_subprocess_communicate(gnuplot, NULL, NULL, &picture, &messages, &cause)) {
        fail_with(error, ERROR_ENVIRONMENT,
                  "cannot run gnuplot (on Debian and Ubuntu, install gnuplot-nox): %s",
                  cause->message);
        return NULL;
    }
    if (g_subprocess_get_successful(gnuplot) && g_bytes_get_size(picture) > 0)
        return g_steal_pointer(&picture);
    g_autofree char *said = text_of(messages);
    /* Before its complaint, gnuplot echoes the whole command. */
    const char *last_line = strrchr(g_strstrip(said), '\n');
    fail_with(error, ERROR_ENVIRONMENT, "gnuplot could not draw %s: %s", name,
              last_line ? last_line + 1 : said);
    return NULL;
}

/* Through a file, because a pipe to a gnuplot that has failed would kill us with SIGPIPE. */
static GBytes *run_script(const char *terminal, const char *body, const char *name, GError **error)
{
    g_autofree char *script = g_strconcat(ENCODING, terminal, body, NULL);
    g_autofree char *script_file = NULL;
    g_autoptr(GError) cause = NULL;
    GBytes *output = NULL;
    const int descriptor = g_file_open_tmp("cachequake-XXXXXX.gp", &script_file, &cause);
    if (descriptor >= 0 && g_close(descriptor, &cause) &&
        g_file_set_contents(script_file, script, -1, &cause))
        output = run_file(script_file, name, error);
    else
        fail_with(error, ERROR_ENVIRONMENT, "cannot write gnuplot's script: %s", cause->message);
    if (script_file)
        g_unlink(script_file);
    return output;
}

static bool draw_file(const struct figure *figure, const char *terminal, const char *stem,
                      const char *extension, GError **error)
{
    g_autofree char *file = g_strconcat(stem, extension, NULL);
    g_autofree char *body = gnuplot_script(figure);
    g_autoptr(GBytes) picture = run_script(terminal, body, file, error);
    return picture && write_whole_file(file, g_bytes_get_data(picture, NULL),
                                       g_bytes_get_size(picture), error);
}

bool gnuplot_draw(const struct figure *figure, const char *stem, int pixels, GError **error)
{
    g_autofree char *terminal = png_terminal(pixels);
    return draw_file(figure, terminal, stem, ".png", error) &&
           draw_file(figure, SVG_TERMINAL, stem, ".svg", error);
}

bool gnuplot_keep(const struct figure *figure, const char *stem, int pixels, GError **error)
{
    g_autofree char *file = g_strconcat(stem, ".gp", NULL);
    g_autofree char *terminal = png_terminal(pixels);
    g_autofree char *body = gnuplot_script(figure);
    g_autofree char *script = g_strdup_printf(
        "# Edit this, then run gnuplot on it. In the data, low and high are the 95%% interval.\n"
        "# A mark of 1 or 3: the run was cut short. 2 or 3: never seen, so y is an upper "
        "bound.\n" ENCODING "%sset output '%s.png'\n%s",
        terminal, figure->name, body);
    return write_whole_file(file, script, strlen(script), error);
}

GBytes *gnuplot_svg(const struct figure *figure, GError **error)
{
    g_autofree char *body = gnuplot_script(figure);
    return run_script(SVG_TERMINAL, body, figure->name, error);
}

bool gnuplot_sketch(GString *out, const struct figure *figure, int columns, GError **error)
{
    g_autoptr(GString) below = g_string_new(NULL);
    g_autofree char *script = sketch_script(figure, columns, out, below);
    g_autoptr(GBytes) sketch = run_script("", script, figure->name, error);
    if (!sketch)
        return false;
    g_autofree char *text = text_of(sketch);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strchomp(*line))
            g_string_append_printf(out, "%s\n", *line);
    g_string_append(out, below->str);
    return true;
}
