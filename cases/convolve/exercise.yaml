# Only `flipped` and the examples have kernels that a half turn changes, so a failure points.
function: convolve
title:
  en: Convolution without loops
  ru: Свёртка без циклов
modules: [numpy]
tolerance: 0.01
limits: {call_seconds: 0.2, reserve_seconds: 0.2}

checks:
  - id: no_loops
    title:
      en: The solution has no loops
      ru: В решении нет циклов
    hint:
      en: Make an array of all the windows, multiply it by the kernel, and sum over two axes.
      ru: Постройте массив всех окон, умножьте его на ядро и просуммируйте по двум осям.
    rule: source
    forbid: [loops, recursion, map, numpy.vectorize, numpy.frompyfunc, numpy.apply_along_axis]

  - id: inputs_unchanged
    title:
      en: The arguments are left unchanged
      ru: Аргументы не изменяются
    hint:
      en: A slice is a view, so writing to it changes the array that it came from.
      ru: Срез не копирует данные, поэтому запись в него меняет исходный массив.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Work out out[0, 0] by the formula, and watch the kernel's indexes.
      ru: Вычислите out[0, 0] по формуле и проследите за индексами ядра.
    points: 2
    cases:
      - args: [!array [[10, 20, 30], [40, 50, 60]], !array [[0.25, 0.25], [0.25, 0.25]]]
        expect: !array [[30.0, 40.0]]
        public: true
      - args: [!array [[0, 200, 50], [5, 5, 8]], !array [[1.0, -1.0]]]
        expect: !array [[200.0, -150.0], [0.0, 3.0]]
        public: true

  - id: blur
    title:
      en: A square kernel that blurs
      ru: Квадратное размывающее ядро
    hint:
      en: Compute in floats, and keep the fractions.
      ru: Считайте в вещественных числах и не отбрасывайте дробную часть.
    points: 2
    property: blurs
    generator: draw_blur
    count: 6

  - id: flipped
    title:
      en: A kernel that is not symmetric
      ru: Несимметричное ядро
    hint:
      en: The kernel is flipped along both axes, and is not transposed.
      ru: Ядро отражается по обеим осям, но не транспонируется.
    points: 2
    property: changes_with_every_flip
    generator: draw_asymmetric
    count: 6

  - id: value_range
    title:
      en: Sums below 0 or above 255
      ru: Суммы меньше 0 или больше 255
    hint:
      en: The sums do not fit uint8. Neither clip them nor normalise the kernel.
      ru: Суммы не помещаются в uint8. Не ограничивайте их и не нормируйте ядро.
    points: 2
    property: leaves_byte_range
    generator: draw_amplifier
    count: 5
    cases:
      - args: [!array [[255, 255, 255]], !array [[2.0]]]
      - args: [!array [[90, 0], [7, 250]], !array [[-1.0]]]

  - id: shapes
    title:
      en: Oblong kernels, and kernels as large as the image
      ru: Прямоугольные ядра и ядра размером с изображение
    hint:
      en: >-
        The kernel's sides may differ or be even. The answer always has two axes, even if it holds
        one number.
      ru: >-
        Стороны ядра могут быть разными и чётными. У ответа всегда две оси, даже если в нём одно
        число.
    points: 2
    property: has_unusual_shape
    generator: draw_oblong
    count: 5
    cases:
      - args: [!array [[77]], !array [[1.0]]]
      - args: [!array [[8, 16], [32, 65]], !array [[0.25, 0.25], [0.25, 0.25]]]
      - args: [!array [[3], [9], [28]], !array [[0.5], [0.5]]]

mistakes:
  - id: kernel_not_flipped
    message:
      en: Your solution does not flip the kernel, so it computes a correlation.
      ru: Ваше решение не отражает ядро, поэтому вычисляет корреляцию.
  - id: flips_rows_only
    message:
      en: Your solution flips the kernel from top to bottom only. Flip it from left to right too.
      ru: Ваше решение отражает ядро только сверху вниз. Отразите его и слева направо.
  - id: clipped_to_byte
    message:
      en: Your solution clips the sums to the range from 0 to 255. Return them as they are.
      ru: Ваше решение ограничивает суммы диапазоном от 0 до 255. Верните их как есть.
