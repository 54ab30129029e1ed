# Arguments are [samples, mean, std, batch_size], and a sample is [image, label]. Multiples of 51
# scale to fifths, which keeps the answers readable. The comment above a hidden case names the
# misreadings that it catches; those cases need no help from the generators to catch them.
function: make_batches
title:
  en: From images to batches
  ru: От изображений к батчам
tolerance: 1e-6
optional_modules: [numpy]
limits: {call_seconds: 0.15, seconds_per_kib: 0.13, reserve_seconds: 0.2}

checks:
  - id: answer_format
    title:
      en: The answer is a list of pairs of lists
      ru: Ответ — список пар из обычных списков
    hint:
      en: >-
        Return a list of (images, labels) tuples. images is plain lists of floats, four levels deep,
        and labels is a list of ints. NumPy's arrays and numbers do not count: use .tolist().
      ru: >-
        Верните список кортежей (images, labels). images — обычные списки с четырьмя уровнями
        вложенности и числами float внутри, labels — список int. Массивы и числа NumPy не подходят:
        используйте .tolist().
    rule: answer_format
    property: is_list_of_batches

  - id: inputs_unchanged
    title:
      en: The arguments are left unchanged
      ru: Аргументы не изменяются
    hint:
      en: >-
        Look for an assignment to a pixel, to mean or to std, and for pop or del on samples. A
        shallow copy of an image still shares its pixels with the original.
      ru: >-
        Поищите присваивание пикселю, элементу mean или std, а также pop или del для samples. У
        поверхностной копии изображения пиксели остаются общими с оригиналом.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: >-
        Trace the examples step by step: where does each value go, and which samples share a batch?
      ru: >-
        Разберите примеры по шагам: куда попадает каждое значение и какие образцы оказываются в
        одном батче?
    property: is_valid
    cases:
      - args:
          samples: [[[[[0, 51, 255], [255, 102, 0]]], 7]]
          mean: [0.5, 0.0, 0.25]
          std: [0.5, 1.0, 0.25]
          batch_size: 1
        expect: [[[[[[-1.0, 1.0]], [[0.2, 0.4]], [[3.0, -1.0]]]], [7]]]
        public: true
      - args:
          samples: [[[[[0]]], 4], [[[[51]]], 9], [[[[255]]], 2]]
          mean: [0.0]
          std: [1.0]
          batch_size: 2
        expect: [[[[[[0.0]]], [[[0.2]]]], [4, 9]], [[[[[1.0]]]], [2]]]
        public: true

  - id: normalisation
    title:
      en: Scaling and normalising a value
      ru: Масштабирование и нормализация значения
    hint:
      en: >-
        Divide by 255, then subtract the mean, then divide by std. The result may be negative or
        above 1, and is neither rounded nor clipped.
      ru: >-
        Разделите значение на 255, затем вычтите mean, затем разделите на std. Результат может быть
        отрицательным или больше 1; округлять и обрезать его не нужно.
    property: only_normalises
    generator: draw_normalisation
    count: 3
    cases:
      # The steps in another order; clipping; the absolute value; black is skipped.
      - args: [[[[[[0]]], 3], [[[[255]]], 1], [[[[102]]], 2]], [0.5], [0.25], 3]
        expect: [[[[[[-2.0]]], [[[2.0]]], [[[-0.4]]]], [3, 1, 2]]]
      # A mean of 0 is taken for "do not normalise"; std is taken for the variance.
      - args: [[[[[[153]]], 5]], [0.0], [0.5], 1]
        expect: [[[[[[1.2]]]], [5]]]
      # A std of 1 is taken for "do not normalise".
      - args: [[[[[[204]]], 0]], [0.3], [1.0], 1]
        expect: [[[[[[0.5]]]], [0]]]
      # A dark image is taken for one already scaled; the answer is rounded.
      - args: [[[[[[1]]], 6]], [0.25], [0.5], 1]
        expect: [[[[[[-0.4921569]]]], [6]]]
      # A negative mean and a std above 1 are taken to be in other units.
      - args: [[[[[[51]]], 8]], [-1.0], [4.0], 1]
        expect: [[[[[[0.3]]]], [8]]]
    feedback_cases:
      - args: [[[[[[0]]], 0]], [0.5], [0.25], 1]
      - args: [[[[[[255]]], 0]], [0.5], [0.25], 1]
      - args: [[[[[[255]]], 0]], [0.0], [0.5], 1]
      - args: [[[[[[255]]], 0]], [0.5], [1.0], 1]
      - args: [[[[[[1]]], 0]], [0.5], [0.5], 1]
      - args: [[[[[[255]]], 0]], [-1.0], [2.0], 1]

  - id: channel_first
    title:
      en: The channel becomes the first axis
      ru: Канал становится первой осью
    hint:
      en: >-
        Each channel becomes a plane of its own, in the same order: tensor[c][y][x] comes from
        image[y][x][c]. There may be any number of channels.
      ru: >-
        Каждый канал становится отдельной плоскостью, порядок каналов сохраняется: tensor[c][y][x]
        получается из image[y][x][c]. Каналов может быть сколько угодно.
    property: only_moves_channels
    generator: draw_channel_first
    count: 3
    cases:
      # The channel stays last; RGB becomes BGR.
      - args: [[[[[[51, 102, 204]]], 1]], [0, 0, 0], [1, 1, 1], 1]
        expect: [[[[[[0.2]], [[0.4]], [[0.8]]]], [1]]]
      # 2 × 2 × 2, where every layout has the right lengths: a reshape; planes that share rows.
      - args: [[[[[[0, 51], [102, 153]], [[102, 153], [204, 255]]], 2]], [0, 0], [1, 1], 1]
        expect: [[[[[[0.0, 0.4], [0.4, 0.8]], [[0.2, 0.6], [0.6, 1.0]]]], [2]]]
      # The fourth channel is dropped; the channels are stacked ahead of the images.
      - args: [[[[[[0, 51, 102, 255]]], 3], [[[[204, 153, 0, 51]]], 0]], [0, 0, 0, 0], [1, 1, 1, 1], 2]
        expect: [[[[[[0.0]], [[0.2]], [[0.4]], [[1.0]]], [[[0.8]], [[0.6]], [[0.0]], [[0.2]]]], [3, 0]]]
      # An image of three rows is taken for one that is channel-first already.
      - args:
          samples:
            - - - [[10, 11, 12], [20, 21, 22], [30, 31, 32]]
                - [[20, 21, 22], [40, 41, 42], [50, 51, 52]]
                - [[30, 31, 32], [50, 51, 52], [60, 61, 62]]
              - 4
          mean: [0, 0, 0]
          std: [1, 1, 1]
          batch_size: 1
    feedback_cases:
      - args: [[[[[[0, 255]]], 0]], [0, 0], [1, 1], 1]
      - args: [[[[[[0, 51, 102, 255]]], 0]], [0, 0, 0, 0], [1, 1, 1, 1], 1]
      - args: [[[[[[0, 255]]], 0], [[[[51, 102]]], 1]], [0, 0], [1, 1], 2]

  - id: per_channel
    title:
      en: Each channel has its own mean and std
      ru: У каждого канала свои mean и std
    hint:
      en: Channel c is normalised with mean[c] and std[c], and with no other channel's.
      ru: Канал c нормализуется своими mean[c] и std[c], а не значениями другого канала.
    property: channels_have_own_statistics
    generator: draw_per_channel
    count: 3
    cases:
      # Only the means differ. In a grey pixel, pixel.index(value) finds the wrong channel.
      - args: [[[[[[153, 153, 153]]], 1]], [0.1, 0.6, 0.8], [0.5, 0.5, 0.5], 1]
        expect: [[[[[[1.0]], [[0.0]], [[-0.4]]]], [1]]]
      # Only std differs.
      - args: [[[[[[255, 0]]], 5]], [0.5, 0.5], [0.25, 2.0], 1]
        expect: [[[[[[2.0]], [[-0.25]]]], [5]]]
      # ImageNet's values, indexed by the sample and not by the channel.
      - args:
          samples: [[[[[124, 116, 104]]], 2], [[[[0, 255, 17]]], 0], [[[[250, 3, 255]]], 9]]
          mean: [0.485, 0.456, 0.406]
          std: [0.229, 0.224, 0.225]
          batch_size: 3
    feedback_cases:
      - args: [[[[[[255, 255]]], 0]], [0.0, 0.5], [1.0, 1.0], 1]
      - args: [[[[[[255, 255]]], 0]], [0.0, 0.0], [1.0, 0.5], 1]

  - id: height_and_width
    title:
      en: Rows stay rows, and columns stay columns
      ru: Строки и столбцы остаются на своих местах
    hint:
      en: >-
        Within a channel the picture is as it was: the row's index comes first, then the column's.
        The height need not equal the width, and an axis of length 1 stays.
      ru: >-
        Внутри канала картинка остаётся прежней: сначала идёт номер строки, затем номер столбца.
        Высота может не совпадать с шириной, а ось длины 1 не пропадает.
    property: rows_differ_from_columns
    generator: draw_height_and_width
    count: 3
    cases:
      # A square, where a transposed or mirrored plane has the right lengths.
      - args: [[[[[[0], [51]], [[153], [255]]], 1]], [0], [1], 1]
        expect: [[[[[[0.0, 0.2], [0.6, 1.0]]]], [1]]]
      # One row: the height is used for the width.
      - args: [[[[[[204], [0], [102]]], 2]], [0], [1], 1]
        expect: [[[[[[0.8, 0.0, 0.4]]]], [2]]]
      # One column: the width is used for the height.
      - args: [[[[[[255]], [[51]], [[153]]], 0]], [0], [1], 1]
        expect: [[[[[[1.0], [0.2], [0.6]]]], [0]]]
      # Equal rows: image.index(row) finds the wrong one; a flat index with the wrong stride.
      - args: [[[[[[51], [102]], [[255], [0]], [[51], [102]]], 6]], [0], [1], 1]
        expect: [[[[[[0.2, 0.4], [1.0, 0.0], [0.2, 0.4]]]], [6]]]
    feedback_cases:
      - args: [[[[[[0], [255]]], 0]], [0], [1], 1]
      - args: [[[[[[0]], [[255]]], 0]], [0], [1], 1]
      - args: [[[[[[0], [255]], [[0], [255]]], 0]], [0], [1], 1]

  - id: full_batches
    title:
      en: Several full batches, in order
      ru: Несколько полных батчей по порядку
    hint:
      en: >-
        The first batch_size samples make the first batch, the next ones make the second, and so on.
        Every batch has lists of its own, and no empty batch follows the last.
      ru: >-
        Первые batch_size образцов образуют первый батч, следующие — второй, и так далее. У каждого
        батча свои списки, а пустого батча в конце быть не должно.
    property: fills_several_batches
    generator: draw_full_batches
    count: 3
    cases:
      # batch_size is taken for the number of batches; samples are dealt out in turn, or sorted.
      - args:
          - [[[[[204]]], 5], [[[[0]]], 3], [[[[255]]], 8], [[[[51]]], 0], [[[[153]]], 3], [[[[102]]], 1]]
          - [0]
          - [1]
          - 2
        expect:
          - [[[[[0.8]]], [[[0.0]]]], [5, 3]]
          - [[[[[1.0]]], [[[0.2]]]], [8, 0]]
          - [[[[[0.6]]], [[[0.4]]]], [3, 1]]
      # Batches of one lose their lists; `index % batch_size` is tested one step late.
      - args: [[[[[[102]]], 2], [[[[51]]], 1]], [0], [1], 1]
        expect: [[[[[[0.4]]]], [2]], [[[[[0.2]]]], [1]]]
      # Equal samples: repeats are dropped, or found with samples.index(sample).
      - args: [[[[[[51]]], 4], [[[[51]]], 4], [[[[51]]], 7], [[[[51]]], 4]], [0], [1], 2]
        expect: [[[[[[0.2]]], [[[0.2]]]], [4, 4]], [[[[[0.2]]], [[[0.2]]]], [7, 4]]]
      # Labels pass through uint8 or float32, as the pixels do.
      - args: [[[[[[0]]], 16777217], [[[[255]]], -1]], [0], [1], 1]
        expect: [[[[[[0.0]]]], [16777217]], [[[[[1.0]]]], [-1]]]
    feedback_cases:
      - args: [[[[[[255]]], 1], [[[[0]]], 0]], [0], [1], 1]
      - args: [[[[[[0]]], 1], [[[[0]]], 1]], [0], [1], 1]
      - args: [[[[[[0]]], 123456789], [[[[0]]], -1]], [0], [1], 1]

  - id: short_batch
    title:
      en: The last batch is short
      ru: Последний батч неполный
    hint:
      en: >-
        The samples left over make one more batch, even if it is the only one. It is not dropped,
        padded or joined to the one before.
      ru: >-
        Оставшиеся образцы образуют ещё один батч, даже если он окажется единственным. Его не нужно
        отбрасывать, дополнять или присоединять к предыдущему.
    property: leaves_a_short_batch
    generator: draw_short_batch
    count: 3
    cases:
      # One is left over: it is dropped or padded, or the batches are evened out.
      - args: [[[[[[255]]], 6], [[[[51]]], 2], [[[[153]]], 0], [[[[102]]], 5]], [0], [1], 3]
        expect: [[[[[[1.0]]], [[[0.2]]], [[[0.6]]]], [6, 2, 0]], [[[[[0.4]]]], [5]]]
      # The last batch lacks only one.
      - args:
          - [[[[[0]]], 1], [[[[204]]], 1], [[[[51]]], 9], [[[[255]]], 4], [[[[102]]], 0]]
          - [0]
          - [1]
          - 3
        expect: [[[[[[0.0]]], [[[0.8]]], [[[0.2]]]], [1, 1, 9]], [[[[[1.0]]], [[[0.4]]]], [4, 0]]]
      # Fewer samples than one batch holds.
      - args: [[[[[[153]]], 0]], [0], [1], 64]
        expect: [[[[[[0.6]]]], [0]]]
    feedback_cases:
      - args: [[[[[[255]]], 0]], [0], [1], 2]
      - args: [[[[[[0]]], 0], [[[[51]]], 1], [[[[255]]], 2]], [0], [1], 2]

  - id: no_samples
    title:
      en: There are no samples
      ru: Список образцов пуст
    hint:
      en: With no samples there are no batches, and no first image to measure. The answer is [].
      ru: >-
        Если образцов нет, то нет ни батчей, ни первого изображения, у которого можно узнать размер.
        Ответ — [].
    property: has_no_samples
    generator: draw_no_samples
    count: 2
    cases:
      # samples[0], a stack of nothing, None, or one empty batch.
      - args: [[], [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], 32]
        expect: []
    feedback_cases:
      - args: [[], [0], [1], 1]

  - id: whole_pipeline
    title:
      en: All the steps together
      ru: Все шаги вместе
    hint:
      en: >-
        These images have several channels, are not square, and fill several batches. If only this
        check fails, look for an index or a list that one step leaves wrong for the next.
      ru: >-
        Здесь у изображений несколько каналов, они не квадратные и занимают несколько батчей. Если
        не проходит только эта проверка, поищите индекс или список, который один шаг портит для
        следующего.
    property: needs_every_step
    generator: draw_whole_pipeline
    count: 3
    cases:
      # The width equals the number of channels, so NumPy broadcasts along the wrong axis in silence.
      - args:
          samples: [[[[[0, 255], [51, 102]]], 1], [[[[204, 0], [255, 153]]], 0]]
          mean: [0.2, 0.6]
          std: [0.4, 0.5]
          batch_size: 1
        expect:
          - [[[[[-0.5, 0.0]], [[0.8, -0.4]]]], [1]]
          - [[[[[1.5, 2.0]], [[-1.2, 0.0]]]], [0]]

