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

int system(const char *line) {
    note(line);
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "system"))(line);
}

FILE *popen(const char *line, const char *mode) {
    note(line);
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "popen"))(line, mode);
}
