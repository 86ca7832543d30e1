"""The PYNQ-Z1's headers, and where docs/wiring.md puts each sensor."""

_PMOD_POSITIONS = (1, 2, 3, 4, 7, 8, 9, 10)
_PMODS = {"A": "Y18 Y19 Y16 Y17 U18 U19 W18 W19", "B": "W14 Y14 T11 T10 V16 W16 V12 W13"}
_ARDUINO = "T14 U12 U13 V13 V15 T15 R16 U17 V17 V18 T16 R17 P18 N17"

HEADERS = {
    **{
        f"J{pmod}{position}": pin
        for pmod, pins in _PMODS.items()
        for position, pin in zip(_PMOD_POSITIONS, pins.split(), strict=True)
    },
    **{f"IO{position}": pin for position, pin in enumerate(_ARDUINO.split())},
    "SCL": "P16",
    "SDA": "P15",
}
"""The package pin behind each position."""

COUPLED = [
    (HEADERS[f"J{pmod}{odd}"], HEADERS[f"J{pmod}{odd + 1}"]) for pmod in _PMODS for odd in (1, 3, 7, 9)
]
"""Pins whose tracks run side by side, as differential pairs."""

SENSORS = {
    "camera_0": ("JA1", "JA3"),
    "camera_1": ("JA7", "JA9"),
    "camera_2": ("JB1", "JB3"),
    "camera_3": ("JB7", "JB9"),
    "camera_4": ("SCL", "SDA"),
    "imu": ("IO8", "IO10"),
}
"""The positions of SCL and SDA."""
