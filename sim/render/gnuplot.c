#include "sim/render/gnuplot.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

#include "sim/render/gnuplot_script.h"

/* The scales make both formats look alike. */
static const struct format {
    const char *extension, *terminal;
} FORMATS[] = {
    {"png",
     "pngcairo size 1920,1080 font 'sans-serif,16' fontscale 1.5 linewidth 1.5 pointscale 2.4"},
    {"svg", "svg size 1280,720 dynamic font 'sans-serif,16' fontscale 1.33 dashlength 2 background "
            "'white'"},
};

static bool draw_format(const char *script_file, const struct format *format, const char *stem,
                        GError **error)
{
    g_autofree char *file = g_strdup_printf("%s.%s", stem, format->extension);
    g_autofree char *setup =
        g_strconcat("set encoding utf8; set terminal ", format->terminal, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocess) gnuplot =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &cause,
                         "gnuplot", "--default-settings", "-e", setup, script_file, NULL);
    g_autoptr(GBytes) picture = NULL;
    g_autoptr(GBytes) messages = NULL;
    if (!gnuplot || !g_subprocess_communicate(gnuplot, NULL, NULL, &picture, &messages, &cause))
        return fail_with(error, ERROR_ENVIRONMENT,
                         "cannot run gnuplot (on Debian and Ubuntu, install gnuplot-nox): %s",
                         cause->message);
    gsize length;
    if (!g_subprocess_get_successful(gnuplot) || g_bytes_get_size(picture) == 0) {
        const char *bytes = g_bytes_get_data(messages, &length);
        g_autofree char *said = g_strndup(bytes ? bytes : "", length);
        /* Before its complaint, gnuplot echoes the whole command. */
        const char *last_line = strrchr(g_strstrip(said), '\n');
        return fail_with(error, ERROR_ENVIRONMENT, "gnuplot could not draw %s: %s", file,
                         last_line ? last_line + 1 : said);
    }
    const char *bytes = g_bytes_get_data(picture, &length);
    if (!g_file_set_contents(file, bytes, (gssize)length, &cause))
        return fail_with(error, ERROR_ENVIRONMENT, "cannot write %s: %s", file, cause->message);
    return true;
}

bool gnuplot_draw(const struct figure *figure, const char *stem, GError **error)
{
    g_autofree char *script = gnuplot_script(figure);
    /* A file, because a pipe to a gnuplot that has failed would kill us with SIGPIPE. */
    g_autofree char *script_file = NULL;
    g_autoptr(GError) cause = NULL;
    const int descriptor = g_file_open_tmp("cachequake-XXXXXX.gp", &script_file, &cause);
    bool drawn = descriptor >= 0 && g_close(descriptor, &cause) &&
                 g_file_set_contents(script_file, script, -1, &cause);
    if (!drawn)
        fail_with(error, ERROR_ENVIRONMENT, "cannot write gnuplot's script: %s", cause->message);
    for (size_t i = 0; drawn && i < G_N_ELEMENTS(FORMATS); i++)
        drawn = draw_format(script_file, &FORMATS[i], stem, error);
    if (script_file)
        g_unlink(script_file);
    return drawn;
}
