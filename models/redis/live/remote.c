#include "models/redis/live/remote.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>

/* A host that dies after it has acknowledged a command would otherwise be waited for without end.
 */
enum { KEEPALIVE_IDLE_S = 2, KEEPALIVE_INTERVAL_S = 1, KEEPALIVE_PROBES = 3 };

struct remote {
    const struct access *access;
    char *name;
    GSocketConnectable *destination, *identity;
    remote_failure_handler *on_failure;
    void *owner;
    /* The rest is of one connection. */
    GCancellable *attempt; /* NULL while it is closed. */
    gint64 dialled_at_us;
    GSocketConnection *tcp;
    GIOStream *stream; /* `tcp`, or TLS over it. */
    GSource *input;    /* NULL until it is ready for commands. */
    GString *unsent;
    redisReader *reader;
    size_t reply_bytes;
    bool has_replied, awaits_login;
    GQueue handlers;
    /* For remote_ask. */
    redisReply *answer;
    GError *failure;
};

#if HIREDIS_MAJOR < 1
typedef int item_count;
#else
typedef size_t item_count;
#endif

static redisReplyObjectFunctions usual_functions, bounded_functions;

/* hiredis would take the memory for as many items as a reply announces. */
static void *create_bounded_array(const redisReadTask *task, item_count count)
{
    return count <= REMOTE_MOST_ITEMS ? usual_functions.createArray(task, count) : NULL;
}

static redisReader *reader_new(void)
{
    redisReader *reader = redisReaderCreate();
    bounded_functions = usual_functions = *reader->fn;
    bounded_functions.createArray = create_bounded_array;
    reader->fn = &bounded_functions;
    return reader;
}

struct remote *remote_new(const struct access *access, struct address address,
                          remote_failure_handler *on_failure, void *owner)
{
    struct remote *remote = g_new(struct remote, 1);
    bool has_hostname = address.hostname && *address.hostname;
    *remote = (struct remote){
        access,
        g_strdup_printf("%s:%d", address.host, address.port),
        g_network_address_new(address.host, address.port),
        g_network_address_new(has_hostname ? address.hostname : address.host, address.port),
        on_failure,
        owner,
        .unsent = g_string_new(NULL)};
    return remote;
}

void remote_close(struct remote *remote)
{
    g_cancellable_cancel(remote->attempt);
    g_clear_object(&remote->attempt);
    if (remote->input)
        g_source_destroy(remote->input);
    g_clear_pointer(&remote->input, g_source_unref);
    /* Otherwise TLS would wait to say goodbye to a peer that may be gone. */
    if (remote->tcp)
        g_socket_shutdown(g_socket_connection_get_socket(remote->tcp), TRUE, TRUE, NULL);
    g_clear_object(&remote->stream);
    g_clear_object(&remote->tcp);
    g_clear_pointer(&remote->reader, redisReaderFree);
    g_string_truncate(remote->unsent, 0);
    g_queue_clear(&remote->handlers);
    remote->dialled_at_us = 0;
    remote->reply_bytes = 0;
    remote->has_replied = false;
}

void remote_free(struct remote *remote)
{
    if (!remote)
        return;
    remote_close(remote);
    g_object_unref(remote->destination);
    g_object_unref(remote->identity);
    g_string_free(remote->unsent, TRUE);
    g_clear_error(&remote->failure);
    g_free(remote->name);
    g_free(remote);
}

const char *remote_name(const struct remote *remote)
{
    return remote->name;
}

G_GNUC_PRINTF(3, 4)
static void fail(struct remote *remote, enum remote_error code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_clear_error(&remote->failure);
    remote->failure = g_error_new_valist(REMOTE_ERROR, code, format, arguments);
    va_end(arguments);
    g_prefix_error(&remote->failure, "%s: ", remote->name);
    remote_close(remote);
    if (remote->on_failure)
        remote->on_failure(remote->owner, remote->failure);
}

/* A few short commands always fit in the socket's buffer, and reading reports a broken connection.
 */
