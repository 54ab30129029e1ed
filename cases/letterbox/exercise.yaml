# Only `rounding` and `strips` have sides that need rounding, so a failure points.
function: letterbox
title:
  en: Letterboxing an image file
  ru: Вписывание изображения в квадрат (letterbox)
modules: [numpy, PIL]
optional_modules: [cv2]
files: [resizing.py, photos/*.png]
compare: files

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Save the square under the name in target, and leave the source file as it is.
      ru: Сохраните квадрат под именем из target, а исходный файл не меняйте.
    points: 2
    cases:
      - {args: [photos/flag.png, square.png, 4], public: true}
      - {args: [photos/signal.png, large.png, 6], public: true}

  - id: wide
    title:
      en: An image that is wider than it is tall
      ru: Ширина изображения больше высоты
    hint:
      en: An array's shape is (height, width), but Pillow's size is (width, height).
      ru: Форма массива — это (высота, ширина), а size в Pillow — (ширина, высота).
    points: 2
    generator: draw_wide
    count: 4

  - id: tall
    title:
      en: An image that is taller than it is wide
      ru: Высота изображения больше ширины
    hint:
      en: The longer side sets the scale, whichever side that is.
      ru: Масштаб задаёт длинная сторона, какой бы из двух она ни была.
    points: 2
    generator: draw_tall
    count: 4

  - id: rounding
    title:
      en: Sides and margins that do not divide evenly
      ru: Стороны и поля, которые не делятся нацело
    hint:
      en: Round the short side down. An odd margin's extra pixel goes below, or to the right.
      ru: Короткая сторона округляется вниз. Лишний пиксель полей остаётся снизу или справа.
    points: 2
    generator: draw_uneven
    count: 4

  - id: strips
    title:
      en: A strip that is one pixel thick
      ru: Полоска толщиной в один пиксель
    hint:
      en: However thin the image is, it keeps at least one row and one column.
      ru: Даже от самого узкого изображения остаётся хотя бы одна строка и один столбец.
    generator: draw_strip
    count: 3

  - id: modes
    title:
      en: Grey files, and files with a palette
      ru: Полутоновые файлы и файлы с палитрой
    hint:
      en: Such a file has one number for each pixel. Convert the image to RGB as you read it.
      ru: В таком файле на пиксель приходится одно число. При чтении переведите изображение в RGB.
    generator: draw_one_channel
    count: 3

mistakes:
  - id: stretches
    message:
      en: Your solution stretches the image over the whole square. Keep its proportions.
      ru: Ваше решение растягивает изображение на весь квадрат. Сохраните его пропорции.
  - id: not_centred
    message:
      en: Your solution puts the image into the top left corner. Put it in the centre.
      ru: Ваше решение помещает изображение в левый верхний угол. Поместите его в центр.
  - id: pads_with_black
    message:
      en: Your solution leaves the margins black. Fill them with the grey (114, 114, 114).
      ru: Ваше решение оставляет поля чёрными. Залейте их серым цветом (114, 114, 114).
  - id: swaps_red_and_blue
    message:
      en: Your solution swaps red and blue. OpenCV keeps the channels as BGR, and Pillow as RGB.
      ru: Ваше решение меняет местами красный и синий. В OpenCV порядок каналов BGR, а в Pillow RGB.
