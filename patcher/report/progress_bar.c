#include "patcher/report/progress_bar.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "patcher/base/escape.h"
#include "patcher/base/path.h"

enum { CELLS = 24, BAR_WIDTH = CELLS + 9, USUAL_COLUMNS = 80 };

/* A line that wraps cannot be drawn over. */
static int label_length(const struct buffer *label)
{
    struct winsize size;
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
    size_t length = MIN_OF(label->size, (size_t)MAX_OF(columns - BAR_WIDTH, 0));
    while (length && (label->data[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

static void draw(struct progress_bar *bar)
{
    int percent =
        bar->done < bar->total ? (int)((double)bar->done * 100 / (double)bar->total) : 100;
    if (percent == bar->shown_percent)
        return;
    char cells[CELLS + 1] = "";
    for (int i = 0; i < CELLS; i++)
        cells[i] = i < percent * CELLS / 100 ? '#' : '-';
    fprintf(stderr, "\r[%s] %3d%% %.*s\033[K", cells, percent, label_length(&bar->label),
            buffer_text(&bar->label));
    bar->shown_percent = percent;
    bar->visible = true;
}

static void begin(void *listener, const char *stage, const char *subject, uint64_t total)
{
    struct progress_bar *bar = listener;
    buffer_truncate(&bar->label, 0);
    buffer_printf(&bar->label, "%s ", stage);
    escape_for_terminal(&bar->label, path_name(subject));
    bar->done = 0;
    bar->total = total;
    bar->shown_percent = -1;
    draw(bar);
}

static void advance(void *listener, uint64_t amount)
{
    struct progress_bar *bar = listener;
    pthread_mutex_lock(&bar->lock);
    bar->done += amount;
    draw(bar);
    pthread_mutex_unlock(&bar->lock);
}

void progress_bar_attach(struct progress_bar *bar, struct workers *workers)
{
    pthread_mutex_init(&bar->lock, NULL);
    bar->attached = true;
    workers->begin = begin;
    workers->advance = advance;
    workers->listener = bar;
}

void progress_bar_release(struct progress_bar *bar)
{
    if (bar->visible)
        fputs("\r\033[K", stderr);
    if (bar->attached)
        pthread_mutex_destroy(&bar->lock);
    buffer_release(&bar->label);
    *bar = (struct progress_bar){0};
}
