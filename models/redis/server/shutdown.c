/* shutdown.c: what a server does on SIGTERM (S7, S8). In the end it lets the world crash it. */
#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"
#include "sim/world/faults.h"

/* Whether every replica that is connected has all of its stream, and could say so. */
static bool replicas_have_all(const struct turn *turn)
{
    int replicas = 0;
    for_each_follower (each, turn)
        replicas++;
    return server_copies(turn->servers, turn->host, turn->own->data.progress.offset) == replicas;
}

static bool saves_on_exit(const struct server_settings *settings)
{
    return settings->shutdown_flags & SHUTDOWN_SAVE ||
           (settings->save.count && !(settings->shutdown_flags & SHUTDOWN_NO_SAVE));
}

static void enter(const struct turn *turn, enum stop_stage stage, int64_t until_ns,
                  enum server_news news)
{
    const struct server_context *context = &turn->servers->context;
    turn->own->stop_stage = stage;
    turn->own->stop_stage_ends_ns = until_ns;
    context->announce(context->owner, turn->host, news);
}

static void leave(const struct turn *turn, bool saved)
{
    const struct server_context *context = &turn->servers->context;
    struct server *own = turn->own;
    own->stop_stage = STOP_DONE;
    if (saved && (saves_on_exit(turn->settings) || turn->settings->append_only)) {
        own->disk.safe = own->data;
        own->disk.is_saving = false;
    }
    if (turn->settings->shutdown_flags & SHUTDOWN_FAILOVER)
        context->hand_over(context->owner, turn->host);
    faults_stop_within(turn->world, (uint32_t)turn->host, 0);
}

static void begin_save(const struct turn *turn)
{
    const struct server_context *context = &turn->servers->context;
    unsigned flags = turn->settings->shutdown_flags;
    if (flags & SHUTDOWN_SAFE && !(flags & SHUTDOWN_FORCE) &&
        context->exit_is_unsafe(context->owner, turn->host)) {
        enter(turn, STOP_NOT_ASKED, 0, NEWS_SHUTDOWN_REFUSED);
        return;
    }
    server_admit_writes(turn->servers, turn->host, WRITES_PAUSED);
    for_each_follower (each, turn) /* The child that makes their snapshot is killed. */
        if (!follower_is_online(each))
            followers_disconnect(turn, each);
    bool saves = saves_on_exit(turn->settings) && !turn->own->data.empty;
    int64_t save_ns = saves ? save_cost_ns(turn->settings) : 0;
    if (!save_ns) {
        leave(turn, true);
        return;
    }
    int64_t saved_ns = world_occupy(turn->world, (uint32_t)turn->host, save_ns);
    world_after(turn->world, saved_ns - turn->world->now_ns, context->exit_timer_kind,
                (uint32_t)turn->host);
    enter(turn, STOP_SAVING, saved_ns, NEWS_FINAL_SAVE);
}

/* Replicas acknowledge once a second, so a primary that takes writes always has to ask them. */
static bool must_await_replicas(const struct turn *turn)
{
    const struct server_settings *settings = turn->settings;
    return turn->own->followers && settings->shutdown_timeout_ns &&
           !(settings->shutdown_flags & SHUTDOWN_NOW) &&
           ((turn->own->takes_writes && settings->writes_per_s > 0) || !replicas_have_all(turn));
}

void server_terminate(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    if (world_running(turn.world, (uint32_t)host) && turn.own->loaded_ns > turn.world->now_ns)
        leave(&turn, false); /* Half of a dataset is not worth saving. */
    else if (turn.own->stop_stage == STOP_NOT_ASKED)
        turn.own->stop_stage = STOP_SIGNALLED;
}

void server_step_shutdown(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    enum stop_stage stage = turn.own->stop_stage;
    int64_t now_ns = turn.world->now_ns;
    bool is_over = now_ns >= turn.own->stop_stage_ends_ns;
    if (stage == STOP_SIGNALLED && must_await_replicas(&turn))
        enter(&turn, STOP_AWAITS_REPLICAS, now_ns + turn.settings->shutdown_timeout_ns,
              NEWS_SHUTDOWN_WAITS);
    else if (stage == STOP_SIGNALLED ||
             (stage == STOP_AWAITS_REPLICAS && (is_over || replicas_have_all(&turn))))
        begin_save(&turn);
    else if (stage == STOP_SAVING && is_over)
        leave(&turn, true);
}
