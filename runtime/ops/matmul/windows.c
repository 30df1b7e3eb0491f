/* Packs a block of a convolution's A, which is never made whole. A row of A is cut into runs that each lie together in
 * the input: a row of the window where its taps are adjacent, and otherwise one tap. Each run is converted for a whole
 * line of out at once, and then whatever of it is padding is overwritten. A run that is shorter than a vector is
 * converted as a whole one, which spills into the next run, or into the spare end of the row. */
#include "windows.h"

/* One run, for `count` consecutive pixels of a line. */
typedef struct tw_runs {
    char *to;
    int64_t count, length;
    int64_t offset, step;      /* in a, of the first pixel's run and from one pixel's to the next */
    int64_t position, advance; /* the same within its row of the image, were that dense and of one group */
} tw_runs;

/* Eight bytes of padding, in the type that the microkernels read. */
static uint64_t padding_of(const tw_matmul_state *x)
{
    const uint64_t zero = (uint8_t)x->plan->bytes.a_zero;
    return zero * (x->kernel->a_size == 1 ? UINT64_C(0x0101010101010101) : UINT64_C(0x0001000100010001));
}

TW_INLINE void write_padding(char *to, size_t bytes, uint64_t padding)
{
    const uint64_t piece[] = {padding, padding, padding, padding};
    for (; bytes > sizeof piece; bytes -= sizeof piece, to += sizeof piece)
        memcpy(to, piece, sizeof piece);
    if (bytes != 0)
        tw_copy_rows(to, 0, piece, 0, 1, bytes);
}

static int64_t limited_to(int64_t x, int64_t most)
{
    return x < 0 ? 0 : x > most ? most : x;
}

/* These two count the elements of a pixel's run that lie before the image, and after it. */
static int64_t padding_before(const tw_runs *runs, int64_t pixel)
{
    return limited_to(-(runs->position + pixel * runs->advance), runs->length);
}

static int64_t padding_after(const tw_runs *runs, int64_t pixel, int64_t row_length)
{
    return limited_to(runs->position + pixel * runs->advance + runs->length - row_length, runs->length);
}

static char *place_of(const tw_matmul_state *x, const tw_runs *runs, int64_t pixel, int64_t element)
{
    return runs->to + ((size_t)pixel * x->plan->blocking.a_row + (size_t)element) * x->kernel->a_size;
}

static void convert_runs(const tw_matmul_state *x, const tw_runs *runs, int64_t pixel, int64_t count, int64_t first,
                         int64_t length)
{
    if (count > 0 && length > 0)
        tw_convert_runs(x, place_of(x, runs, pixel, first), x->plan->blocking.a_row,
                        (const char *)x->operands->a + (runs->offset + pixel * runs->step + first) * x->element,
                        count > 1 ? (ptrdiff_t)runs->step : 0, (size_t)count, (size_t)length);
}

/* Whether `length` elements from the start of a pixel's run all belong to a, if only to other pixels. */
static bool is_readable(const tw_convolution *c, const tw_runs *runs, int64_t pixel, int64_t length)
{
    const int64_t start =
        c->dense_elements != 0 ? runs->offset + pixel * runs->step : runs->position + pixel * runs->advance;
    return start >= 0 && start + length <= (c->dense_elements != 0 ? c->dense_elements : c->x.size * c->channels);
}

static void convert_what_is_inside(const tw_matmul_state *x, const tw_runs *runs, int64_t pixel, int64_t row_length)
{
    const int64_t before = padding_before(runs, pixel);
    convert_runs(x, runs, pixel, 1, before, runs->length - before - padding_after(runs, pixel, row_length));
}

static void pack_runs_in_image(const tw_matmul_state *x, const tw_runs *runs, uint64_t padding)
{
    const tw_convolution *c = &x->plan->convolution;
    const size_t a_size = x->kernel->a_size;
    const int64_t row_length = c->x.size * c->channels;
    const int64_t vector = tw_elements((ptrdiff_t)tw_vector_bytes(x->kernel), (ptrdiff_t)a_size);
    const bool spills = c->dense_elements != 0 && runs->length < vector && !tw_has_matrix_unit(x->kernel);
    const int64_t length = spills ? vector : runs->length;
    int64_t first = 0, end = runs->count;
    while (first < end && !is_readable(c, runs, first, length))
        convert_what_is_inside(x, runs, first++, row_length);
    while (first < end && !is_readable(c, runs, end - 1, length))
        convert_what_is_inside(x, runs, --end, row_length);
    convert_runs(x, runs, first, end - first, 0, length);

    for (int64_t pixel = 0, count; pixel < runs->count && (count = padding_before(runs, pixel)) != 0; pixel++)
        write_padding(place_of(x, runs, pixel, 0), (size_t)count * a_size, padding);
    for (int64_t pixel = runs->count, count; pixel-- > 0 && (count = padding_after(runs, pixel, row_length)) != 0;)
        write_padding(place_of(x, runs, pixel, runs->length - count), (size_t)count * a_size, padding);
}

