"""`tf.keras.layers`."""

import inspect
from typing import Any

import numpy as np

from tracescope.tf import dtypes, linalg, math, nn
from tracescope.tf._ops import _array_ops, _generators
from tracescope.tf._unsupported import missing_names, refuse_options
from tracescope.tf.keras import _arguments, _math, _seeds, activations, initializers, regularizers
from tracescope.tf.keras._layer import Layer, SeedState
from tracescope.tf.keras._merging import (  # noqa: F401
    Add,
    Average,
    Concatenate,
    Dot,
    Maximum,
    Minimum,
    Multiply,
    Subtract,
    add,
    average,
    concatenate,
    dot,
    maximum,
    minimum,
    multiply,
    subtract,
)
from tracescope.tf.keras._models import Input, InputLayer  # noqa: F401
from tracescope.tf.keras._normalizing import (  # noqa: F401
    BatchNormalization,
    LayerNormalization,
    Normalization,
    Rescaling,
)
from tracescope.tf.keras._pooling import (  # noqa: F401
    AveragePooling1D,
    AveragePooling2D,
    AvgPool1D,
    AvgPool2D,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    GlobalAvgPool1D,
    GlobalAvgPool2D,
    GlobalMaxPool1D,
    GlobalMaxPool2D,
    GlobalMaxPooling1D,
    GlobalMaxPooling2D,
    MaxPool1D,
    MaxPool2D,
    MaxPooling1D,
    MaxPooling2D,
)


class _Linear(Layer):
    """A kernel, a bias and an activation."""

    def __init__(
        self,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        *,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer, self.bias_regularizer = map(regularizers.get, (kernel_regularizer, bias_regularizer))
        self.kernel_constraint, self.bias_constraint = map(_arguments.constraint, (kernel_constraint, bias_constraint))

    def _add_weights(self, kernel_shape: tuple[int, ...]) -> None:
        options = {"regularizer": self.kernel_regularizer, "constraint": self.kernel_constraint}
        self.kernel = self.add_weight(kernel_shape, self.kernel_initializer, name="kernel", **options)
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(
                kernel_shape[-1:],
                self.bias_initializer,
                name="bias",
                regularizer=self.bias_regularizer,
                constraint=self.bias_constraint,
            )

    def _check(self, inputs: Any, fewest_axes: int) -> None:
        shape, wanted = inputs.shape, self.kernel.shape[-2]
        if shape and (shape.rank < fewest_axes or shape[-1] not in (None, wanted)):
            raise ValueError(
                f"The layer '{self.name}' needs an input with at least {fewest_axes} axes, the last of size {wanted}, "
                f"but got the shape {shape}."
            )


@_arguments.lacks("enable_lora")
class Dense(_Linear):
    def __init__(self, units: int, *args: Any, **kwargs: Any) -> None:
        _arguments.require_defaults(self, kwargs, lora_rank=None, lora_alpha=None, quantization_config=None)
        super().__init__(*args, **kwargs)
        self.units = _arguments.positive_integer("units", units)

    def build(self, input_shape: Any) -> None:
        self._add_weights((input_shape[-1], self.units))

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 2)
        outputs = linalg.matmul(_math.cast(inputs, self.dtype), _math.cast(self.kernel, self.dtype))
        return self.activation(outputs if self.bias is None else _math.add(outputs, self.bias))


