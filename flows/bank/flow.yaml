# A bank's IVR, by voice or by keys. To try it, use account 12345678 with PIN 2468.
language: en-US
actions: actions.py
initiative: system

commands:
  - {hear: agent | operator | representative, key: "0", goto: agent}

events:
  gave_up:
    - goto: agent

flows:
  main:
    - say: {text: Welcome to Harbor Bank., interruptible: false}
    - set: {attempts: 0}
    - goto: sign_in

  sign_in:
    - form:
        slots:
          account: {type: digits, length: 8, ask: Say or key your eight digit account number.}
          pin: {type: digits, length: 4, sensitive: true, ask: "What is your PIN?"}
    - lookup: sign_in(account, pin)
      as: customer
      sensitive: true
      timeout: 5
    - if: customer
      then:
        - goto: services
    - set: {attempts: attempts + 1}
    - say: Those do not match our records.
    - if: attempts < 3
      then:
        - goto: sign_in
    - end: locked_out

  services:
    - menu:
        ask:
          text: For your balances, say balance or press 1. To pay a bill, say pay or press 2. Or say goodbye.
          short: Balance, pay a bill, or goodbye?
        options:
          - {hear: balance | balances, key: "1", goto: balance}
          - {hear: "pay [a bill] | payment", key: "2", goto: payment}
          - {hear: goodbye | bye | that's all, key: "9", goto: goodbye}

  balance:
    - say: You have {customer.balances.checking:money} in checking, and {customer.balances.savings:money} in savings.
    - goto: services

  payment:
    - form:
        initiative: mixed
        confirm: summary
        slots:
          payee: {from: customer.payees, ask: "Who would you like to pay?", readback: "to {payee}"}
          amount: {type: money, min: 1, max: 5000, ask: "How much?"}
        checks:
          - {require: amount <= customer.balances.checking, say: That is more than you have in checking.}
        summary: Pay {amount} to {payee}.
    - call: pay(account, payee, amount)
      as: reference
      wait: One moment.
      on_error:
        - say: I could not confirm that payment.
        - goto: agent
    - say: Paid. Your reference is {reference:digits}.
    - goto: services

  goodbye:
    - say: Thank you for calling. Goodbye.

  agent:
    - say: Please hold for an agent.
    - transfer: "200"