static void flush(struct remote *remote)
{
    GPollableOutputStream *output =
        G_POLLABLE_OUTPUT_STREAM(g_io_stream_get_output_stream(remote->stream));
    g_pollable_output_stream_write_nonblocking(output, remote->unsent->str, remote->unsent->len,
                                               NULL, NULL);
    g_string_truncate(remote->unsent, 0);
}

static bool is_error(const redisReply *reply, const char *start)
{
    return reply->type == REDIS_REPLY_ERROR && g_str_has_prefix(reply->str, start);
}

/* The reply to AUTH is never shown, since it may quote the password. A server that needs none
 * answers it with another error, and then serves. */
static void take_reply(struct remote *remote, redisReply *reply)
{
    bool is_login = remote->awaits_login;
    remote->awaits_login = false;
    remote->has_replied = true;
    if (is_error(reply, "WRONGPASS") || is_error(reply, "ERR invalid password")) {
        fail(remote, REMOTE_DENIED, "the password was refused; check REDISCLI_AUTH and --user");
    } else if (is_error(reply, "NOAUTH")) {
        fail(remote, REMOTE_DENIED, "it needs a password; put that in REDISCLI_AUTH");
    } else if (is_error(reply, "DENIED") || is_error(reply, "ERR max number of clients")) {
        fail(remote, REMOTE_UNUSABLE,
             "it turns the connection away: it is in protected mode, or has too many clients");
    } else if (!is_login && g_queue_is_empty(&remote->handlers)) {
        fail(remote, REMOTE_UNUSABLE,
             "it sends replies that were not asked for; is it Redis or Valkey?");
    } else if (!is_login) {
        remote_reply_handler *handler = (remote_reply_handler *)g_queue_pop_head(&remote->handlers);
        if (handler)
            handler(remote->owner, reply);
        else
            remote->answer = g_steal_pointer(&reply);
    }
    freeReplyObject(reply);
}

static void take_bytes(struct remote *remote, const char *bytes, size_t count)
{
    remote->reply_bytes += count;
    redisReaderFeed(remote->reader, bytes, count);
    void *reply = NULL;
    while (remote->input && redisReaderGetReply(remote->reader, &reply) == REDIS_OK && reply) {
        remote->reply_bytes = 0;
        take_reply(remote, g_steal_pointer(&reply));
    }
    if (!remote->input)
        return;
    if (remote->reader->err == REDIS_ERR_OOM ||
        remote->reply_bytes > (size_t)REMOTE_LONGEST_REPLY_MB << 20)
        fail(remote, REMOTE_UNUSABLE,
             "its reply passes the limit of %d MB or %d items; is it Redis or Valkey?",
             REMOTE_LONGEST_REPLY_MB, REMOTE_MOST_ITEMS);
    else if (remote->reader->err)
        fail(remote, REMOTE_UNUSABLE, "its reply is not in Redis's protocol; check the port%s",
             remote->access->uses_tls ? "" : ", or add --tls");
}

static gboolean on_input(GObject *input, void *context)
{
    struct remote *remote = context;
    char bytes[16 << 10];
    g_autoptr(GError) cause = NULL;
    gssize count = g_pollable_input_stream_read_nonblocking(G_POLLABLE_INPUT_STREAM(input), bytes,
                                                            sizeof bytes, NULL, &cause);
    if (count > 0)
        take_bytes(remote, bytes, (size_t)count);
    else if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
        return G_SOURCE_CONTINUE;
    else if (remote->has_replied)
        fail(remote, REMOTE_LOST, "the connection broke");
    else
        fail(remote, REMOTE_LOST, "it closed the connection without a reply; %s",
             remote->access->uses_tls
                 ? "if it asks clients for a certificate, give --cert and --key"
                 : "if it expects TLS, add --tls");
    return G_SOURCE_CONTINUE;
}

static void begin(struct remote *remote)
{
    remote->reader = reader_new();
    remote->input = g_pollable_input_stream_create_source(
        G_POLLABLE_INPUT_STREAM(g_io_stream_get_input_stream(remote->stream)), NULL);
    g_source_set_callback(remote->input, G_SOURCE_FUNC(on_input), remote, NULL);
    g_source_attach(remote->input, NULL);
    flush(remote);
}

