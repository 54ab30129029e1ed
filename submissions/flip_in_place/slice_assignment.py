"""Right: writes a mirrored copy back."""


def flip_in_place(image):
    image[:] = image[:, ::-1].copy()
