/* remote.h: a connection to a real server, on GLib's default main context. hiredis formats and
 * parses the protocol, and GIO carries it, since Debian 12's hiredis has no TLS. */
#pragma once
#include <gio/gio.h>
#include <hiredis/hiredis.h>

#include "sim/base/error.h"

enum { REMOTE_LONGEST_REPLY_MB = 16, REMOTE_MOST_ITEMS = 100000 };

#define REMOTE_ERROR (g_quark_from_static_string("cachequake-remote"))
enum remote_error {
    REMOTE_LOST,     /* It could not be made, or it broke. */
    REMOTE_DENIED,   /* The server wants other credentials. */
    REMOTE_UNUSABLE, /* The server is there, but its certificate or its reply will not do. */
};

/* How to get in. Every pointer may be NULL. */
struct access {
    const char *user, *password;
    bool uses_tls, is_insecure;
    GTlsDatabase *authorities;    /* In place of the system's. */
    GTlsCertificate *certificate; /* The client's own. */
    const char *trusted_host;     /* A certificate for this name is good for any node. */
};

struct address {
    const char *host;
    int port;
    const char *hostname; /* For its certificate; NULL or empty if that is `host`. */
};

struct remote;
typedef void remote_reply_handler(void *owner, const redisReply *reply);
typedef void remote_failure_handler(void *owner, const GError *error);

/* It borrows `access`. A failure closes it, dropping the commands that await a reply, and then
 * calls the handler, which may be NULL. No handler may free it. */
struct remote *remote_new(const struct access *access, struct address address,
                          remote_failure_handler *on_failure, void *owner);
void remote_free(struct remote *remote); /* Accepts NULL. */
void remote_close(struct remote *remote);
const char *remote_name(const struct remote *remote); /* "host:port" */

#define COMMAND(...) ((const char *[]){__VA_ARGS__, NULL})
/* Connects and logs in first, if it is closed. The handler is never called from within. */
void remote_send(struct remote *remote, const char **words, remote_reply_handler *on_reply);
/* Runs the main context until the reply is there. Free it with freeReplyObject. NULL on a failure.
 */
redisReply *remote_ask(struct remote *remote, const char **words, double timeout_s, GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

bool remote_is_open(const struct remote *remote);
/* For how long its SYN has gone unanswered; 0 unless it is waiting for that. */
double remote_dialling_s(const struct remote *remote);
/* Whether the peer's kernel has yet to acknowledge bytes that were sent. */
bool remote_has_unacknowledged(const struct remote *remote);
/* How long ago our own kernel received the latest bytes. */
double remote_arrival_age_s(const struct remote *remote);
/* The address that it reached; NULL unless it is open. Free it. */
char *remote_peer_host(const struct remote *remote);