/* Takes a reference to the attempt, which may outlive its remote. NULL if it was called off. */
static struct remote *remote_of(GCancellable *attempt)
{
    struct remote *remote =
        g_cancellable_is_cancelled(attempt) ? NULL : g_object_get_data(G_OBJECT(attempt), "remote");
    g_object_unref(attempt);
    return remote;
}

/* Called for a certificate that GIO has not accepted. Nodes announce addresses, while certificates
 * usually name the service. */
static gboolean on_doubtful_certificate(GTlsConnection *tls, GTlsCertificate *certificate,
                                        GTlsCertificateFlags faults, void *context)
{
    const struct access *access = context;
    g_autoptr(GSocketConnectable) trusted = g_network_address_new(access->trusted_host, 0);
    if (!(g_tls_certificate_verify(certificate, trusted, NULL) & G_TLS_CERTIFICATE_BAD_IDENTITY))
        faults &= ~G_TLS_CERTIFICATE_BAD_IDENTITY;
    const char *complaint = faults & G_TLS_CERTIFICATE_UNKNOWN_CA
                                ? "no known authority signed it; give yours with --cacert"
                            : faults & G_TLS_CERTIFICATE_BAD_IDENTITY
                                ? "it is for another host; connect by a name that it holds"
                                : "it has expired, is not yet valid, or is too weak";
    g_object_set_data(G_OBJECT(tls), "complaint", (char *)complaint);
    return !faults || access->is_insecure;
}

static void on_handshake(GObject *tls, GAsyncResult *result, void *attempt)
{
    g_autoptr(GError) cause = NULL;
    g_tls_connection_handshake_finish(G_TLS_CONNECTION(tls), result, &cause);
    struct remote *remote = remote_of(attempt);
    const char *complaint = g_object_get_data(tls, "complaint");
    if (!remote)
        return;
    if (!cause)
        begin(remote);
    else if (g_error_matches(cause, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE) && complaint)
        fail(remote, REMOTE_UNUSABLE, "its certificate is not trusted: %s", complaint);
    else
        fail(remote, REMOTE_LOST,
             "TLS failed (%s); check that this port has TLS, and whether it needs --cert and --key",
             cause->message);
}

static void secure(struct remote *remote)
{
    g_autoptr(GError) cause = NULL;
    /* Given the authorities only afterwards, it would first load the system's, which is slow. */
    GTlsBackend *backend = g_tls_backend_get_default();
    g_autoptr(GTlsDatabase) authorities = remote->access->authorities
                                              ? g_object_ref(remote->access->authorities)
                                              : g_tls_backend_get_default_database(backend);
    remote->stream = g_initable_new(g_tls_backend_get_client_connection_type(backend), NULL, &cause,
                                    "base-io-stream", remote->tcp, "server-identity",
                                    remote->identity, "database", authorities, NULL);
    if (!remote->stream) {
        fail(remote, REMOTE_UNUSABLE, "%s; install glib-networking", cause->message);
        return;
    }
    GTlsConnection *tls = G_TLS_CONNECTION(remote->stream);
    if (remote->access->certificate)
        g_tls_connection_set_certificate(tls, remote->access->certificate);
    g_signal_connect(tls, "accept-certificate", G_CALLBACK(on_doubtful_certificate),
                     (void *)remote->access);
    g_tls_connection_handshake_async(tls, G_PRIORITY_DEFAULT, remote->attempt, on_handshake,
                                     g_object_ref(remote->attempt));
}

static void on_connected(GObject *client, GAsyncResult *result, void *attempt)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSocketConnection) tcp =
        g_socket_client_connect_finish(G_SOCKET_CLIENT(client), result, &cause);
    struct remote *remote = remote_of(attempt);
    if (!remote)
        return;
    if (!tcp) {
        const char *reason = strrchr(cause->message, ':');
        fail(remote, REMOTE_LOST,
             "cannot connect (%s); check the address, and that the server is running",
             reason ? reason + 2 : cause->message);
        return;
    }
    remote->dialled_at_us = 0;
    remote->tcp = g_steal_pointer(&tcp);
    GSocket *socket = g_socket_connection_get_socket(remote->tcp);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    g_socket_set_keepalive(socket, TRUE);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S, NULL);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S, NULL);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES, NULL);
    if (remote->access->uses_tls) {
        secure(remote);
    } else {
        remote->stream = G_IO_STREAM(g_object_ref(remote->tcp));
        begin(remote);
    }
}

