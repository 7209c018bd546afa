# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Turns results into one HTML file. 'linkmmu report' runs main.main()."""
