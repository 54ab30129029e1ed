"""Reads an image's size and a convolution's settings, and prints the size of the output."""

sides = map(int, input().split())
kernel, stride, padding, dilation = map(int, input().split())
span = dilation * (kernel - 1) + 1
outputs = [(side + 2 * padding - span) // stride + 1 for side in sides]
if min(outputs) < 1:
    print("impossible")
else:
    print(*outputs)
