"""Right: copies one pixel at a time, with Pillow alone."""

from PIL import Image


def letterbox(source, target, size):
    image = Image.open(source).convert("RGB")
    W, H = image.size
    w, h = (max(1, side * size // max(W, H)) for side in image.size)
    square = Image.new("RGB", (size, size), (114, 114, 114))
    for y in range(h):
        for x in range(w):
            colour = image.getpixel((x * W // w, y * H // h))
            square.putpixel(((size - w) // 2 + x, (size - h) // 2 + y), colour)
    square.save(target)
