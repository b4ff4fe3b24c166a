"""Where training runs: the device, its precision, and the other processes under torchrun."""

import atexit
import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch
from torch import distributed

from meshwright.errors import UsageError
from meshwright.training.fitting import product_type
from meshwright.training.stages import is_alone

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Machine(NamedTuple):
    """This process's place in a training."""

    device: torch.device
    rank: int = 0
    processes: int = 1

    def autocast(self) -> torch.autocast:
        """bf16 only where the hardware multiplies it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = product_type() == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)

    def tidy(self) -> None:
        """Tensors of ever new sizes leave holes in the heap, which would add up to gigabytes."""
        if _GLIBC and self.device.type == "cpu":
            _GLIBC.malloc_trim(0)

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()


def choose_device(name: str | None) -> torch.device:
    """None is a GPU where there is one."""
    if name == "cpu" or (name is None and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise UsageError("cuda needs an NVIDIA GPU and a CUDA build of PyTorch, and found none")
    number = int(os.environ.get("LOCAL_RANK", 0))
    if number >= torch.cuda.device_count():
        raise UsageError(f"more processes than this machine's {torch.cuda.device_count()} GPUs")
    return torch.device("cuda", number)


@contextmanager
def _freed_memory_kept() -> Iterator[None]:
    """glibc returns freed tensors to the system, and faulting them back in slows every step."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        if _GLIBC:
            _GLIBC.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
            _GLIBC.malloc_trim(0)


@contextmanager
def joined(device_name: str | None) -> Iterator[Machine]:
    """This machine, in torchrun's process group if there is one."""
    device = choose_device(device_name)
    with ExitStack() as stack:
        stack.enter_context(
            torch.cuda.device(device) if device.type == "cuda" else _freed_memory_kept()
        )
        if is_alone():
            yield Machine(device)
            return
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            # Kept for any later training: under torchrun, making a second group hangs.
            atexit.register(distributed.destroy_process_group)
        yield Machine(device, distributed.get_rank(), distributed.get_world_size())
