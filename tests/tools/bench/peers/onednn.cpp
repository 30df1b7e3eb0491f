// oneDNN 3. Each of its matmul strategies leads on some shape. Weights are reordered once, into the layout it prefers.
#include "../peer.h"

#include <dnnl.hpp>
#include <omp.h>
#include <string>

namespace
{

using dnnl::memory;
using tag = memory::format_tag;

// A primitive with its arguments, in the form that costs the least to run.
struct call {
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream{engine};
    dnnl::primitive primitive;
    std::vector<memory> memories;
    std::vector<dnnl_exec_arg_t> arguments;

    void take(int role, const memory::desc &layout, const void *data)
    {
        memories.emplace_back(layout, engine, const_cast<void *>(data));
        arguments.push_back({role, memories.back().get()});
    }

    void take_weights(const memory::desc &wanted, const memory::desc &layout, const void *data)
    {
        if (wanted == layout)
            return take(DNNL_ARG_WEIGHTS, layout, data);
        memory plain(layout, engine, const_cast<void *>(data));
        take(DNNL_ARG_WEIGHTS, wanted, DNNL_MEMORY_ALLOCATE);
        dnnl::reorder(plain, memories.back()).execute(stream, plain, memories.back());
    }
};

enum { MATMUL, CONVOLUTION, POOL, REORDER, CALLS };
call *calls[CALLS];

call &start(int which)
{
    delete calls[which];
    return *(calls[which] = new call);
}

template <int which> void run(const bench_problem *)
{
    const call &x = *calls[which];
    dnnl_primitive_execute(x.primitive.get(), x.stream.get(), static_cast<int>(x.arguments.size()), x.arguments.data());
}

bool has_avx512;

const char *open_onednn(uint32_t isas)
{
    omp_set_num_threads(1);
    has_avx512 = (isas & TW_ISA_AVX512) != 0;
    if (!(isas & (TW_ISA_AVX512VNNI | TW_ISA_AVX512BF16)))
        dnnl::set_max_cpu_isa(isas & TW_ISA_AVXVNNI  ? dnnl::cpu_isa::avx2_vnni
                              : isas & TW_ISA_AVX512 ? dnnl::cpu_isa::avx512_core
                                                     : dnnl::cpu_isa::avx2);
    static const std::string name =
        "oneDNN " + std::to_string(DNNL_VERSION_MAJOR) + "." + std::to_string(DNNL_VERSION_MINOR);
    return isas & TW_ISA_AVX2 ? name.c_str() : nullptr;
}

// The scales multiply the accumulators, and its bias is added after them.
dnnl::primitive_attr quantise(call &to, const bench_problem *x, const memory::desc &bias_layout, int channel_mask)
{
    static std::vector<float> scales, bias;
    scales.resize(x->cols);
    bias.resize(x->cols);
    for (size_t j = 0; j < x->cols; j++) {
        scales[j] = x->qa.scale * x->b_scales[j] / x->qout.scale;
        bias[j] = float(x->bias[j]) * scales[j];
    }
    const memory::desc floats({x->is_per_channel ? memory::dim(x->cols) : 1}, memory::data_type::f32, tag::a);
    const memory::desc one_int({1}, memory::data_type::s32, tag::a);
    dnnl::primitive_attr attributes;
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, x->is_per_channel ? channel_mask : 0);
    attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
    attributes.set_zero_points_mask(DNNL_ARG_DST, 0);
    to.take(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, floats, scales.data());
    to.take(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, one_int, &x->qa.zero_point);
    to.take(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST, one_int, &x->qout.zero_point);
    to.take(DNNL_ARG_BIAS, bias_layout, bias.data());
    return attributes;
}

memory::data_type type_of(uint32_t type)
{
    return type == TW_F32    ? memory::data_type::f32
           : type == TW_BF16 ? memory::data_type::bf16
           : type == TW_U8   ? memory::data_type::u8
                             : memory::data_type::s8;
}

