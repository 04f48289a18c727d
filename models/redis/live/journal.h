/* journal.h: the file in which `collect` logs what it sees, as a JSON object on each line. It only
 * ever grows, by whole lines, so it can be read or taken up again at any moment.
 * docs/guides/collecting.md describes the entries. */
#pragma once

#include "models/redis/import/usage.h"
#include "sim/measured/history.h"

/* The files of the folder. */
#define JOURNAL_FILE "events.jsonl"
#define NODES_FILE "nodes.txt"
#define SENTINEL_FILE "sentinel.conf"
#define CONFIG_FILE "config.txt"

enum entry_kind {
    ENTRY_STALL = EVENT_STALL,
    ENTRY_UNREACHABLE = EVENT_UNREACHABLE,
    ENTRY_RESTART = EVENT_RESTART,
    ENTRY_FAILOVER,
    ENTRY_START,
    ENTRY_ALIVE,
    ENTRY_OWN_PAUSE,
    ENTRY_WATCHING,
    ENTRY_UNWATCHED,
    ENTRY_GONE,
    ENTRY_MOVED, /* Its text is the new name. */
    ENTRY_INFO,
    ENTRY_NOTE,
    ENTRY_KINDS
};

struct entry {
    enum entry_kind kind;
    double at_s;      /* A Unix time. */
    const char *node; /* NULL if it is about none. */
    double length_s;
    bool is_unfinished; /* It lasted at least that long. */
    const char *text;
    const struct server_info *info;
};

struct journal {
    char *path;
    int descriptor;
    off_t bytes;
    int counts[ENTRY_KINDS]; /* Of this run's entries. */
    GError *failure;         /* After one, nothing more is written. */
};

/* Makes the file or goes on with it, and locks it. Close it whether that succeeds or not. */
bool journal_open(struct journal *journal, const char *folder, GError **error);
void journal_close(struct journal *journal);
void journal_add(struct journal *journal, struct entry entry);

bool journal_read(const char *file, struct history *history, struct usage *usage, GError **error);
