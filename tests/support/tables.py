"""Small tables as text."""


def column(name, cells):
    return f"species\t{name}\n" + "".join(f"Aus bus\t{cell}\n" for cell in cells)
