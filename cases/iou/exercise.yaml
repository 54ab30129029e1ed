function: iou
title:
  en: Intersection over union
  ru: Пересечение и объединение рамок (IoU)
optional_modules: [numpy]
ignore: [number_types]
tolerance: 1e-6
limits: {call_seconds: 0.15, reserve_seconds: 0.2}

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Draw both boxes on squared paper and count the squares.
      ru: Нарисуйте обе рамки на бумаге в клетку и посчитайте клетки.
    cases:
      - {args: [[0, 0, 3, 2], [1, 1, 5, 3]], expect: 0.16666667, public: true}
      - {args: [[0, 0, 2, 2], [3, 0, 5, 2]], expect: 0, public: true}

  - id: overlap
    title:
      en: Boxes that partly overlap
      ru: Рамки пересекаются частично
    hint:
      en: >-
        Either box may be the left one, or the upper one. The shared area counts once in the union.
      ru: Левее или выше может быть любая из рамок. Общая часть входит в объединение один раз.
    property: partly_overlap
    generator: draw_overlap
    count: 3
    cases:
      - {args: [[4, 3, 9, 7], [1, 2, 6, 5]], expect: 0.12903226}
      - {args: [[1, 5, 6, 9], [4, 2, 8, 7]], expect: 0.11111111}
      # A cross: neither box has a corner inside the other.
      - {args: [[1, 4, 9, 6], [3, 1, 6, 9]], expect: 0.17647059}

  - id: nested
    title:
      en: One box lies inside the other
      ru: Одна рамка внутри другой
    hint:
      en: The intersection is then the inner box, whichever argument that is.
      ru: Тогда пересечение — это внутренняя рамка, каким бы аргументом она ни была.
    property: are_nested
    generator: draw_nested
    count: 2
    cases:
      - {args: [[1, 1, 9, 6], [2, 3, 6, 5]], expect: 0.2}
      - {args: [[3, 2, 5, 4], [1, 1, 6, 9]], expect: 0.1}
      - {args: [[2, 3, 7, 5], [2, 3, 7, 5]], expect: 1}

  - id: apart
    title:
      en: Boxes that are apart, touch or barely overlap
      ru: Рамки не пересекаются, касаются или едва пересекаются
    hint:
      en: The width and the height of the intersection can each come out negative.
      ru: И ширина, и высота пересечения могут получиться отрицательными.
    property: share_a_sliver_at_most
    generator: draw_apart
    count: 2
    cases:
      - {args: [[1, 1, 4, 5], [6, 2, 9, 4]], expect: 0}
      - {args: [[2, 7, 6, 9], [1, 1, 5, 4]], expect: 0}
      # Apart on both axes: two negative sides have a positive product.
      - {args: [[1, 1, 4, 4], [6, 5, 9, 9]], expect: 0}
      - {args: [[1, 1, 4, 5], [4, 2, 8, 6]], expect: 0}
      - {args: [[1, 1, 5, 5], [4, 4, 9, 9]], expect: 0.025}
    feedback_cases:
      - args: [[0, 0, 2, 2], [3, 3, 5, 5]]

  - id: any_coordinates
    title:
      en: Negative and fractional coordinates
      ru: Отрицательные и дробные координаты
    hint:
      en: Do not round the coordinates or clip them at zero. An area may be far below 1.
      ru: Не округляйте координаты и не обрезайте их по нулю. Площадь может быть намного меньше 1.
    property: leave_the_pixel_grid
    generator: draw_any_coordinates
    count: 2
    cases:
      - {args: [[-7, -6, -2, -2], [-4, -5, -1, -1]], expect: 0.23076923}
      - {args: [[0.25, 0.25, 0.75, 0.5], [0.5, 0.25, 1, 0.75]], expect: 0.2}

  - id: no_area
    title:
      en: Boxes without area
      ru: Рамки нулевой площади
    hint:
      en: When both areas are zero, so is the union. Do not divide by it.
      ru: Если обе площади нулевые, объединение тоже нулевое. Делить на него нельзя.
    property: one_has_no_area
    cases:
      - {args: [[3, 3, 3, 3], [3, 3, 3, 3]], expect: 0}
      - {args: [[1, 4, 7, 4], [3, 1, 3, 8]], expect: 0}
      - {args: [[1, 1, 6, 6], [2, 3, 5, 3]], expect: 0}
    feedback_cases:
      - args: [[1, 1, 1, 1], [1, 1, 1, 1]]
      - args: [[0, 0, 2, 2], [1, 1, 1, 1]]

mistakes:
  - id: counts_pixels
    message:
      en: >-
        Your solution adds 1 to each side, as if coordinates were pixel numbers. A side is x2 - x1.
      ru: >-
        Ваше решение прибавляет к каждой стороне 1, как для номеров пикселей. Сторона равна x2 - x1.
  - id: shared_area_twice
    message:
      en: Your union is the sum of the areas, which counts the shared part twice.
      ru: У вас объединение равно сумме площадей, и общая часть учтена дважды.
  - id: clips_the_product
    message:
      en: >-
        Your solution clips the product of the sides at zero, but two negative sides have a positive
        product. Clip each side.
      ru: >-
        Ваше решение ограничивает нулём произведение сторон, но у двух отрицательных сторон оно
        положительно. Ограничьте каждую сторону.
