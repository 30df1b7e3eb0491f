// OpenCV's core module. It reads its CPU features when it is loaded, so tw-bench sets its environment first.
#include "../peer.h"

#include <opencv2/core.hpp>

namespace
{

cv::Mat a, b, out;

int depth_of(tw_type type)
{
    static const int depths[] = {0, CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32S, CV_16U, CV_32F, CV_64F};
    return depths[type];
}

const char *open_opencv(uint32_t isas)
{
    cv::setNumThreads(0);
    return isas != TW_ISA_SCALAR ? "OpenCV " CV_VERSION : nullptr;
}

bool prepare(const bench_problem *x)
{
    if (x->op != BENCH_TRANSPOSE && (x->op != BENCH_MUL || x->type == TW_F16 || x->type == TW_S32))
        return false;
    const int rows = static_cast<int>(x->rows), cols = static_cast<int>(x->cols), depth = depth_of(x->type);
    a = cv::Mat(rows, cols, depth, const_cast<void *>(x->a));
    b = x->op == BENCH_MUL ? cv::Mat(rows, cols, depth, const_cast<void *>(x->b)) : cv::Mat();
    out = x->op == BENCH_MUL ? cv::Mat(rows, cols, depth, x->out) : cv::Mat(cols, rows, depth, x->out);
    return true;
}

void run(const bench_problem *x)
{
    if (x->op == BENCH_TRANSPOSE)
        cv::transpose(a, out);
    else
        cv::multiply(a, b, out, 1.0 / (x->rounding == TW_ROUND_DIV255 ? 255 : 1 << x->shift));
}

} // namespace

const bench_peer bench_plugin = {open_opencv, {{prepare, run}}};
