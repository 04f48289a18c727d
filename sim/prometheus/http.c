#include "sim/prometheus/http.h"

#define CURL_DISABLE_TYPECHECK /* Its macros would stand in for the functions. */
#include <curl/curl.h>
#include <dlfcn.h>

enum { CONNECT_TIMEOUT_S = 10, TIMEOUT_S = 180 };

static struct {
    __typeof__(curl_easy_init) *init;
    __typeof__(curl_easy_setopt) *setopt;
    __typeof__(curl_easy_perform) *perform;
    __typeof__(curl_easy_getinfo) *getinfo;
    __typeof__(curl_easy_strerror) *strerror;
    __typeof__(curl_easy_cleanup) *cleanup;
} easy;

#define LOAD(name) (*(void **)&easy.name = dlsym(library, "curl_easy_" #name))

static bool load_libcurl(GError **error)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    return (library && LOAD(init) && LOAD(setopt) && LOAD(perform) && LOAD(getinfo) &&
            LOAD(strerror) && LOAD(cleanup)) ||
           fail_with(error, ERROR_ENVIRONMENT, "cannot load libcurl (%s); install it", dlerror());
}

struct download {
    GString *body;
    size_t most_bytes;
};

static size_t on_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct download *download = context;
    if (download->body->len + size * count > download->most_bytes)
        return 0;
    g_string_append_len(download->body, bytes, (gssize)(size * count));
    return size * count;
}

static bool refuse(const struct http_request *request, CURLcode code, const char *detail,
                   GError **error)
{
    if (code == CURLE_WRITE_ERROR)
        return fail_with(error, ERROR_ENVIRONMENT,
                         "%s: its reply passes the limit of %zu MB; narrow --selector",
                         request->shown_as, request->most_megabytes);
    return fail_with(error, ERROR_ENVIRONMENT, "%s: %s; %s", request->shown_as,
                     *detail ? detail : easy.strerror(code),
                     code == CURLE_PEER_FAILED_VERIFICATION
                         ? "its certificate is not trusted, so check the host's name or give your "
                           "authority with --cacert"
                         : "check the URL, and that Prometheus is running");
}

bool http_get(const struct http_request *request, long *status, GString *body, GError **error)
{
    if (!load_libcurl(error))
        return false;
    CURL *transfer = easy.init();
    struct download download = {body, request->most_megabytes << 20};
    char detail[CURL_ERROR_SIZE] = "";
    easy.setopt(transfer, CURLOPT_URL, request->url);
    easy.setopt(transfer, CURLOPT_USERAGENT, "cachequake/" CACHEQUAKE_VERSION);
    easy.setopt(transfer, CURLOPT_ACCEPT_ENCODING, "");
    easy.setopt(transfer, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    easy.setopt(transfer, CURLOPT_TIMEOUT, (long)TIMEOUT_S);
    easy.setopt(transfer, CURLOPT_ERRORBUFFER, detail);
    easy.setopt(transfer, CURLOPT_WRITEFUNCTION, on_bytes);
    easy.setopt(transfer, CURLOPT_WRITEDATA, &download);
    if (request->authorities)
        easy.setopt(transfer, CURLOPT_CAINFO, request->authorities);
    if (request->token) {
        easy.setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        easy.setopt(transfer, CURLOPT_XOAUTH2_BEARER, request->token);
    }
    CURLcode code = easy.perform(transfer);
    easy.getinfo(transfer, CURLINFO_RESPONSE_CODE, status);
    easy.cleanup(transfer);
    return code == CURLE_OK || refuse(request, code, detail, error);
}
