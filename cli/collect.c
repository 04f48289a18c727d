#include <glib-unix.h>
#include <stdio.h>
#include <sys/resource.h>

#include "cli/common/command.h"
#include "models/redis/live/collector.h"
#include "sim/kernel/time.h"
#include "sim/render/numbers.h"
#include "sim/settings/quantity.h"

enum { USUAL_PORT = 6379 };
#define SNAPSHOT_S 1.0

struct options {
    char *duration, *folder, *master, *user, *authorities, *certificate, *key;
    gboolean uses_tls, is_insecure;
};

static bool was_interrupted;

static void say(const char *note)
{
    fprintf(stderr, "cachequake: %s\n", note);
}

static gboolean on_signal(void *stop)
{
    was_interrupted = *(bool *)stop = true;
    return G_SOURCE_CONTINUE;
}

static void on_start(int servers, bool *stop)
{
    g_unix_signal_add(SIGINT, on_signal, stop);
    g_unix_signal_add(SIGTERM, on_signal, stop);
    fprintf(stderr, "Watching %d nodes. Ctrl-C stops, and keeps what was collected.\n", servers);
}

static bool load_tls(const struct options *options, struct access *access, GError **error)
{
    if (!access->uses_tls)
        return true;
    if (!g_tls_backend_supports_tls(g_tls_backend_get_default()))
        return fail_with(error, ERROR_ENVIRONMENT, "--tls needs the package glib-networking");
    if (options->key && !options->certificate)
        return fail_with(error, ERROR_INPUT, "--key needs --cert");
    g_autoptr(GError) cause = NULL;
    if (options->authorities) {
        /* The database reads its file only when it is first used. */
        g_autoptr(GTlsCertificate) first =
            g_tls_certificate_new_from_file(options->authorities, &cause);
        g_autofree char *path = g_canonicalize_filename(options->authorities, NULL);
        if (!first || !(access->authorities = g_tls_file_database_new(path, &cause)))
            return fail_with(error, ERROR_INPUT, "--cacert %s: %s", options->authorities,
                             cause->message);
    }
    if (options->certificate)
        access->certificate = g_tls_certificate_new_from_files(
            options->certificate, options->key ? options->key : options->certificate, &cause);
    return !cause || fail_with(error, ERROR_INPUT, "--cert and --key: %s", cause->message);
}

static const char *secret(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value ? value : NULL;
}

static void print_summary(const struct collection *collection)
{
    const int *counts = collection->counts;
    g_autofree char *elapsed = words_duration(round(collection->elapsed_s) * 1000);
    g_autofree char *folder = g_shell_quote(collection->folder);
    printf("Watched %d nodes for %s. Stalls: %d. Restarts: %d. Network faults: %d. Failovers: %d.\n"
           "Next: cachequake init --from %s > cluster.yaml\n",
           collection->watched, elapsed, counts[ENTRY_STALL], counts[ENTRY_RESTART],
           counts[ENTRY_UNREACHABLE], counts[ENTRY_FAILOVER], folder);
}

/* A socket for each node may pass the usual soft limit of 1,024. */
static void allow_many_sockets(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool check_options(const char *seed, const struct options *options, double *duration_ns,
                          GError **error)
{
    /* It is not quoted, since it may hold a password. */
    if (strpbrk(seed, "@/"))
        return fail_with(error, ERROR_INPUT,
                         "expected HOST:PORT, not a URL; a password goes in REDISCLI_AUTH, and "
                         "rediss:// is --tls");
    if (!options->folder || !*options->folder)
        return fail_with(error, ERROR_INPUT,
                         "say where to keep what is collected, as in --output watch");
    if (options->duration &&
        !(quantity_parse(PARAM_DURATION, options->duration, NULL, duration_ns) && *duration_ns > 0))
        return fail_with(error, ERROR_INPUT, "--for: expected a period such as 12h or 7d");
    return !options->user || secret("REDISCLI_AUTH") ||
           fail_with(error, ERROR_INPUT, "--user needs its password in REDISCLI_AUTH");
}

static void run_collector(const char *seed, const struct options *options, GError **error)
{
    double duration_ns = SNAPSHOT_S * NS_PER_S;
    if (!check_options(seed, options, &duration_ns, error))
        return;
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(seed, USUAL_PORT, NULL);
    if (!parsed) {
        fail_with(error, ERROR_INPUT,
                  "expected HOST:PORT, such as cache-1:6379 or [::1]:6379, not '%s'", seed);
        return;
    }
    struct address address = {g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)),
                              .port = g_network_address_get_port(G_NETWORK_ADDRESS(parsed))};
    struct access access = {options->user, secret("REDISCLI_AUTH"),
                            options->uses_tls || options->is_insecure || options->authorities ||
                                options->certificate || options->key,
                            options->is_insecure, .trusted_host = address.host};
    if (load_tls(options, &access, error)) {
        struct access of_sentinels = access;
        of_sentinels.user = NULL;
        of_sentinels.password = secret("SENTINEL_AUTH");
        struct collection collection = {address,
                                        &access,
                                        of_sentinels.password ? &of_sentinels : NULL,
                                        options->master,
                                        options->folder,
                                        duration_ns / NS_PER_S,
                                        say,
                                        .on_start = on_start};
        allow_many_sockets();
        if (collector_run(&collection, error))
            print_summary(&collection);
    }
    g_clear_object(&access.authorities);
    g_clear_object(&access.certificate);
}

static int collect(char **argv, GError **error)
{
    struct options given = {0};
    const GOptionEntry options[] = {
        TEXT_OPTION("for", &given.duration, "How long to watch, such as 7d (default: a snapshot)",
                    "PERIOD"),
        TEXT_OPTION("output", &given.folder, "The folder to make, or to add to", "FOLDER"),
        TEXT_OPTION("master", &given.master, "Which of a sentinel's primaries", "NAME"),
        TEXT_OPTION("user", &given.user, "The ACL user; the password is in REDISCLI_AUTH", "NAME"),
        FLAG_OPTION("tls", &given.uses_tls, "Use TLS; the next four options imply it"),
        TEXT_OPTION("cacert", &given.authorities,
                    "The authorities to trust (default: the system's)", "FILE"),
        TEXT_OPTION("cert", &given.certificate, "This client's certificate", "FILE"),
        TEXT_OPTION("key", &given.key, "Its private key", "FILE"),
        FLAG_OPTION("insecure", &given.is_insecure, "Accept any certificate"),
        {0},
    };
    g_autofree char *seed = command_parse_one(&collect_command, options, argv, error);
    if (seed)
        run_collector(seed, &given, error);
    for (const GOptionEntry *option = options; option->long_name; option++)
        if (option->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)option->arg_data);
    return was_interrupted ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

const struct command collect_command = {
    "collect", "HOST:PORT", "Watch a live cluster, or a sentinel's servers, for `init --from`",
    collect};
