/* A user's program: it sees the installed library alone. */
#include <cachequake.h>
#include <stdio.h>

int main(void)
{
    const char *servers[] = {"192.0.2.1:11211", "192.0.2.2:11211"};
    struct placement *placement = placement_new(PLACEMENT_KETAMA, servers, 2);
    if (!placement)
        return 1;
    const struct mirror_reply replies[] = {{REPLY_FOUND, 10, "old", 3},
                                           {REPLY_FOUND, 20, "new", 3}};
    printf("slot %u, server %s, mirror %u\n", slot_of_key("foo", 3),
           servers[placement_locate(placement, "user:629089", 11)], arbitrate(replies, 2).mirror);
    placement_free(placement);
    return 0;
}