/* Where a pixel of out is; or an element of K, in a row of the window. */
typedef struct tw_coordinates {
    int64_t image, y, x;
} tw_coordinates;

static void pack_line(const tw_matmul_state *x, char *to, tw_coordinates pixel, int64_t count, tw_coordinates k)
{
    const tw_convolution *c = &x->plan->convolution;
    const bool has_adjacent_taps = c->x.taps == 1 || (c->x.dilation == 1 && c->x.in_step == c->channels);
    const int64_t window_row = c->x.taps * c->channels, left = pixel.x * c->x.stride - c->x.before;
    const int64_t corner =
        pixel.image * c->image_step + tw_elements(x->a.data - (const char *)x->operands->a, x->element);
    const uint64_t padding = padding_of(x);
    tw_runs runs = {.to = to, .count = count, .step = c->x.stride * c->x.in_step, .advance = c->x.stride * c->channels};
    for (int64_t rest = (int64_t)x->depth; rest != 0; rest -= runs.length) {
        const int64_t tap = has_adjacent_taps ? 0 : k.x / c->channels, element = k.x - tap * c->channels;
        const int64_t row = pixel.y * c->y.stride - c->y.before + k.y * c->y.dilation,
                      column = left + tap * c->x.dilation;
        runs.length = limited_to((has_adjacent_taps ? window_row : c->channels) - element, rest);
        runs.position = column * c->channels + element;
        if (row >= 0 && row < c->y.size) {
            runs.offset = corner + row * c->y.in_step + column * c->x.in_step + element;
            pack_runs_in_image(x, &runs, padding);
        } else {
            for (int64_t at = 0; at < count; at++)
                write_padding(place_of(x, &runs, at, 0), (size_t)runs.length * x->kernel->a_size, padding);
        }
        runs.to = place_of(x, &runs, 0, runs.length);
        k = k.x + runs.length < window_row ? (tw_coordinates){0, k.y, k.x + runs.length}
                                           : (tw_coordinates){0, k.y + 1, 0};
    }
    for (int64_t at = 0; at < count && (x->depth & (x->kernel->depth - 1U)) != 0; at++)
        memset(place_of(x, &runs, at, 0), 0, TW_LARGEST_GROUP); /* the rest of the last group */
}

TW_PRIVATE void tw_pack_windows(tw_matmul_state *x, tw_area area)
{
    const tw_convolution *c = &x->plan->convolution;
    const size_t a_row = x->plan->blocking.a_row, window_row = (size_t)(c->x.taps * c->channels);
    const size_t width = (size_t)c->x.outputs, height = (size_t)c->y.outputs;
    const size_t first = x->first_pixel + area.i, line = first / width;
    const tw_coordinates k = {0, (int64_t)(x->p / window_row), (int64_t)(x->p % window_row)};
    tw_coordinates pixel = {(int64_t)(line / height), (int64_t)(line % height), (int64_t)(first % width)};
    char *const packed = x->workspace + x->plan->blocking.widened_a_at;
    for (size_t done = 0, count; done < area.rows; done += count) {
        count = tw_min(width - (size_t)pixel.x, area.rows - done);
        pack_line(x, packed + done * a_row * x->kernel->a_size, pixel, (int64_t)count, k);
        pixel = pixel.y + 1 < c->y.outputs ? (tw_coordinates){pixel.image, pixel.y + 1, 0}
                                           : (tw_coordinates){pixel.image + 1, 0, 0};
    }
    x->block.a = packed;
    x->block.a_row = (ptrdiff_t)a_row;
    x->block.a_step = x->kernel->depth;
    x->block.next_a = (uintptr_t)packed;
}