mistakes:
  - id: normalises_before_scaling
    message:
      en: >-
        Your solution normalises the raw value and divides by 255 afterwards. mean and std describe
        values from 0 to 1, so the division by 255 comes first.
      ru: >-
        Ваше решение нормализует исходное значение и только потом делит на 255. mean и std заданы
        для значений от 0 до 1, поэтому делить на 255 нужно в первую очередь.
  - id: no_scaling
    message:
      en: Your solution never divides by 255. Scale each value to the range 0 to 1, then normalise it.
      ru: >-
        Ваше решение не делит на 255. Сначала приведите значение к диапазону от 0 до 1, а затем
        нормализуйте.
  - id: divides_by_256
    message:
      en: Your solution divides by 256. The greatest value is 255, and it must become exactly 1.
      ru: Ваше решение делит на 256. Наибольшее значение — 255, и оно должно превратиться ровно в 1.
  - id: floor_division
    message:
      en: >-
        Your solution drops the fraction when it divides by 255, as // or an integer array does, so
        every value but 255 becomes 0. Divide with / and keep the float.
      ru: >-
        При делении на 255 ваше решение теряет дробную часть, как это бывает с // или целочисленным
        массивом, и всё, кроме 255, превращается в 0. Делите с помощью / и храните результат как
        float.
  - id: no_normalisation
    message:
      en: Your solution only divides by 255. It must then subtract mean[c] and divide by std[c].
      ru: Ваше решение только делит на 255. После этого нужно вычесть mean[c] и разделить на std[c].
  - id: missing_brackets
    message:
      en: >-
        Your solution divides only the mean by std. The whole difference is divided, so it needs
        brackets.
      ru: >-
        Ваше решение делит на std только mean. Делить нужно всю разность, поэтому возьмите её в
        скобки.
  - id: one_mean
    message:
      en: Your solution subtracts mean[0] in every channel. Channel c has its own mean[c].
      ru: Ваше решение вычитает mean[0] во всех каналах. Для канала c нужно брать mean[c].
  - id: one_std
    message:
      en: Your solution divides by std[0] in every channel. Channel c has its own std[c].
      ru: Ваше решение делит на std[0] во всех каналах. Для канала c нужно брать std[c].
  - id: one_mean_and_std
    message:
      en: >-
        Your solution normalises every channel with the first channel's mean and std. Channel c has
        its own mean[c] and std[c].
      ru: >-
        Ваше решение нормализует все каналы значениями mean и std первого канала. Для канала c нужно
        брать mean[c] и std[c].
  - id: averaged_statistics
    message:
      en: >-
        Your solution averages mean and std over the channels. Channel c has its own mean[c] and
        std[c].
      ru: Ваше решение усредняет mean и std по каналам. Для канала c нужно брать mean[c] и std[c].
  - id: channel_last
    message:
      en: >-
        Your solution leaves the images as height × width × channel. The channel must come first:
        channel × height × width.
      ru: >-
        Ваше решение оставляет оси в порядке высота × ширина × канал. Канал должен идти первым:
        канал × высота × ширина.
  - id: height_and_width_swapped
    message:
      en: >-
        Your solution gives channel × width × height, as reversing all three axes does. Only the
        channel moves: the height stays ahead of the width.
      ru: >-
        У вашего решения получается канал × ширина × высота, как при развороте всех трёх осей.
        Переставить нужно только канал: высота по-прежнему идёт перед шириной.
  - id: reshape_for_transpose
    message:
      en: >-
        Your solution cuts the values into planes in their old order, as reshape does, so the
        channels get mixed. The axes must be transposed: plane c holds value c of every pixel.
      ru: >-
        Ваше решение нарезает значения на плоскости в прежнем порядке, как reshape, и каналы
        перемешиваются. Оси нужно переставить: в плоскость c попадает значение c каждого пикселя.
  - id: drops_short_batch
    message:
      en: >-
        Your solution drops the samples that do not fill a batch. They make one more, shorter batch.
      ru: >-
        Ваше решение отбрасывает образцы, которых не хватило на целый батч. Из них нужно составить
        ещё один, неполный.
  - id: empty_last_batch
    message:
      en: >-
        Your solution adds an empty batch when no samples are left over. A batch holds at least one
        sample.
      ru: >-
        Ваше решение добавляет пустой батч, когда образцов не осталось. В каждом батче должен быть
        хотя бы один образец.
  - id: overlapping_batches
    message:
      en: >-
        Your solution starts batch i at sample i, so the batches overlap. Batch i starts at sample
        i * batch_size.
      ru: >-
        Ваше решение начинает батч i с образца i, поэтому батчи перекрываются. Батч i начинается с
        образца i * batch_size.
