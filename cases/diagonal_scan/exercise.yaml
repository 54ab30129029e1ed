# Arguments are [image, reverse]. The comment above a hidden case names the misreadings that it
# catches; those cases need no help from the generators to catch them.
function: diagonal_scan
title:
  en: Running sums along diagonals
  ru: Накопленные суммы по диагоналям

checks:
  - id: answer_format
    title:
      en: The answer is an image of the same size
      ru: Ответ — изображение того же размера
    hint:
      en: >-
        Return a list with as many rows as the image has. Each row is a list of ints, as long as the
        image's: no tuples, no floats and no border.
      ru: >-
        Верните список, в котором столько же строк, сколько в изображении. Каждая строка — список
        int прежней длины: без кортежей, чисел float и рамки по краям.
    rule: answer_format
    property: is_image_of_same_size

  - id: inputs_unchanged
    title:
      en: The image is left unchanged
      ru: Исходное изображение не изменяется
    hint:
      en: >-
        Write the sums into new rows. image.copy() and image[:] copy only the outer list, so the
        rows are still the caller's, and reverse() turns a list round in place.
      ru: >-
        Записывайте суммы в новые строки. image.copy() и image[:] копируют только внешний список, а
        строки остаются общими; метод reverse() разворачивает сам исходный список.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: >-
        Trace the examples pixel by pixel: which neighbour does each add, and is that neighbour's
        result ready by then?
      ru: >-
        Разберите примеры по пикселям: какого соседа прибавляет каждый из них и готов ли к этому
        моменту результат соседа?
    property: is_valid
    cases:
      - args: {image: [[1, 1, 1], [1, 1, 1], [1, 1, 1]], reverse: false}
        expect: [[1, 1, 1], [1, 2, 2], [1, 2, 3]]
        public: true
      - args: {image: [[1, 2, 3], [4, 5, 6], [7, 8, 9]], reverse: true}
        expect: [[15, 8, 3], [12, 14, 6], [7, 8, 9]]
        public: true

  - id: forward
    title:
      en: A square image, forwards
      ru: Квадратное изображение, прямой проход
    hint:
      en: >-
        Each pixel adds the result, not the pixel, above it and to the left. The first row and the
        first column have no such neighbour, and in Python index -1 means the last item.
      ru: >-
        К пикселю прибавляется результат соседа сверху слева, а не сам соседний пиксель. У первой
        строки и первого столбца такого соседа нет, а индекс -1 в Python означает последний элемент.
    property: is_forward_square
    generator: draw_forward
    count: 3
    cases:
      # Index -1 wraps round; `> 0` for `>= 0`; the neighbour above, or the one to the left.
      - args: [[[10, 20], [40, 80]], false]
        expect: [[10, 20], [40, 90]]
      # The neighbour comes from the image; only the main diagonal; the axes are swapped.
      - args: [[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]], false]
        expect: [[1, 2, 3, 4], [5, 7, 9, 11], [9, 15, 18, 21], [13, 23, 30, 34]]
      # A pixel of 0, or a whole row of them, is skipped or breaks the sum.
      - args: [[[12, 0, 7], [0, 0, 0], [0, 30, 5]], false]
        expect: [[12, 0, 7], [0, 12, 0], [0, 30, 17]]
      # Equal rows and equal pixels: positions are looked up with index().
      - args: [[[20, 20, 11], [20, 20, 11], [20, 20, 11]], false]
        expect: [[20, 20, 11], [20, 40, 31], [20, 40, 51]]
    feedback_cases:
      - args: [[[1, 2], [3, 4]], false]
      - args: [[[1, 0], [0, 0]], false]
      - args: [[[1, 1], [1, 1]], false]
      - args: [[[1, 0, 0], [0, 0, 0], [0, 0, 1]], false]

  - id: reverse
    title:
      en: A square image, in reverse
      ru: Квадратное изображение, обратный проход
    hint:
      en: >-
        In reverse a pixel needs the result below it and to the right, so the rows must be done from
        the last to the first, row 0 included.
      ru: >-
        В обратном проходе пикселю нужен результат соседа снизу справа, поэтому строки нужно
        обходить от последней к первой, включая нулевую.
    property: is_reverse_square
    generator: draw_reverse
    count: 3
    cases:
      # The same image as in `forward`: an answer remembered; the flag ignored; row 0 left out.
      - args: [[[10, 20], [40, 80]], true]
        expect: [[90, 20], [40, 80]]
      # The rows are done from the top; only one axis is flipped, or is not flipped back.
      - args: [[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]], true]
        expect: [[34, 21, 11, 4], [30, 33, 19, 8], [23, 25, 27, 12], [13, 14, 15, 16]]
      # A pixel of 0, or a whole row of them, is skipped or breaks the sum.
      - args: [[[5, 30, 0], [0, 0, 0], [7, 0, 12]], true]
        expect: [[17, 30, 0], [0, 12, 0], [7, 0, 12]]
    feedback_cases:
      - args: [[[1, 2], [3, 4]], true]
      - args: [[[0, 0], [0, 1]], true]
      - args: [[[1, 0, 0], [0, 0, 0], [0, 0, 1]], true]

  - id: not_square
    title:
      en: The height and the width differ
      ru: Высота не равна ширине
    hint:
      en: >-
        y runs up to len(image), and x up to the length of a row. Check which of the two each loop
        and each bound uses, in both directions.
      ru: >-
        y ограничен значением len(image), а x — длиной строки. Проверьте, что из двух стоит в каждом
        цикле и в каждом условии, причём для обоих направлений.
    property: is_oblong
    generator: draw_not_square
    count: 3
    cases:
      # Wide and tall, in each direction: one side stands in for the other in a loop or a bound.
      - args: [[[10, 20, 30, 40], [1, 2, 3, 4]], false]
        expect: [[10, 20, 30, 40], [1, 12, 23, 34]]
      - args: [[[10, 20, 30, 40], [1, 2, 3, 4]], true]
        expect: [[12, 23, 34, 40], [1, 2, 3, 4]]
      - args: [[[10, 1], [20, 2], [30, 3], [40, 4]], false]
        expect: [[10, 1], [20, 12], [30, 23], [40, 34]]
      - args: [[[10, 1], [20, 2], [30, 3], [40, 4]], true]
        expect: [[12, 1], [23, 2], [34, 3], [40, 4]]
    feedback_cases:
      - args: [[[1, 2, 3], [4, 5, 6]], false]
      - args: [[[1, 2, 3], [4, 5, 6]], true]
      - args: [[[1, 2], [3, 4], [5, 6]], false]
      - args: [[[1, 2], [3, 4], [5, 6]], true]

  - id: single_line
    title:
      en: One row or one column
      ru: Одна строка или один столбец
    hint:
      en: >-
        In one row or one column every diagonal neighbour is outside the image, so the answer equals
        the image.
      ru: >-
        Если строка или столбец всего один, все соседи по диагонали лежат за пределами изображения,
        и ответ совпадает с исходными данными.
    property: is_one_line
    generator: draw_single_line
    count: 2
    cases:
      # A pixel is its own neighbour, by wrapping round or by clamping to the edge.
      - args: [[[42]], false]
        expect: [[42]]
      - args: [[[42]], true]
        expect: [[42]]
      # A second row, or a second column, is taken for granted; the sum runs along the line.
      - args: [[[10, 20, 40]], false]
        expect: [[10, 20, 40]]
      - args: [[[10, 20, 40]], true]
        expect: [[10, 20, 40]]
      - args: [[[10], [20], [40]], false]
        expect: [[10], [20], [40]]
      - args: [[[10], [20], [40]], true]
        expect: [[10], [20], [40]]
    feedback_cases:
      - args: [[[1]], false]
      - args: [[[1]], true]

  - id: empty_image
    title:
      en: The image has no pixels
      ru: В изображении нет пикселей
    hint:
      en: >-
        An image without rows has no image[0], and its answer is []. Rows of length 0 are kept: the
        answer has as many of them.
      ru: >-
        Если строк нет, то нет и image[0], а ответ — []. Строки нулевой длины сохраняются: в ответе
        их столько же.
    property: has_no_pixels
    generator: draw_empty_image
    count: 2
    cases:
      # image[0] is read. There is no other image without rows, so these hide nothing.
      - args: [[], false]
        expect: []
        public: true
      - args: [[], true]
        expect: []
      # Empty rows are dropped, or gain a pixel from the padding.
      - args: [[[], [], [], [], []], false]
        expect: [[], [], [], [], []]
      - args: [[[], [], [], [], [], []], true]
        expect: [[], [], [], [], [], []]

  - id: value_range
    title:
      en: Negative values and large sums
      ru: Отрицательные значения и большие суммы
    hint:
      en: >-
        Pixels and sums are integers of any sign and size. Do not clip them, wrap them round or pass
        them through a float, and do not let any value stand for "not computed yet".
      ru: >-
        Пиксели и суммы — целые числа любого знака и любой величины. Не обрезайте их, не берите по
        модулю, не переводите во float и не используйте какое-либо число как признак «ещё не
        вычислено».
    property: leaves_byte_range
    generator: draw_value_range
    count: 3
    cases:
      # The pixels fit in a byte and their sum does not: it is clipped, or wraps round.
      - args: [[[200, 255], [255, 100]], false]
        expect: [[200, 255], [255, 300]]
      - args: [[[200, 255], [255, 100]], true]
        expect: [[300, 255], [255, 100]]
      # Sums of -1 and 0 are taken for "not computed" or "outside"; only positive sums are added.
      - args: [[[-1, 15, 0], [-20, 1, -15], [0, 8, 13]], false]
        expect: [[-1, 15, 0], [-20, 0, 0], [0, -12, 13]]
      - args: [[[13, 8, 0], [-15, 1, -20], [0, 15, -1]], true]
        expect: [[13, -12, 0], [0, 0, -20], [0, 15, -1]]
      # 2**63 + 1 fits neither a machine integer nor a float.
      - args: [[[9223372036854775807, 0], [0, 2]], false]
        expect: [[9223372036854775807, 0], [0, 9223372036854775809]]
    feedback_cases:
      - args: [[[255, 0], [0, 1]], false]
      - args: [[[1, 0], [0, 255]], true]
      - args: [[[-1, 0], [0, 0]], false]
      - args: [[[0, 0], [0, -1]], true]
      - args: [[[100000000000000000000, 0], [0, 1]], false]

  - id: large_image
    title:
      en: A large image, within the time limit
      ru: Большое изображение за отведённое время
    hint:
      en: >-
        On 450 × 560 pixels there is no time to walk the diagonal again for every pixel, in a loop
        or by recursion. The neighbour's result already holds the rest of the sum: keep it, and make
        one addition for each pixel. Deep recursion also needs `sys.setrecursionlimit`.
      ru: >-
        На изображении 450 × 560 не хватит времени заново проходить диагональ для каждого пикселя —
        ни циклом, ни рекурсией. Остальная часть суммы уже содержится в результате соседа: сохраните
        его, и на каждый пиксель понадобится одно сложение. Глубокой рекурсии нужен ещё и
        `sys.setrecursionlimit`.
    property: is_large_or_shown
    generator: draw_large_image
    count: 3
    # Recursion with a cache takes about 15 times as long as the reference, and walking each
    # diagonal over 100 times. No limit in seconds lies between the two on every machine.
    # sum() over slices of a flattened image, at about 30, is too close to the first to be refused.
    reference_multiple: 45

