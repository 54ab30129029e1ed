"""Wrong: returns a new array."""


def flip_in_place(image):
    return image[:, ::-1].copy()
