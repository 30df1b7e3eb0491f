/* What the trials of conv2d and pool2d share: their windows, drawn at random or read from a case. */
#ifndef TESTS_WINDOWS_H
#define TESTS_WINDOWS_H

#include "operand.h"

typedef struct windows {
    uint32_t flags;
    size_t taps[2], stride[2], dilation[2], padding[4];
    size_t size[2], outputs[2];
} windows;

/* Copies what has the same names in both descriptors. */
#define APPLY_WINDOWS(to, from)                                                         \
    ((to).flags |= (from).flags, memcpy((to).stride, (from).stride, sizeof(to).stride), \
     memcpy((to).dilation, (from).dilation, sizeof(to).dilation),                       \
     memcpy((to).padding, (from).padding, sizeof(to).padding))

/* With about `width` outputs in a line. If `must_reach`, every window has a tap within the image. */
windows random_windows(size_t width, bool must_reach);

/* Square windows of the kind that networks have. */
windows same_windows(size_t taps, size_t stride, size_t height, size_t width);

/* Without the sizes of the images. */
windows case_windows(const test_case *given);

void describe_windows(const windows *x);

/* One with dense channels. */
operand_layout random_image_layout(void);

#endif
