/* man_page.h: cachequake(1), made from the table of commands. */
#pragma once

/* In roff. Free it. */
char *man_page(void);
