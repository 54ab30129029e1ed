"""Wrong: takes the last axis for the width."""


def flip_in_place(image):
    image[:] = image[..., ::-1].copy()
