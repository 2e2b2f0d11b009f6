"""Electro-oculography amplifiers on a serial port."""