static void on_progress(G_GNUC_UNUSED GSocketClient *client, GSocketClientEvent event,
                        G_GNUC_UNUSED GSocketConnectable *destination,
                        G_GNUC_UNUSED GIOStream *stream, void *attempt)
{
    struct remote *remote = remote_of(g_object_ref(attempt));
    if (remote && event == G_SOCKET_CLIENT_CONNECTING)
        remote->dialled_at_us = g_get_monotonic_time();
}

static void append_command(struct remote *remote, const char **words)
{
    char *bytes;
    long long count =
        redisFormatCommandArgv(&bytes, (int)g_strv_length((char **)words), words, NULL);
    g_string_append_len(remote->unsent, bytes, count);
    redisFreeCommand(bytes);
}

static void dial(struct remote *remote)
{
    const struct access *access = remote->access;
    remote->attempt = g_cancellable_new();
    g_object_set_data(G_OBJECT(remote->attempt), "remote", remote);
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_signal_connect_object(client, "event", G_CALLBACK(on_progress), remote->attempt, 0);
    g_socket_client_connect_async(client, remote->destination, remote->attempt, on_connected,
                                  g_object_ref(remote->attempt));
    remote->awaits_login = access->password;
    if (access->password)
        append_command(remote, access->user ? COMMAND("AUTH", access->user, access->password)
                                            : COMMAND("AUTH", access->password));
}

void remote_send(struct remote *remote, const char **words, remote_reply_handler *on_reply)
{
    if (!remote->attempt)
        dial(remote);
    append_command(remote, words);
    g_queue_push_tail(&remote->handlers, (void *)on_reply);
    if (remote->input)
        flush(remote);
}

static gboolean on_ask_timeout(void *context)
{
    struct remote *remote = context;
    if (!remote->answer && !remote->failure)
        fail(remote, REMOTE_LOST, "no answer in time; check the address%s",
             remote->tcp ? ", and whether the port has TLS" : ", and any firewall");
    return G_SOURCE_CONTINUE;
}

redisReply *remote_ask(struct remote *remote, const char **words, double timeout_s, GError **error)
{
    g_clear_error(&remote->failure);
    remote_send(remote, words, NULL);
    guint timer = g_timeout_add((guint)(1000 * timeout_s), on_ask_timeout, remote);
    while (!remote->answer && !remote->failure)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    if (!remote->answer)
        g_propagate_error(error, g_steal_pointer(&remote->failure));
    return g_steal_pointer(&remote->answer);
}

bool remote_is_open(const struct remote *remote)
{
    return remote->input;
}

double remote_dialling_s(const struct remote *remote)
{
    return remote->dialled_at_us
               ? (double)(g_get_monotonic_time() - remote->dialled_at_us) / G_USEC_PER_SEC
               : 0;
}

static int descriptor(const struct remote *remote)
{
    return g_socket_get_fd(g_socket_connection_get_socket(remote->tcp));
}

bool remote_has_unacknowledged(const struct remote *remote)
{
    int bytes = 0;
    return remote->tcp && ioctl(descriptor(remote), SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

double remote_arrival_age_s(const struct remote *remote)
{
    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    if (remote->tcp)
        getsockopt(descriptor(remote), IPPROTO_TCP, TCP_INFO, &info, &length);
    return info.tcpi_last_data_recv / 1000.0;
}

char *remote_peer_host(const struct remote *remote)
{
    g_autoptr(GSocketAddress) peer =
        remote->tcp ? g_socket_connection_get_remote_address(remote->tcp, NULL) : NULL;
    return peer ? g_inet_address_to_string(
                      g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(peer)))
                : NULL;
}
