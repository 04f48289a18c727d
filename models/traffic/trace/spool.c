#include "models/traffic/trace/spool.h"

#include <errno.h>
#include <unistd.h>

static bool refuse_folder(GError **error)
{
    return fail_with(error, ERROR_ENVIRONMENT,
                     "cannot keep the trace's requests in %s: %s; set TMPDIR to a folder with room",
                     g_get_tmp_dir(), g_strerror(errno));
}

bool spool_open(struct spool *spool, GError **error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "cachequake-XXXXXX", NULL);
    int descriptor = g_mkstemp(name);
    if (descriptor < 0)
        return refuse_folder(error);
    unlink(name);
    spool->file = fdopen(descriptor, "w+b");
    return (spool->file && setvbuf(spool->file, NULL, _IONBF, 0) == 0) || refuse_folder(error);
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        (void)fclose(spool->file);
}

bool spool_flush(struct spool *spool, GError **error)
{
    size_t count = spool->buffered;
    spool->buffered = 0;
    return fwrite(spool->buffer, sizeof *spool->buffer, count, spool->file) == count ||
           refuse_folder(error);
}

void spool_fetch(const struct spool *spool, struct spool_reader *reader)
{
    off_t offset = (off_t)(reader->items_read * sizeof *reader->buffer);
    if (pread(fileno(spool->file), reader->buffer, sizeof reader->buffer, offset) <= 0)
        g_error("cannot read the trace's temporary file back: %s", g_strerror(errno));
}
