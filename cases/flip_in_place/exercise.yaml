# Only `examples` looks at what the function returns, so returning the image costs one check.
function: flip_in_place
title:
  en: Mirroring in place
  ru: Отражение на месте
modules: [numpy]
compare: [arguments]
limits: {call_seconds: 0.15, seconds_per_kib: 0.15, reserve_seconds: 0.2}

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: >-
        Assigning to the name image leaves the caller's array as it was. Assign to its elements, and
        return nothing.
      ru: >-
        Присваивание имени image не меняет переданный массив. Присваивайте его элементам и ничего не
        возвращайте.
    cases:
      - {args: [!array [[1, 2, 3], [4, 5, 6]]], public: true}
      - {args: [!array [[[255, 0, 0], [0, 90, 200]]]], public: true}

  - id: grey
    title:
      en: Grey images
      ru: Полутоновые изображения
    hint:
      en: The columns change places, and the rows stay. Swap each pair once.
      ru: Местами меняются столбцы, а не строки. Каждую пару нужно обменять один раз.
    run: _ = flip_in_place(image)
    property: is_grey
    generator: draw_grey
    count: 8

  - id: colour
    title:
      en: Images with channels
      ru: Изображения с каналами
    hint:
      en: >-
        The width is axis 1, and not the last axis. A pixel with channels is a view, so copy it
        before you overwrite it.
      ru: >-
        Ширина — это ось 1, а не последняя ось. Пиксель с каналами — это срез, поэтому скопируйте
        его перед перезаписью.
    run: _ = flip_in_place(image)
    property: has_channels
    generator: draw_colour
    count: 8

  - id: thin
    title:
      en: One row or one column
      ru: Одна строка или один столбец
    hint:
      en: A single row is reversed, and a single column stays as it is.
      ru: Единственная строка разворачивается, а единственный столбец не меняется.
    run: _ = flip_in_place(image)
    property: is_thin
    generator: draw_row
    count: 3
    cases:
      - inputs: {image: !uint8 [[9], [4], [200]]}
      - inputs: {image: !uint8 [[17]]}
      - inputs: {image: !uint8 [[31, 250]]}

  - id: slice
    title:
      en: A slice of a larger image
      ru: Срез большего изображения
    hint:
      en: On a slice, ravel and reshape may give a copy, and writing to that changes nothing.
      ru: Для среза ravel и reshape могут вернуть копию, и запись в неё ничего не изменит.
    run: _ = flip_in_place(image[1:, 1:])
    property: is_grey
    generator: draw_grey
    count: 5

mistakes:
  - id: upside_down
    message:
      en: Your solution reverses the rows, which turns the image upside down. Reverse the columns.
      ru: >-
        Ваше решение переставляет строки и переворачивает изображение вверх ногами. Переставьте
        столбцы.
  - id: reverses_last_axis
    message:
      en: >-
        Your solution reverses the last axis, which in a colour image holds the channels. The width
        is axis 1.
      ru: >-
        Ваше решение разворачивает последнюю ось, а в цветном изображении это каналы. Ширина — ось
        1.
  - id: returns_a_mirror
    message:
      en: >-
        Your solution returns a mirrored array, and leaves the given one as it was. Write to
        image[:].
      ru: >-
        Ваше решение возвращает отражённый массив, а переданный не меняет. Записывайте результат в
        image[:].
  - id: swaps_views
    message:
      en: >-
        One half of the image is overwritten before it is read. A slice is a view, so a, b = b, a
        does not swap slices. Copy one first.
      ru: >-
        Половина изображения затирается раньше, чем прочитана. Срез не копирует данные, поэтому a, b
        = b, a не обменивает срезы. Сначала скопируйте один из них.
