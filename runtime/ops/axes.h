/* The part of a descriptor that says how windows slide over images, which conv2d and pool2d share. */
#ifndef TW_AXES_H
#define TW_AXES_H

#include "core/plan.h"

/* Where a layout has the dimensions of NHWC. */
enum { TW_IMAGES = TW_MAX_RANK - 4, TW_HEIGHT, TW_WIDTH, TW_CHANNELS };

typedef struct tw_window_request {
    uint32_t flags;
    const size_t *stride, *dilation, *padding;
    const size_t *taps;    /* the window's height and width */
    const char *taps_name; /* and for messages, the array that has those from first_index on */
    size_t first_index;
} tw_window_request;

/* The fields that have the same names in both descriptors. */
#define TW_WINDOW_FIELDS(desc) (desc)->flags, (desc)->stride, (desc)->dilation, (desc)->padding

/* tw_read_tensor, for one of rank 4 whose channels are dense. */
TW_PRIVATE tw_status tw_read_images(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout);

/* Fills in the axes y and x. Fails unless out has as many images as a, and the height and width that the windows give.
 */
TW_PRIVATE tw_status tw_read_axes(const tw_report *report, const tw_window_request *request, const tw_layout *a,
                                  const tw_layout *out, tw_axis *y, tw_axis *x);

#endif
