#include "models/redis/common/notice.h"

#include "models/redis/server/costs.h"

struct notice notice_of_news(const struct servers *servers, int host, enum server_news news,
                             int primary)
{
    static const enum notice_kind kinds[] = {
        [NEWS_LINK_LOST] = NOTICE_REPLICATION_LOST,
        [NEWS_PARTIAL_SYNC] = NOTICE_PARTIAL_SYNC,
        [NEWS_FULL_SYNC_STARTED] = NOTICE_FULL_SYNC_STARTED,
        [NEWS_FULL_SYNC_DONE] = NOTICE_FULL_SYNC_DONE,
        [NEWS_SNAPSHOT_UNREADABLE] = NOTICE_SNAPSHOT_UNREADABLE,
        [NEWS_BUFFER_OVERFLOWED] = NOTICE_BUFFER_OVERFLOWED,
        [NEWS_SHUTDOWN_WAITS] = NOTICE_SHUTDOWN_WAITS,
        [NEWS_SHUTDOWN_REFUSED] = NOTICE_SHUTDOWN_REFUSED,
        [NEWS_FINAL_SAVE] = NOTICE_FINAL_SAVE,
        [NEWS_WRITES_REFUSED] = NOTICE_WRITES_REFUSED,
        [NEWS_WRITES_ALLOWED] = NOTICE_WRITES_ALLOWED,
    };
    struct notice notice = {kinds[news], .peer = news < NEWS_SHUTDOWN_WAITS ? primary : NOBODY,
                            .shard = NOBODY};
    if (news == NEWS_FINAL_SAVE)
        notice.value =
            save_cost_ns(servers->context.settings[servers->context.world->hosts[host].rolled]) /
            NS_PER_MS;
    return notice;
}
