"""Drag on a sphere that falls through air."""

import math

AIR_DENSITY = 1.225
AIR_VISCOSITY = 1.81e-5


def drag_coefficient(reynolds):
    if reynolds < 1000:
        return 24 / reynolds * (1 + 0.15 * reynolds**0.687)
    return 0.44


def drag(speed, diameter):
    reynolds = AIR_DENSITY * speed * diameter / AIR_VISCOSITY
    force = 0.5 * AIR_DENSITY * speed**2 * drag_coefficient(reynolds) * math.pi * diameter**2 / 4
    return force