@_arguments.lacks("convolution_op enable_lora")
class _Convolution(_Linear):
    _axis_count: int
    _paddings: tuple[str, ...] = ("valid", "same")

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        *,
        dilation_rate: Any = 1,
        **kwargs: Any,
    ) -> None:
        _arguments.require_defaults(self, kwargs, data_format=_arguments.CHANNELS_LAST, groups=1)
        super().__init__(**kwargs)
        self.filters, self.padding = filters, padding.lower()
        self.kernel_size = _arguments.window_sizes("kernel_size", kernel_size, self._axis_count)
        self.strides = _arguments.window_sizes("strides", strides, self._axis_count)
        self.dilation_rate = _arguments.window_sizes("dilation_rate", dilation_rate, self._axis_count)
        if filters <= 0:
            raise ValueError(f"`filters` must be positive, not {filters!r}.")
        if self.padding not in self._paddings:
            raise ValueError(f"`padding` must be one of {self._paddings}, not {padding!r}.")
        if max(self.strides) > 1 and max(self.dilation_rate) > 1:
            raise ValueError("`strides` and `dilation_rate` cannot both be above 1.")

    def build(self, input_shape: Any) -> None:
        self._add_weights((*self.kernel_size, input_shape[-1], self.filters))


class Conv2D(_Convolution):
    _axis_count = 2

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 4)
        outputs = nn.conv2d(
            inputs, self.kernel, self.strides, self.padding.upper(), dilations=self.dilation_rate, name="convolution"
        )
        if self.bias is not None:
            outputs = _math.add(outputs, _array_ops.reshape(self.bias, (1, 1, 1, self.filters)))
        return self.activation(outputs)


class Conv1D(_Convolution):
    _axis_count, _paddings = 1, ("valid", "same", "causal")

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 3)
        if self.padding == "causal":
            inputs = _array_ops.pad(inputs, [[0, 0], [self.dilation_rate[0] * (self.kernel_size[0] - 1), 0], [0, 0]])
        padding = "SAME" if self.padding == "same" else "VALID"
        outputs = nn.conv2d(
            inputs[:, None],
            self.kernel[None],
            (1, *self.strides),
            padding,
            dilations=(1, *self.dilation_rate),
            name="convolution",
        )[:, 0]
        return self.activation(outputs if self.bias is None else _math.add(outputs, self.bias))


@_arguments.lacks("enable_lora")
class Embedding(Layer):
    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        *,
        input_length: Any = None,
        **kwargs: Any,
    ) -> None:
        """Like Keras, it ignores `input_length`."""
        _arguments.require_defaults(
            self, kwargs, mask_zero=False, weights=None, lora_rank=None, lora_alpha=None, quantization_config=None
        )
        super().__init__(**kwargs)
        self.autocast = False
        self.input_dim = _arguments.positive_integer("input_dim", input_dim)
        self.output_dim = _arguments.positive_integer("output_dim", output_dim)
        self.embeddings_constraint = _arguments.constraint(embeddings_constraint)
        self.embeddings_initializer, self.embeddings_regularizer = (
            initializers.get(embeddings_initializer),
            embeddings_regularizer,
        )

    def build(self, input_shape: Any = None) -> None:
        if self.built:
            return
        shape = self.input_dim, self.output_dim
        self.embeddings = self.add_weight(
            shape,
            self.embeddings_initializer,
            name="embeddings",
            regularizer=self.embeddings_regularizer,
            constraint=self.embeddings_constraint,
        )

    def call(self, inputs: Any) -> Any:
        ids = inputs if inputs.dtype in (dtypes.int32, dtypes.int64) else _array_ops.cast(inputs, dtypes.int32)
        return _array_ops.gather(
            _math.cast(self.embeddings, self.dtype), _array_ops.where(ids < 0, ids + self.input_dim, ids)
        )


