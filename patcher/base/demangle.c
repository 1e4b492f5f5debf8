/* A mangled name can refer back to its own parts, so a short one can stand for an exponentially
 * long one. libiberty's callback interface allocates nothing, so the callback can jump out of it
 * when the text grows too long. That leaves the constructs on which it can work without printing.
 * A name that has them is done in a child process, under a timer. */
#include "patcher/base/demangle.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/text.h"

/* Debian and Alpine keep the header in a folder, and Red Hat's family does not. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum { NAME_LIMIT = 4096, MICROSECOND_LIMIT = 100000, HARMLESS_DOUBLINGS = 12 };

struct name {
    jmp_buf too_long;
    bool is_whole;
    size_t length;
    char text[NAME_LIMIT];
};

static void append(const char *text, size_t length, void *context)
{
    struct name *name = context;
    if (length > NAME_LIMIT - name->length)
        longjmp(name->too_long, 1);
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

static void write_name(struct name *name, const char *symbol, int options)
{
    if (setjmp(name->too_long))
        return;
    /* Rust's older symbols are valid C++ too, so Rust goes first. */
    name->is_whole = rust_demangle_callback(symbol, options, append, name);
    if (name->is_whole)
        return;
    name->length = 0;
    name->is_whole = cplus_demangle_v3_callback(symbol, options, append, name);
}

/* Those constructs are all of Rust's newer scheme, and C++'s parameter packs and conversions. Each
 * of these, and each reference back, can at most double the work. Letters inside an identifier may
 * be counted too, which only costs time. */
static bool may_stall(const char *symbol)
{
    static const char silent[][3] = {"Dp", "sp", "sZ", "sP", "cv"};
    size_t constructs = 0, references = 0;
    for (const char *at = symbol; *at; at++) {
        for (size_t i = 0; i < ARRAY_COUNT(silent); i++)
            constructs += at[0] == silent[i][0] && at[1] == silent[i][1];
        references += *at == '_' && at > symbol
                   && (text_is_digit(at[-1]) || (at[-1] >= 'A' && at[-1] <= 'Z'));
    }
    return text_starts(symbol, "_R")
        || (constructs && constructs + references > HARMLESS_DOUBLINGS);
}

static void write_name_in_child(struct name *name, const char *symbol, int options)
{
    struct name *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        signal(SIGVTALRM, SIG_DFL);
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = MICROSECOND_LIMIT}, NULL);
        write_name(shared, symbol, options);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    *name = *shared;
    munmap(shared, sizeof *shared);
}

static const char *demangle_with(struct arena *arena, const char *symbol, int options)
{
    if (!text_starts(symbol, "_Z") && !text_starts(symbol, "_R"))
        return symbol;
    if (strnlen(symbol, NAME_LIMIT) == NAME_LIMIT)
        return symbol;
    struct name name = {0};
    (may_stall(symbol) ? write_name_in_child : write_name)(&name, symbol, options);
    return name.is_whole && name.length ? arena_substring(arena, name.text, name.length) : symbol;
}

const char *demangle(struct arena *arena, const char *symbol)
{
    return demangle_with(arena, symbol, DMGL_ANSI | DMGL_PARAMS);
}

const char *demangle_without_parameters(struct arena *arena, const char *symbol)
{
    return demangle_with(arena, symbol, DMGL_ANSI);
}
