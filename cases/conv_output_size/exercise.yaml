# With neither `function` nor `names`, the solution is a program.
title:
  en: The output size of a convolution
  ru: Размер выхода свёртки

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Read two lines, and print nothing but the answer.
      ru: Прочитайте две строки и не печатайте ничего, кроме ответа.
    cases:
      - {stdin: "480 640\n7 2 3 1\n", expect: 240 320, public: true}
      - {stdin: "2 8\n3 1 0 1\n", expect: impossible, public: true}

  - id: plain
    title:
      en: The kernel alone
      ru: Только ядро
    hint:
      en: The first position of the window counts too. The height is printed first.
      ru: Первое положение окна тоже считается. Сначала печатается высота.
    generator: draw_plain
    count: 4
    cases: [{stdin: "9 6\n1 1 0 1\n", expect: 9 6}]

  - id: stride
    title:
      en: The stride
      ru: Шаг
    hint:
      en: A last window that sticks out of the image does not count.
      ru: Последнее окно, которое выходит за край изображения, не считается.
    generator: draw_stride
    count: 4
    cases: [{stdin: "11 14\n3 4 0 1\n", expect: 3 3}]

  - id: padding
    title:
      en: The padding
      ru: Дополнение
    hint:
      en: The padding is added at both ends of each axis.
      ru: Дополнение добавляется с обеих сторон по каждой оси.
    generator: draw_padding
    count: 4
    cases: [{stdin: "2 3\n5 1 2 1\n", expect: 2 3}]

  - id: dilation
    title:
      en: The dilation
      ru: Разрежение
    hint:
      en: Dilation widens the gaps between the kernel's cells, and there are kernel - 1 of those.
      ru: Разрежение увеличивает промежутки между ячейками ядра, а их kernel - 1.
    generator: draw_dilation
    count: 4
    cases: [{stdin: "8 5\n1 1 0 4\n", expect: 8 5}]

  - id: tight_fit
    title:
      en: The window only just fits, or does not
      ru: Окно едва помещается или не помещается
    hint:
      en: >-
        One axis that is too short is enough for impossible. Note that int(-0.5) is 0, while -1 // 2
        is -1.
      ru: >-
        Для ответа impossible достаточно одной слишком короткой оси. Учтите, что int(-0.5) равно 0,
        а -1 // 2 равно -1.
    cases:
      - {stdin: "5 5\n5 3 0 1\n", expect: 1 1}
      - {stdin: "4 11\n5 3 0 1\n", expect: impossible}
      - {stdin: "12 6\n7 1 0 1\n", expect: impossible}
      - {stdin: "1 2\n9 1 0 1\n", expect: impossible}
    feedback_cases:
      - stdin: "3 3\n3 1 0 1\n"
      - stdin: "2 3\n3 2 0 1\n"
      - stdin: "3 2\n3 1 0 1\n"
      - stdin: "1 1\n4 1 0 1\n"

mistakes:
  - id: pads_one_end
    message:
      en: Your program adds the padding once. It goes at both ends of an axis.
      ru: Ваша программа прибавляет дополнение один раз, а оно добавляется с обеих сторон.
  - id: dilates_whole_kernel
    message:
      en: Your window covers dilation * kernel pixels. It must cover dilation * (kernel - 1) + 1.
      ru: У вас окно охватывает dilation * kernel пикселей, а должно dilation * (kernel - 1) + 1.
  - id: rounds_up
    message:
      en: Your program rounds up, and so counts a last window that sticks out of the image.
      ru: Ваша программа округляет вверх и поэтому считает последнее окно, выходящее за край.
