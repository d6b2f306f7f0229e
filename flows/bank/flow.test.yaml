flow: flow.yaml
tests:
  - name: keys typed ahead, straight to the balance
    turns:
      - {keys: "12345678#2468#1", says: [eight thousand dollars in savings], values: {pin: "***"}}

  - name: an account number in chunks, then a payment
    turns:
      - {caller: one two three four, says: [Go on], asking: account}
      - {caller: five six seven eight, asking: pin}
      - {caller: two four six eight, never_says: [two four six eight]}
      - {caller: I'd like to pay a bill}
      - {caller: fifty dollars to the water company, says: [Pay fifty dollars to City Water]}
      - {keys: "1", says: [One moment, Paid]}

  - name: three wrong PINs
    turns:
      - {keys: "12345678#1111#", says: [do not match]}
      - {keys: "12345678#2222#"}
      - {keys: "12345678#3333#", ended: locked_out}

  - name: an agent at any time
    turns:
      - {caller: get me an operator, ended: transferred}
