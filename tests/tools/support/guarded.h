/* Memory with an inaccessible page on each side. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

/* As a float of any size this is a NaN, so reading it shows as surely as overwriting it does. */
enum { POISON = 0xff };

typedef struct guarded {
    char *data;
    size_t size;
    char *margin; /* the poisoned bytes on the side that does not touch a guard page */
} guarded;

typedef enum guard_side { GUARD_BEFORE, GUARD_AFTER } guard_side;

/* Poisoned bytes that start just after a guard page, or end just before one. They last until guarded_release_all. */
guarded guarded_take(size_t size, guard_side side);
bool guarded_margin_is_intact(const guarded *buffer);
void guarded_release_all(void);

#endif
