/* Plots with two logarithmic axes, as SVG within a page. */
#ifndef TESTS_PLOT_H
#define TESTS_PLOT_H

#include <stdio.h>

typedef struct plot_axis {
    const char *title;
    double least, most; /* of the data; the axis goes on to whole powers of ten */
} plot_axis;

typedef struct plot {
    FILE *page;
    plot_axis x, y;
} plot;

/* Writes text that stays text. */
void put_text(FILE *page, const char *text);

void plot_include(plot_axis *axis, double value);
void plot_open(plot *x, const char *description);

/* `series` chooses the colour and the shape. */
void plot_point(const plot *x, double at_x, double at_y, int series, const char *label);

/* The part of y = slope * x + level that is within the plot; one of the two is 0. The label may be NULL. */
void plot_line(const plot *x, double slope, double level, const char *label);

/* The names are by series, and NULL for those that are not in it. */
void plot_close(const plot *x, const char *const names[], int count);

#endif
