"""Smart Eye Pro over UDP: its packets, the driver and an emulator."""
