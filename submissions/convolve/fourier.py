"""Right: multiplies the spectra, and cuts off the part that wraps round."""

from numpy.fft import irfft2, rfft2


def convolve(image, kernel):
    h, w = kernel.shape
    return irfft2(rfft2(image) * rfft2(kernel, image.shape), image.shape)[h - 1 :, w - 1 :]