// It has no bf16 without AVX-512.
bool is_bf16_layer(const bench_problem *x)
{
    return bench_is_bf16_layer(x) && has_avx512;
}

bool prepare_matmul(const bench_problem *x)
{
    const bool is_layer = bench_is_s8_layer(x);
    if (!is_layer && !bench_is_sgemm(x) && !is_bf16_layer(x))
        return false;
    const auto m = memory::dim(x->rows), n = memory::dim(x->cols), k = memory::dim(x->depth);
    const auto type = type_of(x->type), out_type = type_of(is_layer ? TW_S8 : TW_F32);
    const auto matrices = [&](memory::data_type of, memory::dim rows, memory::dim cols, bool transposed) {
        return x->batch == 1 ? memory::desc({rows, cols}, of, transposed ? tag::ba : tag::ab)
                             : memory::desc({memory::dim(x->batch), rows, cols}, of, transposed ? tag::acb : tag::abc);
    };
    const memory::desc a = matrices(type, m, k, false), b = matrices(type, k, n, x->transposed_b),
                       out = matrices(out_type, m, n, false);
    call &to = start(MATMUL);
    const memory::desc bias = is_layer ? memory::desc({1, n}, memory::data_type::f32, tag::ab) : memory::desc();
    const dnnl::primitive_attr attributes = is_layer ? quantise(to, x, bias, 2) : dnnl::primitive_attr();
    const dnnl::matmul::primitive_desc plan(to.engine, a, x->packed_b ? memory::desc({k, n}, type, tag::any) : b, bias,
                                            out, attributes);
    to.primitive = dnnl::matmul(plan);
    to.take(DNNL_ARG_SRC, a, x->a);
    to.take_weights(plan.weights_desc(), b, x->b);
    to.take(DNNL_ARG_DST, out, x->out);
    return true;
}

// One pixel for each row.
bool prepare_convolution(const bench_problem *x)
{
    const bool is_layer = bench_is_s8_layer(x);
    if ((!is_layer && !bench_is_sgemm(x) && !is_bf16_layer(x)) || !x->packed_b || !x->transposed_b)
        return false;
    const auto m = memory::dim(x->rows), n = memory::dim(x->cols), k = memory::dim(x->depth);
    const auto type = type_of(x->type), out_type = type_of(is_layer ? TW_S8 : TW_F32);
    const memory::desc a({1, k, 1, m}, type, tag::nhwc), out({1, n, 1, m}, out_type, tag::nhwc);
    const memory::desc bias = is_layer ? memory::desc({n}, memory::data_type::f32, tag::a) : memory::desc();
    call &to = start(CONVOLUTION);
    const dnnl::convolution_forward::primitive_desc plan(
        to.engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, a,
        {{n, k, 1, 1}, type, tag::any}, bias, out, {1, 1}, {0, 0}, {0, 0},
        is_layer ? quantise(to, x, bias, 1) : dnnl::primitive_attr());
    to.primitive = dnnl::convolution_forward(plan);
    to.take(DNNL_ARG_SRC, a, x->a);
    to.take_weights(plan.weights_desc(), {{n, k, 1, 1}, type, tag::oihw}, x->b);
    to.take(DNNL_ARG_DST, out, x->out);
    return true;
}

memory::desc images(const tw_tensor &x)
{
    const auto type = type_of(x.type);
    const auto side = [&](size_t d) { return memory::dim(x.shape[d]); };
    return x.rank == 4 ? memory::desc({1, side(3), side(1), side(2)}, type, tag::nhwc)
                       : memory::desc({side(1), side(2)}, type, tag::ab);
}

