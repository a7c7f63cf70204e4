"""Colours and spacing. Each name stands for its light and its dark value."""

import flet as ft

XS, S, M, L, XL = 4, 8, 12, 16, 24
TARGET = 48  # the least size of anything that is tapped
RADIUS = 14
READING_WIDTH = 720
MONO = "monospace"

ACCENT = ft.Colors.PRIMARY
TINT = ft.Colors.PRIMARY_CONTAINER
GOOD = ft.Colors.TERTIARY
WARN = ft.Colors.SECONDARY
BAD = ft.Colors.ERROR
INK = ft.Colors.ON_SURFACE
MUTED = ft.Colors.ON_SURFACE_VARIANT
LINE = ft.Colors.OUTLINE_VARIANT
PAGE = ft.Colors.SURFACE
CARD = ft.Colors.SURFACE_CONTAINER_LOW
WELL = ft.Colors.SURFACE_CONTAINER_HIGHEST  # a field, or code, sunk into a card

SEED = "#2F5BD8"
_COLOURS = {
    "primary": (SEED, "#93B1FF"),
    "on_primary": ("#FFFFFF", "#0B1E55"),
    "primary_container": ("#E2EAFF", "#24345F"),
    "on_primary_container": ("#12307F", "#DCE5FF"),
    "secondary": ("#9A5B00", "#F5B85C"),
    "secondary_container": ("#E2EAFF", "#24345F"),
    "on_secondary_container": ("#12307F", "#DCE5FF"),
    "tertiary": ("#1A7540", "#6FD397"),
    "tertiary_container": ("#E2EAFF", "#24345F"),
    "on_tertiary_container": ("#12307F", "#DCE5FF"),
    "error": ("#C0302B", "#FF958D"),
    "surface": ("#F4F5F8", "#111216"),
    "surface_container_lowest": ("#FFFFFF", "#1C1E24"),
    "surface_container_low": ("#FFFFFF", "#1C1E24"),
    "surface_container": ("#FFFFFF", "#23262D"),
    "surface_container_high": ("#FFFFFF", "#23262D"),
    "surface_container_highest": ("#ECEEF3", "#2B2E37"),
    "on_surface": ("#1A1C22", "#E9EAEF"),
    "on_surface_variant": ("#5D6270", "#A4A9B6"),
    "outline": ("#858A98", "#7A7F8C"),
    "outline_variant": ("#E1E3EA", "#30333C"),
}


def faint(colour: ft.ColorValue, opacity: float = 0.12) -> str:
    # The warning colour is dark enough to read, and turns muddy when thinned.
    return ft.Colors.with_opacity(opacity, "#FFB020" if colour == WARN else colour)


def dress(page: ft.Page, mode: str = "system") -> None:
    page.title = "Duebell"
    if not page.theme:
        page.theme, page.dark_theme = _theme(0), _theme(1)
    page.theme_mode = ft.ThemeMode(mode)
    page.padding = page.spacing = 0


def _theme(shade: int) -> ft.Theme:
    return ft.Theme(
        color_scheme_seed=SEED,
        color_scheme=ft.ColorScheme(**{name: pair[shade] for name, pair in _COLOURS.items()}),
        visual_density=ft.VisualDensity.STANDARD,
        scaffold_bgcolor=_COLOURS["surface"][shade],
        divider_color=LINE,
        hover_color=faint(SEED, 0.06),
        splash_color=faint(SEED, 0.1),
        highlight_color=faint(SEED, 0.06),
    )
