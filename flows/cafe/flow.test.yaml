flow: flow.yaml
tests:
  - name: several items, an edit and a total
    turns:
      - {caller: "two large colas and a burger, no onions", says: [two large colas and one burger with no onions]}
      - {caller: make one cola small, says: ["one large cola, one small cola"]}
      - {caller: that's all, asking: where}
      - {caller: take away, confirming: [order, where]}
      - {caller: yes, says: [twelve dollars and fifty cents], ended: ordered}

  - name: a missing size is asked for
    turns:
      - {caller: a tea with milk, says: ["Small or large tea?"]}
      - {caller: big, says: [one large tea with milk, Anything else]}

  - name: an item is removed during the summary
    turns:
      - {caller: a muffin and a sandwich to go and that's it, confirming: [order, where]}
      - {caller: no muffin, says: [one sandwich], never_says: [muffin], confirming: [order, where]}
