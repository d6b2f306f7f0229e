# What the runtime says. A list escalates: its first wording is for the first attempt, and so on.
prompts:
  nomatch: ["Sorry, I didn't catch that.", "Sorry, I still didn't understand."]
  noinput: [I didn't hear anything., I still can't hear you.]
  gave_up: Sorry, I'm having trouble understanding you. Goodbye.
  error: Sorry, something went wrong. Goodbye.
  cancelled: All right, that's cancelled. Goodbye.
  ask: What is the {slot}?
  confirm: Is that right?
  confirm_help: Please say yes or no, or tell me what to change.
  cancel: Do you want to cancel?
  yes_or_no: Please say yes or no.
  change: Which should I change, {options}?
  which: Do you mean {options}?
  named_value: "{value} as the {slot}"
  boolean: "{value} to {slot}"
  the_slot: the {slot}
  denied: Sorry about that.
  examples: You can say, for example, {options}.
  commands: You can also say {options}.
  hold_on: Take your time.
  go_back: Let's go back.
  cannot_go_back: I can't go back from here.
  start_over: Let's start again.
  no_such_date: There is no such date.
  year_required: I need the year too.
  day_required: I need the day of the month too.
  "yes": "yes"
  "no": "no"
  date: "{weekday} the {day} of {month}"
  date_with_year: the {day} of {month}, {year}

# What it understands, in JSGF notation. The longest phrase wins.
hear:
  "yes": >-
    yes | yeah | yea | ye | yep | yup | aye | affirmative | uh huh | mm hmm | of course | go ahead | please do
    | (that's | thats | that is | it's | it is) (right | correct | it | fine | good) | sounds (good | right)
  # These count only when no unknown words come with them: "turn right" is not a yes.
  weak_yes: >-
    right | correct | ok | okay | sure | fine | alright | all right | exactly | absolutely | certainly
    | definitely | indeed | perfect | great | good | confirm | true | it is | i do | i would | i am
  "no": >-
    no | nope | nah | negative | wrong | incorrect | no way | not (quite | really | at all)
    | (absolutely | certainly | definitely | of course) not
  not: >-
    not | never | don't | dont | doesn't | doesnt | didn't | didnt | isn't | isnt | aren't | wasn't | won't
    | wont | wouldn't | can't | cant | cannot | without | except | neither | avoid | excluding | hate
    | (anything | anywhere | any | everything | any day) but | instead of | (rather | other) than | apart from
  or: or | nor
  but: but | however | although
  correction: sorry | actually | i mean | i meant | i said | make (that | it) | or rather | scratch that | oops
  change: change | fix | correct the | different | another
  first: "[the] (first [one] | former)"
  second: "[the] (second [one] | latter)"
  # These hide the words above, and values, inside them.
  neutral: >-
    (not | not quite | not really) (sure | certain) | no (idea | clue | problem | one | rush | hurry) | why not
    | (don't | dont | do not) (know | understand | remember | mind) | right (now | away) | (the | that | this) one
    | one that | is that (right | correct | ok | okay) | good (morning | afternoon | evening)
    | (can | could | would | will) you help me (find | get | book | to | with) | help me (find | get | book)
  # These mean nothing, but the recogniser does better for knowing them.
  filler: >-
    please | thanks | thank you | hello | hi | well | so | and | then | just | a | an | the | it | it's | its
    | is | that | that's | thats | i | i'm | any | i'd like | i would like | i want | i need | i'm looking for | can i have
    | to | to go | go | for | of | on | in | with | very much | you | something | i think
  help: help [me] | what can i say | what (are | were) (my | the) (options | choices)
  repeat: >-
    repeat [that] | say (that | it) again | say again | pardon [me] | come again | what was that
    | what did you say | one more time
  hold_on: (hold | hang) on | wait | (just | wait | give me) (a | one) (moment | second | minute | sec) | one moment
  go_back: go back | back up | undo | previous question
  start_over: (start | begin) (over | again) | restart | from the (start | beginning)
  cancel: cancel | never mind | nevermind | forget it | quit

words:
  # Dropped wherever they stand.
  hesitations: [um, uh, er, erm, hmm, ah, eh]
  # May stand between a cue and its value.
  articles: [the, a, an, my]
  # May stand for the value after a cue: "from there".
  pronouns: [there, it, that]
  # These keep their capital when a read-back is put before them.
  capitalised: [I]

# What callers may call a slot of each type.
type_names:
  date: date | day
