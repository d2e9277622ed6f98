/* A process that calls one function on the rows that it is sent: worker PROGRESS_FILE [LIBRARY SYMBOL]
 *
 * A request is a count of rows, a mode and the rows' inputs. Its reply is a status and the rows' outputs. All are in
 * the machine's own binary form. worker.rs is the other end, and call.rs writes the part that knows the function. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct turaco_slack { unsigned char *turaco_start; long turaco_bytes, turaco_parameter; };
extern const struct turaco_slack turaco_slacks[];
extern const long turaco_inputs, turaco_outputs;
int turaco_label(const double *x, double *y, int byte, double nan);
void turaco_run(long rows, const double *x, double *y);
void *turaco_symbol;

enum { ZERO_OUTPUTS = 1, ZERO_SLACK = 2, TIME = 4 };

/* Fills memory that the function should not read. As a number of any type it is huge, and so easily noticed. */
enum { UNWRITTEN = 0x7f };

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#define NOWHERE "NUL"
static void *load(const char *path) { return LoadLibraryA(path); }
static void *find(void *library, const char *name) { return (void *)GetProcAddress(library, name); }
static const char *load_error(void) { return "Windows cannot load the library, or it lacks the function"; }
static void *share(int file) {
    HANDLE mapping = CreateFileMappingA((HANDLE)_get_osfhandle(file), NULL, PAGE_READWRITE, 0, 0, NULL);
    return MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
}
static void follow_parent(void) {}
static void prepare(int descriptor) { _setmode(descriptor, _O_BINARY); }
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#define NOWHERE "/dev/null"
static void *load(const char *path) { return dlopen(path, RTLD_NOW); }
static void *find(void *library, const char *name) { return dlsym(library, name); }
static const char *load_error(void) { return dlerror(); }
static void *share(int file) {
    void *place = mmap(NULL, sizeof(int64_t), PROT_WRITE, MAP_SHARED, file, 0);
    return place == MAP_FAILED ? NULL : place;
}
/* A function that hangs never sees the pipe close, so a thread ends the process if its parent is killed. */
static void *watch(void *parent) {
    const struct timespec pause = {0, 200000000};
    while (getppid() == (intptr_t)parent) nanosleep(&pause, NULL);
    _exit(1);
}
static void follow_parent(void) {
    const struct rlimit no_core_dump = {0, 0};
    pthread_t thread;
    setrlimit(RLIMIT_CORE, &no_core_dump);
    pthread_create(&thread, NULL, watch, (void *)(intptr_t)getppid());
}
/* A process that the function starts must not hold our pipes open. */
static void prepare(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }
#endif

/* Moves a pipe out of the reach of the function's own scanf and printf. */
static FILE *take(int descriptor, const char *mode) {
    int own = dup(descriptor);
    prepare(own);
    dup2(open(NOWHERE, O_RDWR), descriptor);
    return fdopen(own, mode);
}

/* One more than the parameter past whose end the function wrote, or 0. */
static int64_t overrun(int byte) {
    const struct turaco_slack *slack;
    for (slack = turaco_slacks; slack->turaco_start; slack++) {
        unsigned char *start = slack->turaco_start;
        if (*start != byte || memcmp(start, start + 1, slack->turaco_bytes - 1)) return slack->turaco_parameter + 1;
    }
    return 0;
}

static int64_t label(int64_t rows, int64_t mode, const double *x, double *y, volatile int64_t *progress) {
    const struct turaco_slack *slack;
    int slack_byte = mode & ZERO_SLACK ? 0 : UNWRITTEN;
    int64_t row, output;
    for (slack = turaco_slacks; slack->turaco_start; slack++) memset(slack->turaco_start, slack_byte, slack->turaco_bytes);
    for (row = 0; row < rows; row++, x += turaco_inputs, y += turaco_outputs) {
        *progress = row + 1;
        if (!turaco_label(x, y, mode & ZERO_OUTPUTS ? 0 : UNWRITTEN, NAN))
            for (output = 0; output < turaco_outputs; output++) y[output] = NAN;
    }
    return overrun(slack_byte);
}

/* Nanoseconds for the rows in a plain loop, which is how the user would run them. */
static int64_t timed(int64_t rows, const double *x, double *y) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    turaco_run(rows, x, y);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (int64_t)(end.tv_sec - start.tv_sec) * 1000000000 + (end.tv_nsec - start.tv_nsec);
}

int main(int count, char **arguments) {
    FILE *requests = take(0, "rb"), *replies = take(1, "wb");
    volatile int64_t *progress = share(open(arguments[1], O_RDWR));
    double *x = NULL, *y = NULL;
    int64_t request[2], status;
    follow_parent();
    if (!requests || !replies || !progress) return perror("cannot start a worker"), 1;
    if (count == 4) {
        void *library = load(arguments[2]);
        if (!library || !(turaco_symbol = find(library, arguments[3]))) return fputs(load_error(), stderr), 1;
    }
    /* Whatever a constructor printed before `main` is in the pipe, and this tells where it ends. */
    fputs("\nturaco-ready\n", replies);
    while (fflush(replies) == 0 && fread(request, sizeof request, 1, requests) == 1) {
        size_t rows = request[0];
        x = realloc(x, rows * turaco_inputs * sizeof *x);
        y = realloc(y, rows * turaco_outputs * sizeof *y);
        if (!x || !y || fread(x, turaco_inputs * sizeof *x, rows, requests) != rows) return 1;
        status = request[1] & TIME ? timed(rows, x, y) : label(rows, request[1], x, y, progress);
        *progress = 0;
        fwrite(&status, sizeof status, 1, replies);
        fwrite(y, turaco_outputs * sizeof *y, rows, replies);
    }
    return 0;
}
