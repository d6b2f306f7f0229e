# An order of several items, which the caller can edit: "two large colas and a burger, no onions",
# then "make one cola small".
language: en-US
actions: actions.py

flows:
  main:
    - say: Welcome to the Corner Café.
    - form:
        slots:
          order:
            list: true
            ask: What can I get you?
            more: Anything else?
            fields:
              count: {type: number, min: 1, max: 20, default: 1}
              size:
                type: [small, {large: large | big}]
                if: item in ("coffee", "tea", "cola")
                ask: Small or large {item}?
              item:
                type: [coffee, tea, {cola: cola | coke}, {burger: burger | hamburger}, sandwich, muffin]
                ask: Of what?
              milk: {type: boolean, default: no, if: 'item in ("coffee", "tea")'}
              onions: {type: boolean, default: yes, if: 'item in ("burger", "sandwich")'}
          where:
            type: [{to go: to go | take away | take out}, {for here: for here | eat in | stay}]
            ask: For here or to go?
            called: place to eat
        summary: So that is {order}, {where}.
    - lookup: price(order)
      as: total
    - call: place(order, to_go=where == "to go")
      as: number
    - say: That comes to {total:money}. Your number is {number}.
    - end: ordered
