"""Wrong: reverses the rows."""


def flip_in_place(image):
    image[:] = image[::-1].copy()
