/* Preloaded while a program is observed: notes each line that it hands to a shell, then lets the call go on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void note(const char *line) {
    const char *name = getenv("TOOLROSELLA_REPORT");
    FILE *report = name && line ? fopen(name, "a") : NULL;
    if (report) {
        fprintf(report, "shell:%s%c", line, 0);
        fclose(report);
    }
}

#ifdef __APPLE__
/* There a library takes a function's place by a table of pairs, and its own calls still reach the original. */
static int watched_system(const char *line) {
    note(line);
    return system(line);
}

static FILE *watched_popen(const char *line, const char *mode) {
    note(line);
    return popen(line, mode);
}

__attribute__((used, section("__DATA,__interpose"))) static const void *const pairs[] = {
    (void *)watched_system, (void *)system, (void *)watched_popen, (void *)popen};
#else
int system(const char *line) {
    note(line);
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "system"))(line);
}

FILE *popen(const char *line, const char *mode) {
    note(line);
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "popen"))(line, mode);
}
#endif
