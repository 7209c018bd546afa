# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The paper's experiments, and their report. scripts/study runs it."""
