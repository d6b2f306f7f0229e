language: en-GB
grammars: [stations.jsgf]
actions: actions.py

commands:
  - {hear: agent | operator | a person, key: "0", goto: agent}

flows:
  main:
    - say: Welcome to Island Rail.
    - form:
        ask: Where and when would you like to travel?
        help: Say something like, from London to Glasgow on Friday.
        slots:
          origin:
            type: <station>
            ask: Where are you leaving from?
            hear: (from | leaving | starting at) {origin}
            readback: from {origin}
          destination:
            type: <station>
            ask: Where are you going?
            hear: (to | arriving at) {destination}
            readback: to {destination}
          day:
            type: date
            prefer: future
            ask: Which day?
            readback: on {day}
        checks:
          - {require: origin != destination, say: You are there already., reask: destination}
          - {require: day >= today, say: That day has gone., reask: day}
    - call: book(origin, destination, day)
      as: booking
      on_error:
        - say: The booking did not go through.
        - goto: agent
    - say: You are booked. Your reference is {booking.reference:spell}. Goodbye.
    - end: booked

  agent:
    - say: Putting you through.
    - end: agent
