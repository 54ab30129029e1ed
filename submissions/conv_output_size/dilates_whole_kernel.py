"""Wrong: multiplies the whole kernel by the dilation."""

height, width = map(int, input("Image: ").split())
kernel, stride, padding, dilation = map(int, input("Layer: ").split())
window = dilation * kernel
height += 2 * padding
width += 2 * padding
if window > height or window > width:
    print("impossible")
else:
    print((height - window) // stride + 1, (width - window) // stride + 1)
