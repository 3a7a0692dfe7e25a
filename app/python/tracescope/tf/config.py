"""`tf.config`."""

from typing import NamedTuple

from tracescope import _engine
from tracescope.tf._unsupported import missing_names


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def run_functions_eagerly(run_eagerly: bool) -> None:
    _engine.run_functions_eagerly(bool(run_eagerly))


def functions_run_eagerly() -> bool:
    return bool(_engine.functions_run_eagerly())


experimental_run_functions_eagerly = run_functions_eagerly


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return list_physical_devices(device_type)


__getattr__ = missing_names("tf.config")
