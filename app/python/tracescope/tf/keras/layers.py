"""`tf.keras.layers`."""

from typing import Any

from tracescope.tf import linalg, nn
from tracescope.tf._ops import _array_ops
from tracescope.tf._unsupported import missing_names
from tracescope.tf.keras import _math, activations, initializers
from tracescope.tf.keras._layer import Layer
from tracescope.tf.keras._models import Input

InputLayer = Input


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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)

    def _add_weights(self, kernel_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(kernel_shape, self.kernel_initializer, name="kernel")
        self.bias = self.add_weight(kernel_shape[-1:], self.bias_initializer, name="bias") if self.use_bias else None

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
        if len(input_shape) < 2:
            raise ValueError(
                f"The layer '{self.name}' needs an input with at least 2 axes, but got the shape {input_shape}."
            )
        self._add_weights((input_shape[-1], self.units))

    def call(self, inputs: Any) -> Any:
        self._check(inputs, 2)
        outputs = linalg.matmul(_math.cast(inputs, self.dtype), _math.cast(self.kernel, self.dtype))
        return self.activation(outputs if self.bias is None else _math.add(outputs, self.bias))


class Conv2D(_Linear):
    def __init__(self, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", **kwargs: Any) -> None:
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
        outputs = nn.conv2d(inputs, self.kernel, self.strides, self.padding.upper(), name="convolution")
        if self.bias is not None:
            outputs = _math.add(outputs, _array_ops.reshape(self.bias, (1, 1, 1, self.filters)))
        return self.activation(outputs)


class MaxPooling2D(Layer):
    def __init__(self, pool_size: Any = 2, strides: Any = None, padding: str = "valid", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool_size, self.strides, self.padding = _pair(pool_size), _pair(strides or pool_size), padding

    def call(self, inputs: Any) -> Any:
        return nn.max_pool2d(inputs, self.pool_size, self.strides, self.padding.upper())


MaxPool2D = MaxPooling2D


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
    def call(self, inputs: Any) -> Any:
        return nn.relu(inputs)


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
