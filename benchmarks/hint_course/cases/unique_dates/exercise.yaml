names: [unique_day, unique_month, contains_unique_day]
checks:
  - id: day
    title: Unique days
    function: unique_day
    generator: draw_day
    cases:
      - {args: ['19', &dates !tuple [!tuple [May, '15'], !tuple [May, '19'], !tuple [May, '16'], !tuple [June, '17'], !tuple [June, '18'], !tuple [July, '15'], !tuple [July, '16'], !tuple [August, '15']]], public: true}
      - {args: ['15', *dates]}
      - {args: ['16', *dates]}
      - {args: ['1', *dates]}
      - {args: ['1', !tuple []]}
  - id: month
    title: Unique months
    function: unique_month
    generator: draw_month
    cases:
      - {args: [August, *dates], public: true}
      - {args: [May, *dates]}
      - {args: [June, *dates]}
      - {args: [March, *dates]}
      - {args: [May, !tuple []]}
  - id: contains
    title: Months with a unique day
    function: contains_unique_day
    generator: draw_month
    cases:
      - {args: [May, *dates], public: true}
      - {args: [June, *dates]}
      - {args: [July, *dates]}
      - {args: [August, *dates]}
      - {args: [March, *dates]}
      - {args: [May, !tuple []]}
