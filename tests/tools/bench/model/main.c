/* Times the model `net` of a bundle against LiteRT, in turns. time-model builds and runs this.
 *
 *     main MODEL INPUTS */
#define _DEFAULT_SOURCE
#include <tilewright.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* LiteRT 2.4's package has no header. Each function returns 0 on success. */
typedef void *handle;
int LiteRtCreateEnvironment(int option_count, const void *options, handle *environment);
int LiteRtCreateModelFromFile(handle environment, const char *path, handle *model);
int LiteRtCreateOptions(handle *options);
int LiteRtSetOptionsHardwareAccelerators(handle options, int accelerators);
int LiteRtCreateCompiledModel(handle environment, handle model, handle options, handle *compiled);
int LiteRtGetModelSubgraph(handle model, size_t index, handle *subgraph);
int LiteRtGetSubgraphInput(handle subgraph, size_t index, handle *tensor);
int LiteRtGetSubgraphOutput(handle subgraph, size_t index, handle *tensor);
int LiteRtGetRankedTensorType(handle tensor, void *type);
int LiteRtCreateTensorBufferFromHostMemory(const void *type, void *data, size_t size, void *release, handle *buffer);
int LiteRtRunCompiledModel(handle compiled, size_t signature, size_t input_count, handle *inputs, size_t output_count,
                           handle *outputs);

#define MUST(call) ((call) == 0 ? (void)0 : errx(EXIT_FAILURE, "%s failed", #call))

enum { ON_CPU = 1, SPARE = 64 /* elements, since XNNPACK reads past its inputs */, ROUNDS = 150 };

static _Alignas(64) TW_NET_INPUT0_TYPE input[TW_NET_INPUT0_COUNT + SPARE];
static _Alignas(64) TW_NET_OUTPUT0_TYPE ours[TW_NET_OUTPUT0_COUNT], theirs[TW_NET_OUTPUT0_COUNT + SPARE];
static char workspace[TW_NET_WORKSPACE_SIZE];
static handle compiled, in, out;

static handle buffer_for(handle tensor, void *data, size_t size)
{
    int32_t type[128]; /* the element type, the rank, and then the dimensions */
    handle buffer;
    MUST(LiteRtGetRankedTensorType(tensor, type));
    type[2] = abs(type[2]); /* a dynamic batch is -1 */
    MUST(LiteRtCreateTensorBufferFromHostMemory(type, data, size, NULL, &buffer));
    return buffer;
}

static void open_litert(const char *path)
{
    handle environment, model, options, subgraph, tensor;
    MUST(LiteRtCreateEnvironment(0, NULL, &environment));
    MUST(LiteRtCreateModelFromFile(environment, path, &model));
    MUST(LiteRtCreateOptions(&options));
    MUST(LiteRtSetOptionsHardwareAccelerators(options, ON_CPU));
    MUST(LiteRtCreateCompiledModel(environment, model, options, &compiled));
    MUST(LiteRtGetModelSubgraph(model, 0, &subgraph));
    MUST(LiteRtGetSubgraphInput(subgraph, 0, &tensor));
    in = buffer_for(tensor, input, sizeof input);
    MUST(LiteRtGetSubgraphOutput(subgraph, 0, &tensor));
    out = buffer_for(tensor, theirs, sizeof theirs);
}

static void run_ours(void)
{
    tw_net(input, ours, workspace);
}

static void run_theirs(void)
{
    MUST(LiteRtRunCompiledModel(compiled, 0, 1, &in, 1, &out));
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* An untimed run warms the caches first. */
static double sample(void (*run)(void), double best)
{
    run();
    const double start = microseconds();
    double taken;
    size_t runs = 0;
    do {
        for (size_t batch = runs + 1; batch > 0; batch--, runs++)
            run();
    } while ((taken = microseconds() - start) < 1000);
    return taken / (double)runs < best ? taken / (double)runs : best;
}

/* XNNPACK rounds otherwise, so even outputs of bytes differ. */
static double largest_difference(void)
{
    double largest = 0;
    for (size_t i = 0; i < TW_NET_OUTPUT0_COUNT; i++) {
        const double difference = ours[i] > theirs[i] ? (double)ours[i] - theirs[i] : (double)theirs[i] - ours[i];
        largest = difference <= largest ? largest : difference;
    }
    return largest;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: main MODEL INPUTS");
    FILE *file = fopen(argv[2], "rb");
    if (file == NULL || fread(input, sizeof *input * TW_NET_INPUT0_COUNT, 1, file) != 1)
        for (size_t i = 0; i < TW_NET_INPUT0_COUNT; i++)
            input[i] = (TW_NET_INPUT0_TYPE)(i * i % 101);
    open_litert(argv[1]);
    double own = 1e30, peer = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
        own = sample(run_ours, own);
        peer = sample(run_theirs, peer);
    }
    const char *slash = strrchr(argv[1], '/');
    printf("%s,%.2f,%.2f,%.2f,%g\n", slash != NULL ? slash + 1 : argv[1], own, peer, peer / own, largest_difference());
}
