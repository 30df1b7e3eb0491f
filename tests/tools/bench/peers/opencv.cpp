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

// A thin transpose is also an image's channels, split into planes or merged from them.
cv::Mat image;
std::vector<cv::Mat> planes;

bool prepare_channels(const bench_problem *x)
{
    const bool splits = x->cols < x->rows;
    const int pixels = static_cast<int>(std::max(x->rows, x->cols)), depth = depth_of(x->type);
    const int channels = static_cast<int>(std::min(x->rows, x->cols));
    if (x->op != BENCH_TRANSPOSE || channels > 16)
        return false;
    void *a_data = const_cast<void *>(x->a);
    image = cv::Mat(1, pixels, CV_MAKETYPE(depth, channels), splits ? a_data : x->out);
    const cv::Mat all(channels, pixels, depth, splits ? x->out : a_data);
    planes.clear();
    for (int channel = 0; channel < channels; channel++)
        planes.push_back(all.row(channel));
    return true;
}

void run_channels(const bench_problem *x)
{
    if (x->cols < x->rows)
        cv::split(image, planes.data());
    else
        cv::merge(planes.data(), planes.size(), image);
}

} // namespace

const bench_peer bench_plugin = {open_opencv, {{prepare, run}, {prepare_channels, run_channels}}};
