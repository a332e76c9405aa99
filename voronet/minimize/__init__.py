"""Smaller networks from larger ones. `Model.minimize` drives it; `passes` run singly."""
