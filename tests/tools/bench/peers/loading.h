/* For a plug-in that loads its library itself, after it has prepared what the library reads as it starts. */
#ifndef TESTS_LOADING_H
#define TESTS_LOADING_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void bind(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

#endif
