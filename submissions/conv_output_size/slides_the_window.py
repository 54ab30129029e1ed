"""Right but slow: counts the positions one by one. It needs the default time limits."""


def positions(size, kernel, stride, padding, dilation):
    window = dilation * (kernel - 1) + 1
    count = start = 0
    while start + window <= size + 2 * padding:
        count += 1
        start += stride
    return count


height, width = map(int, input().split())
settings = [int(word) for word in input().split()]
rows, columns = positions(height, *settings), positions(width, *settings)
if rows and columns:
    print(rows, columns)
else:
    print("impossible")
