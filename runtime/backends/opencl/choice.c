/* Chooses a matmul's kernel, and into how many parts its K is split. The costs are cycles of one compute unit, and are
 * fitted to an H100. On another device they still rank the tiles by how well those fill it. */
#include "matmul.h"

enum {
    TW_CL_PART_GRANULE = 128, /* elements of K: whole stages and vectors for every schedule */
    TW_CL_MOST_PARTS = 256,
    TW_CL_MOST_PARTIAL_BYTES = 64 << 20,
    TW_CL_BUSY_ITEMS = 512,   /* on each compute unit, that keep its memory busy */
    TW_CL_BYTES_A_CYCLE = 13, /* from memory, for each compute unit */
    TW_CL_OUTPUTS_A_CYCLE = 3,
    TW_CL_JOIN_CYCLES = 7000
};

static bool suits_tensor_cores(const tw_cl_strides *x, int64_t stride, int64_t spacing, size_t element, int32_t flip)
{
    const int64_t starts = x->offset | x->batch[0] | x->batch[1] | x->batch[2] | x->batch[3] | stride;
    return flip == 0 && spacing == (int64_t)element && starts % 16 == 0 && stride == (int32_t)stride;
}

TW_PRIVATE uint32_t tw_cl_needed_copies(const tw_cl_matmul *x, size_t element, bool *is_b_across)
{
    const bool reads_a = suits_tensor_cores(&x->a, x->a.row, x->a.col, element, x->a_flip);
    const bool reads_b = suits_tensor_cores(&x->b, x->b.col, x->b.row, element, x->b_flip);
    *is_b_across = !reads_b && element == 2 && suits_tensor_cores(&x->b, x->b.row, x->b.col, element, 0);
    return (reads_a ? 0 : 1U) | (reads_b || *is_b_across ? 0 : 2U);
}

static double outputs_of(const tw_matmul_problem *problem)
{
    return (double)tw_batch_count(problem->batch) * (double)problem->m * (double)problem->n;
}

/* A part stores its accumulators as if they were out, and s16 has no out of 64 bits. */
static size_t most_parts(const tw_matmul_problem *problem, bool is_lean)
{
    const double room = (double)TW_CL_MOST_PARTIAL_BYTES / (outputs_of(problem) * (double)tw_cl_word_size(problem));
    const size_t most = tw_min(problem->k / TW_CL_PART_GRANULE, TW_CL_MOST_PARTS);
    return is_lean || problem->a_type == TW_S16 ? 1 : tw_max(room < (double)most ? (size_t)room : most, 1);
}

static tw_cl_choice in_parts(const tw_cl_kernel *kernel, size_t k, size_t parts)
{
    const size_t part_k = parts > 1 ? tw_round_up(tw_divide_up(k, parts), TW_CL_PART_GRANULE) : k;
    return (tw_cl_choice){.kernel = kernel, .parts = parts > 1 ? tw_divide_up(k, part_k) : 1, .part_k = part_k};
}

static double cycles_of_tiles(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                              tw_cl_choice choice)
{
    const tw_cl_kernel *kernel = choice.kernel;
    const bool is_tensor = kernel->traits & TW_CL_ON_TENSOR_CORES;
    const size_t groups = (size_t)tw_cl_count_tiles(x->shape, kernel->rows, kernel->cols) * choice.parts;
    const double rounds = tw_trips(groups, cl->compute_units), area = (double)kernel->rows * kernel->cols;

    /* A compute unit with too few work-items waits for their loads. */
    const double items = rounds * kernel->group_size,
                 filled = is_tensor || items >= 256 ? 1 : 0.35 + 0.65 * items / 256;
    const double busy =
        rounds * (area * (double)choice.part_k / (kernel->speed * filled) + area / (double)TW_CL_OUTPUTS_A_CYCLE);
    /* The partial accumulators stay in L2, where a byte costs half. */
    const double joining = choice.parts > 1 ? outputs_of(problem) * 2 * (double)(choice.parts + 1) : 0;
    const double read = (double)tw_batch_count(problem->batch) * (double)(problem->m + problem->n) * (double)problem->k;
    const double bandwidth = (double)(cl->compute_units * TW_CL_BYTES_A_CYCLE);
    return tw_larger(busy, read * problem->element / bandwidth) + 0.1 * busy +
           (choice.parts > 1 ? (double)TW_CL_JOIN_CYCLES + joining / bandwidth + 12.0 * (double)choice.parts : 0);
}

static tw_cl_choice choose_tiles(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                                 unsigned role, bool is_lean)
{
    bool is_b_across = false;
    if (role != TW_CL_TILED)
        tw_cl_needed_copies(x, problem->element, &is_b_across);
    tw_cl_choice best = {0};
    double least = tw_infinity();
    const size_t most = most_parts(problem, is_lean);
    for (const tw_cl_kernel *kernel = NULL;
         (kernel = tw_cl_next_kernel(cl, kernel, role, tw_cl_variant_of(problem)));) {
        if (((kernel->traits & TW_CL_READS_B_ACROSS) != 0) != is_b_across)
            continue;
        const size_t tiles = tw_max((size_t)tw_cl_count_tiles(x->shape, kernel->rows, kernel->cols), 1);
        for (size_t halves = 0, tried = 0; halves <= (tiles < 8 * cl->compute_units ? 16 : 0);
             halves += halves < 2 ? 1 : 2) {
            /* The parts that fill the device so many half times. */
            const size_t parts = tw_max(tw_min(halves * cl->compute_units / (2 * tiles), most), 1);
            if (parts == tried)
                continue;
            const tw_cl_choice choice = in_parts(kernel, problem->k, tried = parts);
            const double cycles = cycles_of_tiles(cl, problem, x, choice);
            best = cycles < least ? choice : best;
            least = cycles < least ? cycles : least;
        }
    }
    return best;
}

