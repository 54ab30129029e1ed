"""Wrong: mirrors the image, but does not return None."""


def flip_in_place(image):
    image[:] = image[:, ::-1].copy()
    return image
