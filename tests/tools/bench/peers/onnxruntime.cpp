// onnxruntime, on one thread. Each strategy is a model of one node, whose constant weights the session packs.
#include "../peer.h"

#include <cstring>
#include <memory>
#include <onnxruntime_cxx_api.h>
#include <string>
#include <vector>

namespace
{

// The wire format of protocol buffers. The field numbers below are those of onnx.proto.
using message = std::string;

message varint(uint64_t value)
{
    return value < 0x80 ? message(1, char(value)) : char(value | 0x80) + varint(value >> 7);
}

message number(int field, uint64_t value)
{
    return varint(field << 3) + varint(value);
}

message nested(int field, const message &content)
{
    return varint(field << 3 | 2) + varint(content.size()) + content;
}

enum { F32 = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, S8 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8 };
enum { S32 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32 };

using shape = std::vector<int64_t>;

message constant(const std::string &name, int type, const shape &sizes, const void *data)
{
    message tensor;
    size_t bytes = type == S8 ? 1 : 4;
    for (int64_t size : sizes) {
        tensor += number(1, size);
        bytes *= size;
    }
    return tensor + number(2, type) + nested(8, name) + nested(9, message(static_cast<const char *>(data), bytes));
}

message variable(const std::string &name, int type, const shape &sizes)
{
    message dimensions;
    for (int64_t size : sizes)
        dimensions += nested(1, number(1, size));
    return nested(1, name) + nested(2, nested(1, number(1, type) + nested(2, dimensions)));
}

// A node that reads `a` and then its constants, and writes `out`. It may have one attribute, which is set to 1.
struct node {
    std::string op, domain, attribute;
    int type;
    shape a, out;
    message inputs = nested(1, "a"), constants = "";

    void take(int constant_type, const shape &sizes, const void *data)
    {
        const std::string name = "constant" + std::to_string(inputs.size());
        inputs += nested(1, name);
        constants += nested(5, constant(name, constant_type, sizes, data));
    }

    void take(bench_quantisation x)
    {
        const int8_t zero_point = int8_t(x.zero_point);
        take(F32, {}, &x.scale);
        take(S8, {}, &zero_point);
    }

    void take_weights(const bench_problem *x, const shape &sizes)
    {
        take(S8, sizes, x->b);
        take(F32, {sizes[0]}, x->b_scales);
        take(S8, {sizes[0]}, std::vector<int8_t>(x->cols).data());
    }

    message model() const
    {
        const message flag = nested(1, attribute) + number(3, 1) + number(20, 2);
        const message own =
            inputs + nested(2, "out") + nested(4, op) + (attribute.empty() ? "" : nested(5, flag)) + nested(7, domain);
        const message graph = nested(1, own) + nested(2, "layer") + constants + nested(11, variable("a", type, a)) +
                              nested(12, variable("out", type, out));
        return number(1, 8) + nested(7, graph) + nested(8, number(2, 13)) +
               nested(8, nested(1, "com.microsoft") + number(2, 1));
    }
};

struct call {
    Ort::Session session;
    Ort::Value a, out;
    Ort::RunOptions options;
};

enum { CONVOLUTION, GEMM, CALLS };
Ort::Env *environment;
call *calls[CALLS];

bool start(int which, const node &layer, const bench_problem *x)
{
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    const auto value = [&](const void *data, size_t cols, const shape &sizes) {
        return Ort::Value::CreateTensor(memory, const_cast<void *>(data), x->rows * cols * (layer.type == S8 ? 1 : 4),
                                        sizes.data(), sizes.size(), ONNXTensorElementDataType(layer.type));
    };
    const message model = layer.model();
    delete calls[which];
    calls[which] = new call{Ort::Session(*environment, model.data(), model.size(), options),
                            value(x->a, x->depth, layer.a), value(x->out, x->cols, layer.out), Ort::RunOptions()};
    return true;
}

template <int which> void run(const bench_problem *)
{
    static const char *const a = "a", *const out = "out";
    call &x = *calls[which];
    x.session.Run(x.options, &a, &x.a, 1, &out, &x.out, 1);
}

// It has no way to cap its ISAs.
const char *open_onnxruntime(uint32_t isas)
{
#ifdef __x86_64__
    if (isas == TW_ISA_SCALAR || (__builtin_cpu_supports("avx512f") && !(isas & TW_ISA_AVX512)) ||
        (__builtin_cpu_supports("avxvnni") && !(isas & TW_ISA_AVXVNNI)))
        return nullptr;
#endif
    environment = new Ort::Env(ORT_LOGGING_LEVEL_ERROR);
    static const std::string name = "onnxruntime " + Ort::GetVersionString();
    return name.c_str();
}

bool prepare_convolution(const bench_problem *x)
{
    if (!bench_is_s8_layer(x))
        return false;
    const auto m = int64_t(x->rows), n = int64_t(x->cols), k = int64_t(x->depth);
    node layer{"QLinearConv", "com.microsoft", "channels_last", S8, {1, 1, m, k}, {1, 1, m, n}};
    layer.take(x->qa);
    layer.take_weights(x, {n, k, 1, 1});
    layer.take(x->qout);
    layer.take(S32, {n}, x->bias);
    return start(CONVOLUTION, layer, x);
}

bool prepare_gemm(const bench_problem *x)
{
    const auto m = int64_t(x->rows), n = int64_t(x->cols), k = int64_t(x->depth);
    if (bench_is_sgemm(x) && bench_is_layer(x)) {
        node layer{"Gemm", "", "transB", F32, {m, k}, {m, n}};
        layer.take(F32, {n, k}, x->b);
        return start(GEMM, layer, x);
    }
    if (x->is_dynamic) {
        std::vector<int8_t> by_rows(k * n);
        for (int64_t at = 0; at < k * n; at++)
            by_rows[at] = static_cast<const int8_t *>(x->b)[at % n * k + at / n];
        node layer{"DynamicQuantizeMatMul", "com.microsoft", "", F32, {m, k}, {m, n}};
        layer.take(S8, {k, n}, by_rows.data());
        layer.take(F32, {n}, x->b_scales);
        layer.inputs += nested(1, ""); // no zero points
        layer.take(F32, {n}, x->bias);
        return start(GEMM, layer, x);
    }
    if (!bench_is_s8_layer(x))
        return false;
    node layer{"QGemm", "com.microsoft", "transB", S8, {m, k}, {m, n}};
    layer.take(x->qa);
    layer.take_weights(x, {n, k});
    layer.take(S32, {n}, x->bias);
    layer.take(x->qout);
    return start(GEMM, layer, x);
}

} // namespace

const bench_peer bench_plugin = {open_onnxruntime,
                                 {{prepare_convolution, run<CONVOLUTION>}, {prepare_gemm, run<GEMM>}}};