/* The parts that it takes for `items` work-items to keep the device busy, if each still has `least_k` to do. */
static size_t parts_to_fill(const tw_cl *cl, const tw_matmul_problem *problem, size_t items, size_t least_k,
                            bool is_lean)
{
    const size_t wanted = TW_CL_BUSY_ITEMS * cl->compute_units / items;
    return tw_max(tw_min(tw_min(wanted, problem->k / least_k), most_parts(problem, is_lean)), 1);
}

/* Neighbouring work-items go along K if that is the dense direction. Further ones share K until the device is busy. */
static tw_cl_choice choose_skinny(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                                  bool is_lean)
{
    const tw_variant variant = tw_cl_variant_of(problem);
    const tw_cl_kernel *kernel = tw_cl_next_kernel(cl, NULL, TW_CL_SKINNY, variant);
    for (const tw_cl_kernel *lower = kernel; lower != NULL; lower = tw_cl_next_kernel(cl, lower, TW_CL_SKINNY, variant))
        kernel = lower->rows >= tw_min(problem->m, problem->n) ? lower : kernel;
    if (kernel == NULL)
        return (tw_cl_choice){0};
    const size_t blocks = (size_t)tw_cl_count_skinny(x->shape, kernel->rows, kernel->cols);
    const size_t most =
        tw_min(tw_min((size_t)TW_CL_K_LANES << (kernel->rows > 1), cl->max_group_size), problem->k / kernel->cols);
    size_t lanes = 1;
    while (2 * lanes <= most &&
           ((x->is_along_k && lanes < 8) || blocks * lanes < 2 * cl->compute_units * TW_CL_BUSY_ITEMS))
        lanes *= 2;
    tw_cl_choice choice =
        in_parts(kernel, problem->k, parts_to_fill(cl, problem, blocks * lanes, 4 * lanes * kernel->cols, is_lean));
    choice.k_lanes = lanes;
    return choice;
}

static tw_cl_choice choose_in_role(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                                   unsigned role, bool is_lean)
{
    if (role == TW_CL_SKINNY)
        return choose_skinny(cl, problem, x, is_lean);
    if (role == TW_CL_PANELS)
        return in_parts(tw_cl_next_kernel(cl, NULL, role, tw_cl_variant_of(problem)), problem->k,
                        parts_to_fill(cl, problem, (size_t)tw_cl_count_tiles(x->shape, 4, 4), 1024, is_lean));
    /* The tensor cores' kernels count in 32 bits, and wgmma has no way to start from an empty K. */
    const bool fits = problem->k < 1U << 28 && tw_cl_count_tiles(x->shape, 64, 64) < 1U << 30;
    if (role != TW_CL_TILED && (!fits || (role == TW_CL_WGMMA && (problem->k == 0 || !cl->has_tensor_cores))))
        return (tw_cl_choice){0};
    return choose_tiles(cl, problem, x, role, is_lean);
}

TW_PRIVATE tw_cl_choice tw_cl_choose(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                                     bool is_lean)
{
    const size_t least = tw_min(problem->m, problem->n);
    bool is_b_across;
    const uint32_t copies = tw_cl_needed_copies(x, problem->element, &is_b_across);
    const bool copies_the_larger = copies & (problem->m <= problem->n ? 2 : 1);
    const bool suits_skinny = least == 1 && (problem->element > 1 || problem->k < 1024);
    const bool may_use_tensor =
        cl->has_tensor_cores && !is_lean && (least > TW_CL_SKINNY_SIDE || !(suits_skinny || copies_the_larger));
    const unsigned roles[] = {
        cl->schedule != NULL && !is_lean ? cl->role : 0,
        may_use_tensor ? TW_CL_WGMMA : 0,
        may_use_tensor ? TW_CL_TENSOR : 0,
        least <= TW_CL_SKINNY_SIDE ? TW_CL_SKINNY : 0,
        least > TW_CL_SKINNY_SIDE && (cl->has_fast_local_memory || is_lean) ? TW_CL_TILED : 0,
        is_lean ? TW_CL_SKINNY : TW_CL_PANELS,
    };
    tw_cl_choice choice = {0};
    for (size_t at = 0; at < sizeof roles / sizeof *roles && choice.kernel == NULL; at++) {
        choice = roles[at] != 0 ? choose_in_role(cl, problem, x, roles[at], is_lean) : choice;
        const bool needs_some_k = cl->role == TW_CL_TENSOR || cl->role == TW_CL_WGMMA;
        if (roles[0] != 0 && !(needs_some_k && problem->k == 0)) /* a forced schedule has no alternative */
            break;
    }
    return choice;
}

TW_PRIVATE const tw_cl_kernel *tw_cl_stand_in(const tw_cl *cl, const tw_cl_kernel *kernel)
{
    const tw_cl_kernel *other = NULL;
    while ((other = tw_cl_next_kernel(cl, other, TW_CL_TENSOR, kernel->variant)) != NULL)
        if (other->traits == (kernel->traits & ~TW_CL_FOR_SM90A) && other->rows <= kernel->rows &&
            other->cols <= kernel->cols)
            break;
    return other;
}