bool prepare_windows(const bench_problem *x)
{
    if (!bench_is_layer_of(x, "conv2d"))
        return false;
    const tw_conv2d_desc *d = &x->layer.conv2d;
    const bool is_depthwise = (d->flags & TW_DEPTHWISE) != 0, is_float = x->type == TW_F32;
    const auto n = memory::dim(x->cols), height = memory::dim(d->b.shape[1]), width = memory::dim(d->b.shape[2]);
    const memory::dims filter = is_depthwise ? memory::dims{n, 1, 1, height, width}
                                             : memory::dims{n, memory::dim(d->a.shape[3]), height, width};
    const memory::desc a = images(d->a), out = images(d->out), bias({n}, memory::data_type::f32, tag::a);
    const auto padding = [&](bool is_after) {
        return memory::dims{memory::dim(bench_padding(d, 0, is_after)), memory::dim(bench_padding(d, 1, is_after))};
    };
    call &to = start(CONVOLUTION);
    const dnnl::convolution_forward::primitive_desc plan(
        to.engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto, a,
        {filter, a.get_data_type(), tag::any}, bias, out, {memory::dim(d->stride[0]), memory::dim(d->stride[1])},
        padding(false), padding(true), is_float ? dnnl::primitive_attr() : quantise(to, x, bias, is_depthwise ? 3 : 1));
    to.primitive = dnnl::convolution_forward(plan);
    if (is_float)
        to.take(DNNL_ARG_BIAS, bias, x->bias);
    to.take(DNNL_ARG_SRC, a, x->a);
    to.take_weights(plan.weights_desc(), {filter, a.get_data_type(), is_depthwise ? tag::hwigo : tag::ohwi}, x->b);
    to.take(DNNL_ARG_DST, out, x->out);
    return true;
}

bool prepare_pool(const bench_problem *x)
{
    if (!bench_is_layer_of(x, "pool2d"))
        return false;
    const tw_pool2d_desc *d = &x->layer.pool2d;
    call &to = start(POOL);
    to.primitive = dnnl::pooling_forward({to.engine,
                                          dnnl::prop_kind::forward_inference,
                                          dnnl::algorithm::pooling_avg_exclude_padding,
                                          images(d->a),
                                          images(d->out),
                                          {1, 1},
                                          {memory::dim(d->window[0]), memory::dim(d->window[1])},
                                          {0, 0},
                                          {0, 0},
                                          {0, 0}});
    to.take(DNNL_ARG_SRC, images(d->a), x->a);
    to.take(DNNL_ARG_DST, images(d->out), x->out);
    return true;
}

bool is_one_sgemm(const bench_problem *x)
{
    return bench_is_sgemm(x) && x->batch == 1;
}

void run_sgemm(const bench_problem *x)
{
    const auto m = memory::dim(x->rows), n = memory::dim(x->cols), k = memory::dim(x->depth);
    dnnl_sgemm('N', x->transposed_b ? 'T' : 'N', m, n, k, 1, static_cast<const float *>(x->a), k,
               static_cast<const float *>(x->b), x->transposed_b ? k : n, 0, static_cast<float *>(x->out), n);
}

bool prepare_reorder(const bench_problem *x)
{
    if (x->op != BENCH_TRANSPOSE || (x->type != TW_U8 && x->type != TW_F32))
        return false;
    const memory::dims shape = {memory::dim(x->rows), memory::dim(x->cols)};
    const auto type = x->type == TW_U8 ? memory::data_type::u8 : memory::data_type::f32;
    call &to = start(REORDER);
    to.take(DNNL_ARG_FROM, {shape, type, tag::ab}, x->a);
    to.take(DNNL_ARG_TO, {shape, type, tag::ba}, x->out);
    to.primitive = dnnl::reorder(to.memories[0], to.memories[1]);
    return true;
}

} // namespace

const bench_peer bench_plugin = {open_onednn,
                                 {{prepare_matmul, run<MATMUL>},
                                  {prepare_convolution, run<CONVOLUTION>},
                                  {prepare_windows, run<CONVOLUTION>},
                                  {prepare_pool, run<POOL>},
                                  {is_one_sgemm, run_sgemm},
                                  {prepare_reorder, run<REORDER>}}};