class Lambda(Layer):
    def __init__(
        self, function: Any, output_shape: Any = None, mask: None = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        refuse_options("tf.keras.layers.Lambda", mask=mask)
        super().__init__(**kwargs)
        self._function, self.arguments = function, arguments or {}
        self._function_parameters = set(inspect.getfullargspec(function).args)

    def call(self, inputs: Any, training: Any = None) -> Any:
        context = {"mask": None, "training": training}
        wanted = {name: value for name, value in context.items() if name in self._function_parameters}
        return self._function(inputs, **{**self.arguments, **wanted})


class Identity(Layer):
    def call(self, inputs: Any) -> Any:
        return inputs


class Reshape(Layer):
    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def call(self, inputs: Any) -> Any:
        count, sizes = inputs.shape[1:].num_elements(), self.target_shape
        # NumPy works out a size of -1, and refuses sizes that do not fit.
        sizes = sizes if count is None else np.broadcast_to(0, count).reshape(sizes).shape
        return _array_ops.reshape(inputs, (_array_ops.shape(inputs)[0], *sizes))


class Permute(Layer):
    def __init__(self, dims: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dims = tuple(dims)
        if sorted(self.dims) != list(range(1, len(self.dims) + 1)):
            raise ValueError(f"`dims` must hold each number from 1 to {len(self.dims)} once, not {dims!r}.")

    def call(self, inputs: Any) -> Any:
        return _array_ops.transpose(inputs, (0, *self.dims))


class Flatten(Layer):
    def __init__(self, **kwargs: Any) -> None:
        _arguments.require_defaults(self, kwargs, data_format=_arguments.CHANNELS_LAST)
        super().__init__(**kwargs)

    def call(self, inputs: Any) -> Any:
        size = inputs.shape[1:].num_elements()
        batch = _array_ops.shape(inputs)[0] if inputs.shape[0] is None else inputs.shape[0]
        return _array_ops.reshape(inputs, (batch, -1 if size is None else size))


class Activation(Layer):
    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class ReLU(Layer):
    def __init__(self, max_value: Any = None, negative_slope: float = 0.0, **kwargs: Any) -> None:
        _arguments.require_defaults(self, kwargs, threshold=0)
        super().__init__(**kwargs)
        self.max_value = None if max_value is None else _arguments.non_negative("max_value", max_value)
        self.negative_slope = _arguments.non_negative("negative_slope", negative_slope)

    def call(self, inputs: Any) -> Any:
        if self.max_value == 6 and not self.negative_slope:
            return nn.relu6(inputs)
        outputs = nn.leaky_relu(inputs, self.negative_slope) if self.negative_slope else nn.relu(inputs)
        return outputs if self.max_value is None else math.minimum(outputs, self.max_value)


class LeakyReLU(Layer):
    def __init__(self, negative_slope: float = 0.3, **kwargs: Any) -> None:
        self.negative_slope = _arguments.non_negative("negative_slope", kwargs.pop("alpha", negative_slope))
        super().__init__(**kwargs)

    def call(self, inputs: Any) -> Any:
        return nn.leaky_relu(inputs, self.negative_slope)


class Softmax(Layer):
    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any) -> Any:
        return activations.softmax(inputs, self.axis)


class Dropout(Layer):
    def __init__(self, rate: float, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= rate <= 1:
            raise ValueError(f"`rate` must be between 0 and 1, not {rate!r}.")
        self.rate, self.seed = rate, seed
        self.noise_shape = None if noise_shape is None else tuple(noise_shape)
        for size in self.noise_shape or ():
            _arguments.positive_integer("noise_shape", 1 if size is None else size)
        if rate > 0:
            self.seed_generator = SeedState(_seeds.given_or_drawn(seed))

    def call(self, inputs: Any, training: bool = False) -> Any:
        if not training or self.rate == 0:
            return inputs
        if self.rate == 1:
            return _array_ops.zeros_like(inputs)
        seed = _array_ops.cast(self.seed_generator.next() % _seeds.MODULUS, dtypes.int32)
        shape = _array_ops.shape(inputs)
        if self.noise_shape is not None:
            shape = [shape[axis] if size is None else size for axis, size in enumerate(self.noise_shape)]
        is_kept = _generators.stateless_uniform(shape, seed, dtype=inputs.dtype) >= self.rate
        outputs = _array_ops.where(is_kept, inputs * (1 / (1 - self.rate)), _array_ops.zeros((), inputs.dtype))
        outputs.set_shape(inputs.shape)
        return outputs


__getattr__ = missing_names("tf.keras.layers")