mistakes:
  - id: index_wraps_round
    message:
      en: >-
        In the first column your solution adds a result from the last column: in Python, index -1
        means the last item. A neighbour outside the image counts as 0.
      ru: >-
        В первом столбце ваше решение прибавляет результат из последнего: индекс -1 в Python
        означает последний элемент. Сосед за пределами изображения равен 0.
  - id: index_wraps_round_in_copy
    message:
      en: >-
        In the first row and the first column your solution adds values from the opposite edge: in
        Python, index -1 means the last item. A neighbour outside the image counts as 0.
      ru: >-
        В первой строке и первом столбце ваше решение прибавляет значения с противоположного края:
        индекс -1 в Python означает последний элемент. Сосед за пределами изображения равен 0.
  - id: reverse_reads_zeros
    message:
      en: >-
        In reverse your solution adds nothing, as happens when the rows are done from the top and
        the row below is still zeros. Start from the last row.
      ru: >-
        В обратном проходе ваше решение ничего не прибавляет: так бывает, когда строки обходят
        сверху вниз и строка ниже ещё заполнена нулями. Начинайте с последней строки.
  - id: reverse_reads_pixels
    message:
      en: >-
        In reverse your solution adds the neighbour's pixel and not its sum, as happens when the
        rows are done from the top and the row below is not ready. Start from the last row.
      ru: >-
        В обратном проходе ваше решение прибавляет пиксель соседа, а не его сумму: так бывает, когда
        строки обходят сверху вниз и строка ниже ещё не готова. Начинайте с последней строки.
  - id: reverse_ignored
    message:
      en: >-
        Your solution scans forwards whatever reverse is. When it is True, the neighbour is below
        and to the right.
      ru: >-
        Ваше решение всегда выполняет прямой проход. Если reverse равен True, сосед находится снизу
        справа.
  - id: directions_swapped
    message:
      en: >-
        Your solution has the two directions the wrong way round. When reverse is False, the
        neighbour is above and to the left.
      ru: >-
        В вашем решении перепутаны направления. Если reverse равен False, сосед находится сверху
        слева.
  - id: reverse_flips_rows_only
    message:
      en: >-
        In reverse your solution adds the result below and to the left. Both axes change direction:
        the neighbour is out[y + 1][x + 1].
      ru: >-
        В обратном проходе ваше решение прибавляет результат снизу слева. Направление меняется по
        обеим осям: нужен out[y + 1][x + 1].
  - id: not_turned_back
    message:
      en: >-
        In reverse your sums are right, but the answer is turned by 180°. Each sum must stand where
        its pixel stood.
      ru: >-
        В обратном проходе суммы верны, но ответ повёрнут на 180°. Каждая сумма должна стоять на
        месте своего пикселя.
  - id: neighbour_from_image
    message:
      en: >-
        Your solution adds the neighbour from image, so a sum has two terms at most. The neighbour
        comes from out, where it already holds the rest of the diagonal.
      ru: >-
        Ваше решение берёт соседа из image, поэтому в сумме не больше двух слагаемых. Соседа нужно
        брать из out: там уже накоплена остальная часть диагонали.
  - id: shared_rows
    message:
      en: >-
        All the rows of your answer are one list, as [[0] * width] * height makes them, so writing
        to one changes them all. Make a new list for each row.
      ru: >-
        Все строки вашего ответа — один и тот же список, как после [[0] * width] * height, поэтому
        запись в одну строку меняет все. Создавайте для каждой строки новый список.
  - id: clipped_to_byte
    message:
      en: Your solution clips the sums at 255. They must be exact, however large.
      ru: Ваше решение ограничивает суммы числом 255. Они должны быть точными при любой величине.
  - id: wraps_at_256
    message:
      en: >-
        Your solution takes the sums modulo 256, as an 8-bit pixel would. They must be exact,
        whatever their sign and size.
      ru: >-
        Ваше решение берёт суммы по модулю 256, как в 8-битном пикселе. Они должны быть точными при
        любом знаке и любой величине.
