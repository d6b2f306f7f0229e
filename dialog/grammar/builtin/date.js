// Dates as VoiceXML writes them, for the date grammar of every language.
// The runtime may define `today` ("yyyy-mm-dd"), `prefer` ("future" or "past") and `withWeekday`.
const dates = {
  // Gathers `year`, `month` and `day` from the values of a rule's references. What was not said becomes "?".
  of(rules, known) {
    const { year = "", month, day } = Object.assign({}, known, ...Object.values(rules));
    const weekday = globalThis.withWeekday && rules.weekday ? "w" + rules.weekday : "";
    return String(year).padStart(4, "?") + dates.two(month) + dates.two(day) + weekday;
  },
  two: (part) => (part === undefined ? "??" : String(parseInt(part)).padStart(2, "0")),

  shifted(days) {
    const now = new Date();
    const local = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
    return new Date((globalThis.today ? Date.parse(today) : local) + days * 864e5);
  },
  inDays: (days) => dates.shifted(days).toISOString().slice(0, 10).replaceAll("-", ""),
  inMonths(months) {
    const date = dates.shifted(0);
    date.setUTCMonth(date.getUTCMonth() + months, 1);
    return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1 };
  },

  // Each of these counts the days from today to a weekday. Monday is 1 and Sunday is 7.
  inThisWeek: (weekday) => weekday - (dates.shifted(0).getUTCDay() || 7),
  next: (weekday) => (dates.inThisWeek(weekday) + 7) % 7 || 7,
  last: (weekday) => (dates.inThisWeek(weekday) - 7) % 7 || -7,
  preferred: (weekday) => (globalThis.prefer === "past" ? dates.last(weekday) : dates.next(weekday)),
};
