#include "plot.h"

#include <math.h>
#include <string.h>

enum { LEFT = 64, RIGHT = 544, TOP = 16, BOTTOM = 376 };

static const char *const marks[] = {"&#9679;", "&#9650;", "&#9632;", "&#9670;", "&#9660;", "&#10010;"};

void put_text(FILE *page, const char *text)
{
    for (; *text != '\0'; text++)
        fprintf(page, strchr("<>&\"'", *text) != NULL ? "&#%d;" : "%c", *text);
}

void plot_include(plot_axis *axis, double value)
{
    axis->least = axis->most == 0 ? value : fmin(axis->least, value);
    axis->most = fmax(axis->most, value);
}

static double place(const plot_axis *axis, double value, double first, double last)
{
    return first + (last - first) * log(value / axis->least) / log(axis->most / axis->least);
}

static void put_power(FILE *page, int exponent)
{
    if (exponent > 3)
        fprintf(page, "10<tspan dy=-5 font-size=9>%d</tspan></text>\n", exponent);
    else
        fprintf(page, "%g</text>\n", pow(10, exponent));
}

void plot_open(plot *x, const char *description)
{
    const int first[] = {(int)floor(log10(x->x.least)), (int)floor(log10(x->y.least))};
    const int last[] = {(int)floor(log10(x->x.most)) + 1, (int)floor(log10(x->y.most)) + 1};
    x->x = (plot_axis){x->x.title, pow(10, first[0]), pow(10, last[0])};
    x->y = (plot_axis){x->y.title, pow(10, first[1]), pow(10, last[1])};
    fprintf(x->page, "<svg viewBox='0 0 564 420' role=img aria-label='%s'>\n", description);
    for (int exponent = first[0]; exponent <= last[0]; exponent++) {
        const double at = place(&x->x, pow(10, exponent), LEFT, RIGHT);
        fprintf(x->page, "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d text-anchor=middle>", at, TOP, BOTTOM, at,
                BOTTOM + 18);
        put_power(x->page, exponent);
    }
    for (int exponent = first[1]; exponent <= last[1]; exponent++) {
        const double at = place(&x->y, pow(10, exponent), BOTTOM, TOP);
        fprintf(x->page, "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>", LEFT, at, RIGHT,
                LEFT - 6, at + 4);
        put_power(x->page, exponent);
    }
    fprintf(x->page, "<text x=%d y=414 text-anchor=middle>%s</text>\n", (LEFT + RIGHT) / 2, x->x.title);
    fprintf(x->page, "<text transform='translate(14 %d) rotate(-90)' text-anchor=middle>%s</text>\n",
            (TOP + BOTTOM) / 2, x->y.title);
}

void plot_point(const plot *x, double at_x, double at_y, int series, const char *label)
{
    fprintf(x->page, "<text class='mark s%d' x=%.1f y=%.1f>%s<title>", series, place(&x->x, at_x, LEFT, RIGHT),
            place(&x->y, at_y, BOTTOM, TOP), marks[series]);
    put_text(x->page, label);
    fputs("</title></text>\n", x->page);
}

void plot_line(const plot *x, double slope, double level, const char *label)
{
    const double from = slope != 0 ? fmax(x->x.least, x->y.least / slope) : x->x.least;
    const double to = slope != 0 ? fmin(x->x.most, x->y.most / slope) : x->x.most;
    const double x0 = place(&x->x, from, LEFT, RIGHT), y0 = place(&x->y, slope * from + level, BOTTOM, TOP);
    const double x1 = place(&x->x, to, LEFT, RIGHT), y1 = place(&x->y, slope * to + level, BOTTOM, TOP);
    if (from >= to)
        return;
    fprintf(x->page, "<path class=%s d='M%.1f %.1fL%.1f %.1f'/>\n", label != NULL ? "line" : "band", x0, y0, x1, y1);
    if (label != NULL)
        fprintf(x->page, "<text transform='translate(%.1f %.1f) rotate(%.1f)' x=-12 y=%d text-anchor=end>%s</text>\n",
                x1, y1, atan2(y1 - y0, x1 - x0) * 57.3, slope != 0 ? 16 : -5, label);
}

void plot_close(const plot *x, const char *const names[], int count)
{
    fputs("</svg>\n<p class=legend>", x->page);
    for (int series = 0; series < count; series++)
        if (names[series] != NULL)
            fprintf(x->page, "<span><b class=s%d>%s</b> %s</span> ", series, marks[series], names[series]);
    fputs("</p>\n", x->page);
}
