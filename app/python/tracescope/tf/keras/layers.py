"""`tf.keras.layers`."""

from typing import Any

import numpy as np

from tracescope.tf import dtypes, linalg, math, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import missing_names, refuse_options
from tracescope.tf.keras import _math, activations, initializers
from tracescope.tf.keras._layer import Layer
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


def _pair(sizes: Any) -> tuple[int, ...]:
    return (sizes, sizes) if isinstance(sizes, int) else tuple(sizes)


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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer, self.bias_regularizer = kernel_regularizer, bias_regularizer
        self.kernel_constraint = kernel_constraint

    def _add_weights(self, kernel_shape: tuple[int, ...]) -> None:
        options = {"regularizer": self.kernel_regularizer, "constraint": self.kernel_constraint}
        self.kernel = self.add_weight(kernel_shape, self.kernel_initializer, name="kernel", **options)
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(
                kernel_shape[-1:], self.bias_initializer, name="bias", regularizer=self.bias_regularizer
            )

    def _check(self, inputs: Any, fewest_axes: int) -> None:
        shape, wanted = inputs.shape, self.kernel.shape[-2]
        if shape and (shape.rank < fewest_axes or shape[-1] not in (None, wanted)):
            raise ValueError(
                f"The layer '{self.name}' needs an input with at least {fewest_axes} axes, the last of size {wanted}, "
                f"but got the shape {shape}."
            )


class Dense(_Linear):
    def __init__(self, units: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.units = units

    def build(self, input_shape: Any) -> None:
        self._add_weights((input_shape[-1], self.units))

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 2)
        outputs = linalg.matmul(_math.cast(inputs, self.dtype), _math.cast(self.kernel, self.dtype))
        return self.activation(outputs if self.bias is None else _math.add(outputs, self.bias))


class Conv2D(_Linear):
    def __init__(self, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", **kwargs: Any) -> None:
        self.dilation_rate = _pair(kwargs.pop("dilation_rate", 1))
        super().__init__(**kwargs)
        self.filters, self.kernel_size, self.strides, self.padding = (
            filters,
            _pair(kernel_size),
            _pair(strides),
            padding,
        )

    def build(self, input_shape: Any) -> None:
        self._add_weights((*self.kernel_size, input_shape[-1], self.filters))

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 4)
        outputs = nn.conv2d(
            inputs, self.kernel, self.strides, self.padding.upper(), dilations=self.dilation_rate, name="convolution"
        )
        if self.bias is not None:
            outputs = _math.add(outputs, _array_ops.reshape(self.bias, (1, 1, 1, self.filters)))
        return self.activation(outputs)


class Conv1D(_Linear):
    def __init__(self, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters, self.kernel_size, self.strides, self.padding = (
            filters,
            _pair(kernel_size)[:1],
            _pair(strides)[:1],
            padding,
        )

    def build(self, input_shape: Any) -> None:
        self._add_weights((*self.kernel_size, input_shape[-1], self.filters))

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 3)
        if self.padding == "causal":
            inputs = _array_ops.pad(inputs, [[0, 0], [self.kernel_size[0] - 1, 0], [0, 0]])
        padding = "SAME" if self.padding == "same" else "VALID"
        outputs = nn.conv2d(inputs[:, None], self.kernel[None], (1, *self.strides), padding, name="convolution")[:, 0]
        return self.activation(outputs if self.bias is None else _math.add(outputs, self.bias))


class Embedding(Layer):
    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        *,
        input_length: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.input_dim, self.output_dim = input_dim, output_dim
        self.embeddings_initializer, self.embeddings_regularizer = (
            initializers.get(embeddings_initializer),
            embeddings_regularizer,
        )

    def build(self, input_shape: Any = None) -> None:
        shape = self.input_dim, self.output_dim
        self.embeddings = self.add_weight(
            shape, self.embeddings_initializer, name="embeddings", regularizer=self.embeddings_regularizer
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

    def call(self, inputs: Any) -> Any:
        return self._function(inputs, **self.arguments)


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

    def call(self, inputs: Any) -> Any:
        return _array_ops.transpose(inputs, (0, *self.dims))


class Flatten(Layer):
    def call(self, inputs: Any) -> Any:
        batch = _array_ops.shape(inputs)[0] if inputs.shape[0] is None else inputs.shape[0]
        return _array_ops.reshape(inputs, (batch, inputs.shape[1:].num_elements() or -1))


class Activation(Layer):
    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class ReLU(Layer):
    def __init__(self, max_value: Any = None, negative_slope: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_value, self.negative_slope = max_value, negative_slope

    def call(self, inputs: Any) -> Any:
        outputs = nn.leaky_relu(inputs, self.negative_slope) if self.negative_slope else nn.relu(inputs)
        return outputs if self.max_value is None else math.minimum(outputs, self.max_value)


class LeakyReLU(Layer):
    def __init__(self, negative_slope: float = 0.3, **kwargs: Any) -> None:
        self.negative_slope = kwargs.pop("alpha", negative_slope)
        super().__init__(**kwargs)

    def call(self, inputs: Any) -> Any:
        return nn.leaky_relu(inputs, self.negative_slope)


class Softmax(Layer):
    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def call(self, inputs: Any) -> Any:
        return nn.softmax(inputs, self.axis)


class Dropout(Layer):
    def __init__(self, rate: float, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed
        if rate > 0:
            # Keras draws a seed here, which moves those of the later layers' weights.
            initializers.RandomUniform(seed=seed)

    def call(self, inputs: Any, training: bool = False) -> Any:
        return nn.dropout(inputs, self.rate, self.noise_shape, self.seed) if training and self.rate > 0 else inputs


__getattr__ = missing_names("tf.keras.layers")
