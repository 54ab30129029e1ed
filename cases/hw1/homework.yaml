title:
  en: "Homework 1: boxes, filters and statistics"
  ru: "Домашнее задание 1: рамки, фильтры и статистика"
exercises: {iou: 2, nms: 3, convolve: 2, equalize_histogram: 2, running_stats: 1}
