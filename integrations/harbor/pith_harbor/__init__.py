"""Runs pith on Harbor's benchmarks: harbor run --agent pith_harbor:Pith."""

from pith_harbor.agent import Pith

__all__ = ["Pith"]
