/* The layers of a model, one after another and an element at a time. */
#include "fixed.h"
#include "model.h"

#include <stdlib.h>

static double logistic(double x)
{
    const double small = exponential(-magnitude(x));
    return (x < 0 ? small : 1) / (1 + small);
}

static double activation_formula(const model_layer *layer, double x)
{
    const char *name = layer->activation;
    if (strcmp(name, "logistic") == 0)
        return logistic(x);
    if (strcmp(name, "tanh") == 0)
        return 2 * logistic(2 * x) - 1;
    if (strcmp(name, "hard_swish") == 0)
        return x * clamped_by(TW_MIN | TW_MAX, 0, 6, x + 3) / 6;
    if (strcmp(name, "leaky_relu") == 0)
        return x > 0 ? x : layer->alpha * x;
    return clamped_by(TW_MIN | TW_MAX, layer->min, layer->max, x);
}

static void copy_box(const model_copy *copy, const double *from, double *to)
{
    size_t count = 1;
    for (size_t d = 0; d < copy->rank; d++)
        count *= copy->axes[d].count;
    for (size_t index = 0; index < count; index++) {
        ptrdiff_t source = copy->from, target = copy->to;
        for (size_t d = 0, rest = index; d < copy->rank; rest /= copy->axes[d++].count) {
            const copy_axis *axis = &copy->axes[d];
            const ptrdiff_t at = (ptrdiff_t)(rest % axis->count);
            source += (axis->indices != NULL ? axis->indices[at] : at) * axis->from;
            target += at * axis->to;
        }
        to[target] = from[source];
    }
}

static void apply_op(const model_layer *layer, double *const values[], size_t count)
{
    static fixed_call x;
    x.problem = layer->problem;
    x.problem->describe(x.descs, 0);
    for (x.count = 0; x.count <= layer->input_count; x.count++) {
        operand *made = &x.operands[x.count];
        made->tensor = *(const tw_tensor *)((const char *)x.descs + x.problem->operands[x.count].offset);
        made->values = values[x.count < layer->input_count ? layer->inputs[x.count] : layer->out];
    }
    for (size_t index = 0; index < count; index++)
        values[layer->out][index] = fixed_reference(&x, index).value;
}

static void apply_layer(const model_layer *layer, const model_tensor *tensor, double *const values[])
{
    double *out = values[layer->out];
    const uint8_t fill[sizeof(float)] = {layer->fill};
    for (size_t index = 0; index < tensor->count; index++)
        out[index] = layer->activation != NULL ? activation_formula(layer, values[layer->inputs[0]][index])
                                               : read_element(tensor->type, fill);
    for (size_t i = 0; layer->copies != NULL && i < layer->input_count; i++)
        copy_box(&layer->copies[i], values[layer->inputs[i]], out);
    if (layer->problem != NULL)
        apply_op(layer, values, tensor->count);
    for (size_t index = 0; index < tensor->count; index++)
        out[index] = rounded_to(tensor->type, out[index]);
}

/* A constant gains its values. */
static bool make_room(const model_tensor *tensor, double **values)
{
    if (*values != NULL)
        return true;
    *values = calloc(tensor->count, sizeof **values);
    for (size_t index = 0; *values != NULL && tensor->data != NULL && index < tensor->count; index++)
        (*values)[index] = read_element(tensor->type, (const char *)tensor->data + index * size_of(tensor->type));
    return *values != NULL;
}

static bool is_needed_after(const model_problem *model, size_t layer, size_t tensor)
{
    for (size_t port = 0; port < model->port_count; port++)
        if (model->ports[port].tensor == tensor)
            return true;
    while (model->tensors[tensor].data == NULL && ++layer < model->layer_count)
        for (size_t i = 0; i < model->layers[layer].input_count; i++)
            if (model->layers[layer].inputs[i] == tensor)
                return true;
    return false;
}

bool model_reference(const model_problem *model, double *values[])
{
    for (size_t at = 0; at < model->layer_count; at++) {
        const model_layer *layer = &model->layers[at];
        for (size_t i = 0; i <= layer->input_count; i++) {
            const size_t tensor = i < layer->input_count ? layer->inputs[i] : layer->out;
            if (!make_room(&model->tensors[tensor], &values[tensor]))
                return false;
        }
        apply_layer(layer, &model->tensors[layer->out], values);
        for (size_t i = 0; i < layer->input_count; i++) {
            if (!is_needed_after(model, at, layer->inputs[i])) {
                free(values[layer->inputs[i]]);
                values[layer->inputs[i]] = NULL;
            }
        }
    }
    return true;
}
