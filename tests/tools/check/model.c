#include "model.h"

#include "../support/guarded.h"
#include "../support/window_formulas.h"

#include <stdlib.h>

enum { MOST_PORTS = 512 };

static const model_problem *current_model;
static uint32_t model_isas;
static double **model_values;

static bool is_of_model_reference(const model_tensor *tensor, const double *wanted, const char *got)
{
    double largest = 0;
    for (size_t index = 0; index < tensor->count; index++)
        largest = is_finite(wanted[index]) && magnitude(wanted[index]) > largest ? magnitude(wanted[index]) : largest;
    /* Floats that differ in their last bits can fall on either side when they are quantised. */
    const double bound = !current_model->is_inexact ? 0 : is_float(tensor->type) ? 1e-4 * largest : 2;
    for (size_t index = 0; index < tensor->count; index++) {
        const double value = read_element(tensor->type, got + index * size_of(tensor->type));
        if (!is_as_expected(value, (expectation){wanted[index], bound}))
            return trial_fails("element %zu is %.9g, not %.9g", index, value, wanted[index]);
    }
    return true;
}

/* Ports outside the workspace share one guarded buffer, whose end is the last one's. */
static bool call_model(uint32_t isas, bool is_inside)
{
    const model_problem *model = current_model;
    begin_trial("ISAs 0x%x, with the inputs and outputs %s the workspace", (unsigned)isas,
                is_inside ? "in" : "outside");
    const size_t spare = is_inside ? sizeof(float) * random_below(16) : random_below(64);
    const guarded memory = guarded_take(model->workspace_size + spare, is_inside ? GUARD_BEFORE : GUARD_AFTER);
    char *workspace = memory.data + (is_inside ? spare : 0);
    static void *ports[MOST_PORTS];
    size_t bytes = 0;
    for (size_t port = 0; port < model->port_count; port++) {
        const model_tensor *tensor = &model->tensors[model->ports[port].tensor];
        bytes += tw_round_up(tensor->count * size_of(tensor->type), sizeof(float));
    }
    const guarded outside = guarded_take(bytes, one_in(2) ? GUARD_BEFORE : GUARD_AFTER);
    for (size_t port = 0, at = 0; port < model->port_count; port++) {
        const size_t index = model->ports[port].tensor, size = size_of(model->tensors[index].type);
        ports[port] = is_inside ? workspace + model->ports[port].offset : outside.data + at;
        at += tw_round_up(model->tensors[index].count * size, sizeof(float));
        for (size_t i = 0; port < model->input_count && i < model->tensors[index].count; i++)
            write_element(model->tensors[index].type, (char *)ports[port] + i * size, model_values[index][i]);
    }
    model->call(isas, ports, workspace);
    for (size_t port = is_inside ? model->input_count : 0; port < model->port_count; port++) {
        const size_t index = model->ports[port].tensor;
        describe_trial(", parameter %zu", port);
        if (!is_of_model_reference(&model->tensors[index], model_values[index], ports[port]))
            return false;
    }
    return (guarded_margin_is_intact(&memory) && guarded_margin_is_intact(&outside)) ||
           trial_fails("wrote outside its workspace and outputs");
}

/* Noise saturates many a trained network, so the second trial's inputs wander slowly instead. */
static bool draw_model_inputs(bool is_smooth)
{
    for (size_t port = 0; port < current_model->input_count; port++) {
        const size_t index = current_model->ports[port].tensor;
        const model_tensor *tensor = &current_model->tensors[index];
        double *values = model_values[index] = malloc(tensor->count * sizeof *values), level = tensor->zero_point;
        if (values == NULL)
            return false;
        for (size_t i = 0; i < tensor->count; i++) {
            level += (random_element(tensor->type) - level) / (is_smooth ? 16 : 1);
            values[i] = is_float(tensor->type) ? rounded_to(tensor->type, level) : (double)(int64_t)level;
        }
    }
    return true;
}

static bool try_model_once(bool is_smooth)
{
    begin_trial("the reference loops");
    if (!draw_model_inputs(is_smooth) || !model_reference(current_model, model_values))
        return trial_fails("ran out of memory");
    for (uint32_t isa = 0; *tw_isas[isa].name != '\0'; isa++)
        if ((model_isas & tw_available_isas()) >> isa & 1 &&
            !call_model(tw_isas[isa].with_fallbacks & tw_available_isas(), one_in(2)))
            return false;
    return call_model(0, false) && call_model(0, true);
}

static bool try_model(const tw_kernel *kernel)
{
    (void)kernel;
    bool passed = true;
    for (int trial = 0; trial < 2 && passed; trial++) {
        model_values = calloc(tw_max(current_model->tensor_count, 1), sizeof *model_values);
        passed = model_values != NULL ? try_model_once(trial == 1) : trial_fails("ran out of memory");
        for (size_t index = 0; model_values != NULL && index < current_model->tensor_count; index++)
            free(model_values[index]);
        free((void *)model_values);
    }
    return passed;
}

outcome run_model(const model_problem *model, uint32_t isas, uint64_t seed)
{
    current_model = model;
    model_isas = isas;
    return run_group(&(trial_group){"model", try_model}, &(tw_kernel){model->name, TW_ISA_SCALAR, 0, 0, 0}, seed);
}
