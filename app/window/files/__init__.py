"""The File menu: opening, importing and exporting."""
