#include "models/redis/init/evidence.h"

#include "models/redis/import/sentinel_config.h"
#include "models/redis/init/exported.h"
#include "models/redis/live/journal.h"

static void take_from_folder(struct page *page, const char *folder, const char *name,
                             const char **file)
{
    const char *path = arena_keep(page->arena, g_build_filename(folder, name, NULL));
    if (!*file && g_file_test(path, G_FILE_TEST_EXISTS))
        *file = path;
}

static bool read_folder(struct evidence *evidence, struct page *page)
{
    struct draft_sources *files = &evidence->files;
    const char *journal = NULL;
    take_from_folder(page, files->folder, JOURNAL_FILE, &journal);
    take_from_folder(page, files->folder, NODES_FILE, &files->nodes);
    take_from_folder(page, files->folder, SENTINEL_FILE, &files->sentinel);
    take_from_folder(page, files->folder, CONFIG_FILE, &files->config);
    if (!journal || (!files->nodes && !files->sentinel))
        return fail_with(page->error, ERROR_INPUT,
                         "%s is not a folder that `collect --output` has written", files->folder);
    return journal_read(journal, &evidence->history, evidence->usage, page->error);
}

static bool read_info(struct evidence *evidence, const char *file, GError **error)
{
    struct server_info info;
    if (!info_read(file, NULL, &info, error))
        return false;
    if (info.mode == MODE_SENTINEL)
        return fail_with(error, ERROR_INPUT,
                         "%s: this is a sentinel's INFO; give that of its primary", file);
    evidence->is_standalone = info.mode == MODE_STANDALONE;
    usage_add(evidence->usage, file, 0, &info);
    history_node(&evidence->history, file)->uptime_then_s = fmax(info.numbers[INFO_UPTIME_S], 0);
    return true;
}

bool evidence_gather(struct evidence *evidence, const struct draft_sources *sources,
                     struct page *page)
{
    *evidence = (struct evidence){*sources, "init", .usage = usage_new()};
    history_init(&evidence->history);
    struct draft_sources *files = &evidence->files;
    if (files->config && !files->sentinel && sentinel_config_recognises(files->config))
        files->sentinel = g_steal_pointer(&files->config);
    if (files->folder) {
        evidence->about = files->folder;
        return read_folder(evidence, page);
    }
    if (files->metrics) {
        evidence->about = files->metrics->about;
        return evidence_from_metrics(evidence, files->metrics, page);
    }
    evidence->about = files->info ? files->info : evidence->about;
    return !files->info || read_info(evidence, files->info, page->error);
}

void evidence_clear(struct evidence *evidence)
{
    history_clear(&evidence->history);
    usage_free(evidence->usage);
}
