"""The weighted Huber loss in the TBE DSL."""

from tbe import dsl, tvm
from tbe.common.utils import para_check


def widen(tensor):
    return dsl.cast_to(tensor, "float32")


def huber(prediction, target, delta):
    # The difference of two float16 values may overflow float16.
    error = dsl.vabs(dsl.vsub(widen(prediction), widen(target)))
    quadratic = dsl.vmuls(dsl.vmul(error, error), 0.5)
    linear = dsl.vmuls(dsl.vadds(error, -0.5 * delta), delta)
    return dsl.vcmpsel(error, delta, "le", quadratic, linear)


def weigh(loss, weight):
    factors = dsl.broadcast(widen(weight), loss.shape)
    weighted = dsl.vmul(loss, factors)
    # A product with zero would let NaN and infinity through.
    return dsl.vcmpsel(factors, 0.0, "eq", 0.0, weighted)


@para_check.check_op_params(
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_INPUT,
    para_check.REQUIRED_OUTPUT,
    para_check.OPTION_ATTR_FLOAT,
    para_check.KERNEL_NAME,
)
def huber_loss(prediction, target, weight, loss, delta=1.0, kernel_name="huber_loss"):
    samples, columns = prediction["shape"]
    predictions = tvm.placeholder([samples, columns], name="prediction", dtype="float16")
    targets = tvm.placeholder([samples, columns], name="target", dtype="float16")
    weights = tvm.placeholder([samples, 1], name="weight", dtype="float16")
    result = weigh(huber(predictions, targets, delta), weights)

    with tvm.target.cce():
        schedule = dsl.auto_schedule(result)
    tensors = [predictions, targets, weights, result]
    dsl.build(schedule, {"name": kernel_name, "tensor_list": tensors})
